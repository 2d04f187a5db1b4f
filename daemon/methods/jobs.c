#include "daemon/rpc/methods.h"

int method_watch(struct call *call, struct fault *fault)
{
    (void)call;
    return fault_set(fault, FAULT_UNSUPPORTED, "watch is not built yet");
}
