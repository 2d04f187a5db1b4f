#include "daemon/daemon.h"
#include "daemon/rpc/methods.h"

int method_reload(struct call *call, struct fault *fault)
{
    struct call *deferred = call_defer(call, fault);

    if (!deferred)
        return -1;
    reload_everything(&call->daemon->reload, deferred);
    if (arguments_flag(call->arguments, ARG_PROBE, true))
        probe_run(&call->daemon->probe);
    return 0;
}
