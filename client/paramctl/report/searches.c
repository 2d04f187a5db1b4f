#include "client/paramctl/report/searches.h"

#include <stdlib.h>

#include "client/paramctl/options.h"
#include "tables/base/document.h"
#include "tables/formats/rows.h"
#include "tables/values/verdict.h"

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

static char *name_variant(const json_t *trial)
{
    static const char *const fields[] = { "kernel", "precision", "routine",
                                          "params", "labels",    "with" };
    json_auto_t *variant = json_object();

    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_object_set(variant, fields[i], json_object_get(trial, fields[i]));
    return memory_check(json_dumps(variant, JSON_SORT_KEYS));
}

/* A leader is checked again at further shapes. If it fails there, its first trial did not pass. */
static void drop_refuted(json_t *trials)
{
    json_auto_t *failed = json_object();

    for (size_t i = json_array_size(trials); i-- > 0;) {
        json_t *trial = json_array_get(trials, i);
        AUTO_FREE char *variant = name_variant(trial);

        if (!document_has_text(trial, "verdict", verdict_names[VERDICT_PASSED]))
            json_object_set_new(failed, variant, json_true());
        else if (json_object_get(failed, variant))
            json_array_remove(trials, i);
    }
}

int searches_add_trials(struct invocation *invocation, json_t *run, struct fault *fault)
{
    json_auto_t *arguments = json_pack("{sI}", "job", document_integer(run, "job"));
    json_t *trials = rows_list_at(run, "trials");

    if (remote_list(invocation, "trials", arguments, "trials", remote_collect, trials, fault) < 0)
        return -1;
    drop_refuted(trials);
    return 0;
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
