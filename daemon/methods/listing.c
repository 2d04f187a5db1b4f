#include "daemon/methods/listing.h"

#include "daemon/daemon.h"
#include "tables/base/document.h"

enum {
    DEFAULT_LIMIT = 1000,
};

int listing_serve(struct rpc *rpc, disk_work *work, json_t *filter, struct fault *fault)
{
    const msgpack_object *const *given = rpc->arguments->of;
    int64_t after = 0, limit = given[ARG_AFTER] ? DEFAULT_LIMIT : 0;

    object_integer(given[ARG_AFTER], &after);
    if ((object_integer(given[ARG_LIMIT], &limit) && limit < 1) || after < 0) {
        json_decref(filter);
        return fault_set(fault, FAULT_BAD_REQUEST,
                         "'limit' must be 1 or more, and 'after' the 'next' of an earlier reply");
    }
    json_object_update_new(filter, json_pack("{sI sI sI}", "after", (json_int_t)after, "limit",
                                             (json_int_t)limit, "max_bytes",
                                             (json_int_t)rpc_largest_result(rpc)));
    if (rpc->peer->is_admin)
        json_object_set_new(filter, "admin", json_true());
    return disk_serve(&rpc->daemon->disk, rpc, work, filter, fault);
}

struct page listing_page(struct disk_task *task)
{
    return (struct page){
        .is_paged = document_integer(task->input, "limit") > 0,
        .after = document_integer(task->input, "after"),
        .limit = document_integer(task->input, "limit"),
        .max_bytes = (size_t)document_integer(task->input, "max_bytes"),
        .out = &task->packed,
    };
}

json_t *listing_own_usage(const struct rpc *rpc)
{
    if (rpc->peer->is_admin)
        return json_object();
    return json_pack("{so}", "user", owner_to_json(rpc->user->owner));
}
