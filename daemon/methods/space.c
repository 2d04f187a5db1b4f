/* The method that describes a search space. Counting it can take a moment, so the disk thread does
 * that. */
#include <inttypes.h>

#include "daemon/daemon.h"
#include "daemon/rpc/methods.h"
#include "tables/description/valid_variants.h"

static json_t *list_constraints(const struct description *description)
{
    json_t *list = json_array();

    for (size_t i = 0; description && i < description->constraint_count; i++) {
        const struct constraint *each = &description->constraints[i];

        json_array_append_new(list, json_pack("{ss ss* ss*}", "rule", expr_text(each->rule), "why",
                                              each->why, "before_library", each->before_library));
    }
    return list;
}

/* NULL if they are too many to count. */
static json_t *count_valid(const struct description *description, const char *variants)
{
    uint64_t count;

    if (!description || description->constraint_count + description->let_count == 0)
        return json_string(variants);
    return valid_variants_count(description, &count) ? json_sprintf("%" PRIu64, count) : NULL;
}

static int describe(const struct catalog *catalog, const char *name, bool counts_valid,
                    json_t **result, struct fault *fault)
{
    const struct kernel *kernel;
    AUTO_FREE char *variants = NULL;
    json_t *axes;

    if (catalog_find_kernel(catalog, name, &kernel, fault) < 0)
        return -1;
    if (!kernel->space)
        return fault_set(fault, FAULT_NO_MATCH, "%s has rows, but no search space", kernel->name);
    axes = space_to_json(kernel->space);
    for (size_t i = 0; i < kernel->space->count; i++)
        json_object_set_new(json_array_get(axes, i), "count",
                            json_integer((json_int_t)kernel->space->axes[i].count));
    variants = space_count_variants(kernel->space);
    *result =
        json_pack("{ss so ss so* so}", "kernel", kernel->name, "axes", axes, "variants", variants,
                  "valid", counts_valid ? count_valid(kernel->description, variants) : NULL,
                  "constraints", list_constraints(kernel->description));
    return 0;
}

static int describe_and_count(struct disk_thread *disk, struct disk_task *task)
{
    return describe(&disk->latest->catalog, json_string_value(task->input), true, &task->result,
                    &task->fault);
}

int method_space(struct rpc *rpc, struct fault *fault)
{
    const char *name = object_text(rpc->arguments->of[ARG_KERNEL]);
    json_t *result;

    if (arguments_flag(rpc->arguments, ARG_VALID, false))
        return disk_serve(&rpc->daemon->disk, rpc, describe_and_count, json_string(name), fault);
    if (describe(&rpc->daemon->snapshot->catalog, name, false, &result, fault) < 0)
        return -1;
    return rpc_reply(rpc, result);
}
