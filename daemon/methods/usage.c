#include "daemon/rpc/methods.h"

int method_record(struct call *call, struct fault *fault)
{
    (void)call;
    return fault_set(fault, FAULT_UNSUPPORTED, "record is not built yet");
}

int method_usage(struct call *call, struct fault *fault)
{
    (void)call;
    return fault_set(fault, FAULT_UNSUPPORTED, "usage is not built yet");
}

int method_prune(struct call *call, struct fault *fault)
{
    (void)call;
    return fault_set(fault, FAULT_UNSUPPORTED, "prune is not built yet");
}
