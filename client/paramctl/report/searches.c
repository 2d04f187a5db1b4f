#include "client/paramctl/report/searches.h"

#include <stdlib.h>

#include "client/paramctl/options.h"
#include "tables/base/document.h"
#include "tables/formats/rows.h"

struct newest {
    json_t *runs;
    size_t most, seen;
};

static void keep_if_new(void *context, json_t *run)
{
    struct newest *newest = context;

    if (newest->seen++ < newest->most)
        json_array_append(newest->runs, run);
}

int searches_find(struct invocation *invocation, size_t most, json_t **runs, struct fault *fault)
{
    const char *job = invocation->options[OPTION_JOB];
    json_auto_t *arguments = NULL, *found = json_array();
    struct newest newest = { .runs = found, .most = most };
    char *end = NULL;
    const json_int_t id = job ? strtoll(job, &end, 10) : 0;

    if (job && (end == job || *end))
        return fault_set(fault, FAULT_BAD_REQUEST, "--job: '%s' is not a number", job);
    if (options_to_filter(invocation, invocation->operands, &arguments, fault) < 0)
        return -1;
    if (job)
        json_object_set_new(arguments, "job", json_integer(id));
    if (remote_list(invocation, "runs", arguments, "runs", keep_if_new, &newest, fault) < 0)
        return -1;
    if (job && newest.seen == 0)
        return fault_set(fault, FAULT_NOT_FOUND, "job %lld is not among these searches", id);
    if (newest.seen > most)
        note("taking the newest %zu of %zu searches; a DEVICE, a KERNEL or --job picks others",
             most, newest.seen);
    *runs = json_incref(found);
    return 0;
}

int searches_visit_trials(struct invocation *invocation, json_int_t job, item_visitor *visit,
                          void *context, struct fault *fault)
{
    json_auto_t *arguments = json_pack("{sI}", "job", job);

    return remote_list(invocation, "trials", arguments, "trials", visit, context, fault);
}

int searches_add_trials(struct invocation *invocation, json_t *run, struct fault *fault)
{
    return searches_visit_trials(invocation, document_integer(run, "job"), remote_collect,
                                 rows_list_at(run, "trials"), fault);
}

int searches_fetch(struct invocation *invocation, json_int_t job, json_t **run, struct fault *fault)
{
    json_auto_t *arguments = json_pack("{sI}", "job", job), *found = json_array();

    if (remote_list(invocation, "runs", arguments, "runs", remote_collect, found, fault) < 0)
        return -1;
    *run = json_incref(json_array_get(found, 0));
    if (!*run)
        return fault_set(fault, FAULT_NOT_FOUND, "job %lld has left no trials", job);
    return searches_add_trials(invocation, *run, fault);
}
