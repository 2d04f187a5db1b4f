#include "daemon/jobs/workload_input.h"

#include <stdlib.h>

#include "daemon/jobs/search_job.h"
#include "daemon/state/shortlist.h"
#include "daemon/state/usage.h"
#include "daemon/state/verdicts.h"
#include "tables/base/document.h"
#include "tables/resolve/offers.h"
#include "tables/resolve/related.h"

enum {
    MAX_RELATED = 24,
    MAX_IDLE_CALLS = 32,
    IDLE_RETRY_SECONDS = 7 * 24 * 3600,
};

struct draft {
    const struct catalog *catalog;
    struct query query; /* names the device */
    struct workload_order order;
    struct map seen;  /* the kernels, kernels with a precision, and rivals that have been added */
    struct map plans; /* by the kind of call */

    /* What the order borrows from. */
    json_t *lists;
    struct arena arena;
};

static bool is_new(struct draft *draft, map_key key)
{
    return !map_put(&draft->seen, key, draft);
}

static const char *library_version(const struct draft *draft)
{
    return node_library_version(&draft->catalog->node,
                                draft->order.calls.items->call.kind.routine->library);
}

/* Lists the calls that idle searches tried lately. One at which nothing won has no evidence, and
 * would otherwise be tuned again and again. */
static int list_tried(const struct draft *draft, struct store *store, json_t *tried,
                      struct fault *fault)
{
    const json_t *libraries = json_object_get(draft->catalog->node.hardware, "libraries");
    json_auto_t *rows = NULL;

    if (runs_idle_calls(store, draft->query.device.name, libraries, time(NULL) - IDLE_RETRY_SECONDS,
                        &rows, fault) < 0)
        return -1;
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_object_set(tried, document_text(json_array_get(rows, i), "call"), json_true());
    return 0;
}

static int take_calls(struct draft *draft, const struct shortlist *list, struct fault *fault)
{
    struct counted_call *calls = arena_new(&draft->arena, list->count, sizeof(*calls));
    double *shares = arena_new(&draft->arena, list->count, sizeof(*shares));

    if (list->available == 0)
        return fault_set(fault, FAULT_NOT_FOUND,
                         "no calls have been recorded on %s; `paramctl run --observe` records some",
                         draft->query.device.name);
    if (list->count == 0 && list->warning)
        return fault_set(fault, FAULT_NOT_FOUND, "no call is left to tune; %s",
                         json_string_value(list->warning));
    if (list->count == 0)
        return fault_set(fault, FAULT_NOT_FOUND, "every recorded call has been tuned");
    for (size_t i = 0; i < list->count; i++) {
        calls[i] = (struct counted_call){ list->calls[i].call, list->calls[i].count };
        shares[i] = list->calls[i].share;
    }
    draft->order.shares.items = shares;
    draft->order.calls.items = calls;
    draft->order.calls.count = draft->order.shares.count = list->count;
    return 0;
}

static int add_used_calls(struct draft *draft, struct disk_thread *disk,
                          struct workload_remarks *remarks, struct fault *fault)
{
    json_auto_t *filter = json_pack("{ss}", "device", draft->query.device.name);
    json_auto_t *tried = json_object();
    struct shortlist list = { .most = WORKLOAD_MAX_CALLS, .excluded = tried };
    int r;

    if (draft->order.is_idle) {
        list.most = MAX_IDLE_CALLS;
        list.takes = SHORTLIST_WITHOUT_EVIDENCE;
        if (list_tried(draft, &disk->state.store, tried, fault) < 0)
            return -1;
    }
    usage_save(disk);
    r = shortlist_fill(&list, disk, filter, fault) ?: take_calls(draft, &list, fault);
    if (!draft->order.is_idle)
        *remarks =
            (struct workload_remarks){ list.available - list.count, json_incref(list.warning) };
    shortlist_free(&list);
    return r;
}

static int add_unfinished_trials(struct draft *draft, struct store *store, const struct job *job,
                                 struct fault *fault)
{
    const struct run_subject subject = search_job_subject(job);
    json_auto_t *rows = NULL;

    if (runs_unfinished_trials(store, &subject, job->device.backends[BACKEND_OPENCL].driver,
                               library_version(draft), &rows, fault) < 0)
        return -1;
    draft->order.trials = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_array_append(draft->order.trials, json_object_get(json_array_get(rows, i), "text"));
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
                 verdicts_list_barred(draft->catalog, query.device.name, name, precision, NULL));
}

/* A fleet's plan has thousands of offers, so calls of one kind share it. */
static const struct plan *plan_for(struct draft *draft, const struct call_kind *kind)
{
    struct plan *plan = map_get(&draft->plans, call_kind_key(kind));
    struct query query = draft->query;
    struct fault ignored;

    if (plan)
        return plan;
    plan = arena_new(&draft->arena, 1, sizeof(*plan));
    query.library_version = node_library_version(&draft->catalog->node, kind->routine->library);
    offers_resolve(draft->catalog, &query, kind, plan, &draft->arena, NULL, &ignored);
    map_put(&draft->plans, call_kind_key(kind), plan);
    return plan;
}

/* The rows that the call gets now by evidence. Pins and the site's apply whatever a race says. */
static void add_rival(struct draft *draft, const struct routine_call *call)
{
    struct known_rows known = { .role = KNOWN_CARRIED,
                                .precision = call->kind.precision,
                                .routine = call->kind.routine };
    struct plan_choice choice;
    map_key key;

    plan_choose(plan_for(draft, &call->kind), call, false, &choice, NULL, NULL);
    plan_choice_rows(&choice, &known.rows);
    key = key_add_number(key_add_text(row_set_key(&known.rows), known.routine->name),
                         known.precision);
    if (choice.count && warrant_is_evidence(choice.offers[0]->warrant) && is_new(draft, key))
        add_known(draft, &known);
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
                        const struct workload_order *asked, struct workload_remarks *remarks,
                        struct fault *fault)
{
    struct draft draft = {
        .catalog = &disk->latest->catalog,
        .query.device = { .name = job->device.facts.name, .arch = job->device.facts.arch },
        .query.is_for_job = true,
        .order = *asked,
        .lists = json_array(),
    };
    int r = asked->calls.count > 0 ? 0 : add_used_calls(&draft, disk, remarks, fault);

    draft.order.seed = job->seed;
    if (r == 0)
        r = add_unfinished_trials(&draft, &disk->state.store, job, fault);
    if (r == 0)
        *order = complete(&draft);
    free(draft.order.descriptions.items);
    free(draft.order.known.items);
    json_decref(draft.order.trials);
    json_decref(draft.lists);
    map_free(&draft.seen);
    map_free(&draft.plans);
    arena_free(&draft.arena);
    return r;
}
