#include "daemon/daemon.h"
#include "daemon/rpc/methods.h"

int method_reload(struct rpc *rpc, struct fault *fault)
{
    struct rpc *deferred = rpc_defer(rpc, fault);

    if (!deferred)
        return -1;
    reload_everything(&rpc->daemon->reload, deferred);
    if (arguments_flag(rpc->arguments, ARG_PROBE, true))
        probe_run(&rpc->daemon->probe);
    return 0;
}
