#include "daemon/jobs/workload_input.h"

#include <stdlib.h>

#include "daemon/state/usage.h"
#include "daemon/state/verdicts.h"
#include "tables/offers.h"
#include "tables/related.h"

enum {
    MAX_RELATED = 24,
};

struct draft {
    const struct catalog *catalog;
    struct query query; /* names the device */
    struct workload_order order;
    struct map seen; /* the kernels, kernels with a precision, and rivals that have been added */

    /* What the order borrows from. */
    json_t *lists;
    struct arena arena;
};

static bool is_new(struct draft *draft, map_key key)
{
    return !map_put(&draft->seen, key, draft);
}

static int add_recorded_calls(struct draft *draft, struct disk_thread *disk, struct fault *fault)
{
    struct used_call *used = arena_new(&draft->arena, WORKLOAD_MAX_CALLS, sizeof(*used));
    const char *device = draft->query.device.name;
    size_t count;

    if (usage_costliest(disk, device, used, WORKLOAD_MAX_CALLS, &count, fault) < 0)
        return -1;
    if (count == 0)
        return fault_set(fault, FAULT_NOT_FOUND,
                         "no calls have been recorded on %s; `paramctl run --observe` records some",
                         device);
    draft->order.calls.items = arena_new(&draft->arena, count, sizeof(struct counted_call));
    draft->order.calls.count = count;
    for (size_t i = 0; i < count; i++)
        draft->order.calls.items[i] = (struct counted_call){ used[i].call, used[i].count };
    return 0;
}

static void add_known(struct draft *draft, const struct known_rows *known)
{
    struct workload_order *order = &draft->order;

    order->known.items = memory_grow(order->known.items, order->known.count, sizeof(*known));
    order->known.items[order->known.count++] = *known;
}

/* Takes `list`, which holds parameters of the subject's kernel. */
static void add_variants(struct draft *draft, enum known_role role, const struct answer *subject,
                         json_t *list)
{
    struct known_rows known = { .role = role, .precision = subject->precision, .rows.count = 1 };
    struct fault ignored;

    known.rows.rows->kernel = subject->kernel->name;
    for (size_t i = 0; i < json_array_size(list); i++)
        if (values_from_json(&known.rows.rows->params, json_array_get(list, i), &ignored) == 0)
            add_known(draft, &known);
    json_array_append_new(draft->lists, list);
}

static void add_kernel(struct draft *draft, const char *name, enum precision precision)
{
    const map_key key = key_add_text(KEY_START, name);
    struct workload_order *order = &draft->order;
    struct query query = draft->query;
    struct answer subject;
    struct fault ignored;

    query.kernel = name;
    query.precision = precision;
    if (!is_new(draft, key_add_number(key, precision)) ||
        resolve_subject(draft->catalog, &query, &subject, &ignored) < 0 ||
        !subject.kernel->description)
        return;
    if (is_new(draft, key)) {
        order->descriptions.items =
            memory_grow(order->descriptions.items, order->descriptions.count,
                        sizeof(*order->descriptions.items));
        order->descriptions.items[order->descriptions.count++] =
            loaded_description_of(subject.kernel->description);
    }
    add_variants(draft, KNOWN_START, &subject,
                 related_params(subject.kernel, &subject.target.identity, precision,
                                &subject.kernel->description->shape, MAX_RELATED));
    add_variants(draft, KNOWN_FAILED, &subject,
                 verdicts_list_failed(draft->catalog, query.device.name, name, precision));
}

/* Pins and the site's rows apply whatever a race says. */
static bool find_role(const struct plan_choice *choice, enum known_role *role)
{
    for (size_t i = 0; i < choice->count; i++) {
        const enum warrant warrant = choice->offers[i]->warrant;

        *role = warrant == WARRANT_IMPORTED_ROW ? KNOWN_IMPORTED : KNOWN_CARRIED;
        if (warrant == WARRANT_IMPORTED_ROW || warrant_is_evidence(warrant))
            return true;
    }
    return false;
}

/* The rows that the call gets now. */
static void add_rival(struct draft *draft, const struct routine_call *call)
{
    struct known_rows known = { .precision = call->kind.precision, .routine = call->kind.routine };
    struct query query = draft->query;
    struct arena arena = { 0 };
    struct plan_choice choice;
    struct plan plan = { 0 };
    struct fault ignored;
    map_key key;

    query.library_version = node_library_version(&draft->catalog->node, known.routine->library);
    offers_resolve(draft->catalog, &query, &call->kind, &plan, &arena, NULL, &ignored);
    plan_choose(&plan, call, false, &choice, NULL, NULL);
    plan_choice_rows(&choice, &known.rows);
    key = key_add_number(key_add_text(row_set_key(&known.rows), known.routine->name),
                         known.precision);
    if (find_role(&choice, &known.role) && is_new(draft, key))
        add_known(draft, &known);
    arena_free(&arena);
}

static json_t *complete(struct draft *draft)
{
    for (size_t i = 0; i < draft->order.calls.count; i++) {
        const struct routine_call *call = &draft->order.calls.items[i].call;

        add_rival(draft, call);
        for (const char *const *kernel = call->kind.routine->kernels; *kernel; kernel++)
            add_kernel(draft, *kernel, call->kind.precision);
    }
    return workload_order_encode(&draft->order);
}

int workload_input_make(json_t **order, struct disk_thread *disk, const struct job *job,
                        const struct workload_order *asked, struct fault *fault)
{
    struct draft draft = {
        .catalog = &disk->latest->catalog,
        .query.device = { .name = job->device.facts.name, .arch = job->device.facts.arch },
        .order = *asked,
        .lists = json_array(),
    };
    const int r = asked->calls.count > 0 ? 0 : add_recorded_calls(&draft, disk, fault);

    draft.order.seed = job->seed;
    if (r == 0)
        *order = complete(&draft);
    free(draft.order.descriptions.items);
    free(draft.order.known.items);
    json_decref(draft.lists);
    map_free(&draft.seen);
    arena_free(&draft.arena);
    return r;
}
