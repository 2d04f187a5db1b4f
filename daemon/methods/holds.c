/* The methods with which a scheduler keeps idle searches off a node that it has given to a job. */
#include "daemon/state/holds.h"
#include "daemon/daemon.h"
#include "daemon/rpc/methods.h"
#include "tables/base/text.h"

enum {
    MAX_HOLDS = 4096,
    MAX_NAME_BYTES = 512,
};

int method_hold(struct rpc *rpc, struct fault *fault)
{
    const char *name = object_text(rpc->arguments->of[ARG_NAME]);
    struct jobs *jobs = &rpc->daemon->jobs;

    if (text_is_blank(name))
        return fault_set(fault, FAULT_BAD_REQUEST, "the hold's name is blank");
    if (strlen(name) > MAX_NAME_BYTES)
        return fault_set(fault, FAULT_BAD_REQUEST, "the hold's name is over %d bytes",
                         MAX_NAME_BYTES);
    if (json_object_size(jobs->holds) >= MAX_HOLDS && !json_object_get(jobs->holds, name))
        return fault_set(fault, FAULT_BUSY, "there are %d holds already", MAX_HOLDS);
    json_object_set_new(jobs->holds, name, json_integer(time(NULL)));
    holds_save(jobs->disk, jobs->holds);
    return rpc_reply(rpc, json_pack("{ss so}", "name", name, "cancelled", jobs_cancel_idle(jobs)));
}

/* The daemon may have been down when the hold was asked for, so it is no error if there is none. */
int method_release(struct rpc *rpc, UNUSED struct fault *fault)
{
    const char *name = object_text(rpc->arguments->of[ARG_NAME]);
    struct jobs *jobs = &rpc->daemon->jobs;
    const bool was_held = json_object_del(jobs->holds, name) == 0;

    if (was_held)
        holds_save(jobs->disk, jobs->holds);
    return rpc_reply(rpc, json_pack("{ss sb}", "name", name, "released", was_held));
}
