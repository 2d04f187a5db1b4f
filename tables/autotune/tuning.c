#include "tables/autotune/tuning.h"

#include <sys/param.h>

#include "tables/autotune/launch_evidence.h"
#include "tables/base/document.h"
#include "tables/base/memory.h"

struct totals {
    double ms, chosen_ms, rounded_ms; /* as they ran; with the winners; with rounding allowed */
    double worst;                     /* of any winner; 0 if there is none */
    json_int_t count;
};

struct kernel_sum {
    const struct autotune_record *costliest;
    struct totals totals;
    json_t *winners, *crashed; /* lists of distinct settings */
};

static void add_totals(struct totals *totals, const struct totals *more)
{
    totals->ms += more->ms;
    totals->chosen_ms += more->chosen_ms;
    totals->rounded_ms += more->rounded_ms;
    totals->count += more->count;
    if (more->worst > 0)
        totals->worst = MIN(totals->worst ?: more->worst, more->worst);
}

/* Takes `item`. */
static void add_distinct(json_t *list, json_t *item)
{
    size_t i = 0;

    while (i < json_array_size(list) && !json_equal(json_array_get(list, i), item))
        i++;
    if (i == json_array_size(list))
        json_array_append(list, item);
    json_decref(item);
}

static void add_record(struct kernel_sum *sum, const struct launch_resolver *resolver,
                       const struct autotune_record *record)
{
    const struct launch_outcome chosen = launch_choose(resolver, record->question, false).outcome;
    const struct launch_outcome rounded = launch_choose(resolver, record->question, true).outcome;
    const double ms = document_number(record->head, "ms");

    add_totals(&sum->totals,
               &(struct totals){ ms, ms / (chosen.gain ?: 1), ms / (rounded.gain ?: 1),
                                 chosen.worst, document_integer(record->head, "count") });
    if (chosen.setting)
        add_distinct(sum->winners, launch_setting_to_json(chosen.setting));
    for (size_t i = 0; i < record->launch.count; i++)
        if (record->launch.outcomes[i].verdict == LAUNCH_CRASHED)
            add_distinct(sum->crashed, launch_setting_to_json(record->launch.outcomes[i].setting));
}

/* Adds the totals to `json`, and returns it. */
static json_t *with_totals(json_t *json, const struct totals *totals)
{
    const bool rounding_helps = totals->rounded_ms < totals->chosen_ms;

    json_object_update_new(
        json, json_pack("{sf sI sf so* so*}", "ms", totals->ms, "count", totals->count, "gain",
                        totals->ms > 0 ? totals->ms / totals->chosen_ms : 1, "worst",
                        totals->worst > 0 ? json_real(totals->worst) : NULL, "rounded_gain",
                        rounding_helps ? json_real(totals->ms / totals->rounded_ms) : NULL));
    return json;
}

static const char *explain_no_winner(const struct autotune_record *record)
{
    if (launch_winner(&record->launch))
        return "ruled out by a pin, a ban or another record";
    return document_text(record->head, "note")
               ?: (record->launch.samples > 0 ? "nothing faster" : "not measured");
}

/* Takes the sum's lists. */
static json_t *describe_kernel(const struct kernel_sum *sum, double all_ms)
{
    const char *reason = json_array_size(sum->winners) ? NULL : explain_no_winner(sum->costliest);

    return with_totals(json_pack("{ss sf so so ss*}", "kernel",
                                 document_text(sum->costliest->head, "kernel"), "share",
                                 all_ms > 0 ? sum->totals.ms / all_ms : 0, "winners", sum->winners,
                                 "crashed", sum->crashed, "reason", reason),
                       &sum->totals);
}

static int compare_kernels(const struct autotune_record *a, const struct autotune_record *b)
{
    return strcmp(document_text(a->head, "kernel"), document_text(b->head, "kernel"));
}

static int costlier_first(double a, double b)
{
    return (a < b) - (a > b);
}

static int compare_records(const void *left, const void *right)
{
    const struct autotune_record *const *a = left, *const *b = right;

    return compare_kernels(*a, *b)
               ?: costlier_first(document_number((*a)->head, "ms"),
                                 document_number((*b)->head, "ms"));
}

static int compare_sums(const void *left, const void *right)
{
    const struct kernel_sum *a = left, *b = right;

    return costlier_first(a->totals.ms, b->totals.ms)
               ?: compare_kernels(a->costliest, b->costliest);
}

static json_t *describe_run(const struct autotune_record *const *records, size_t count)
{
    json_t *programs = json_array();
    bool was_interrupted = false;
    double time = 0;

    for (size_t i = 0; i < count; i++) {
        add_distinct(programs, json_incref(json_object_get(records[i]->head, "program")));
        was_interrupted |= document_flag(records[i]->head, "interrupted");
        time = MAX(time, document_number(records[i]->head, "time"));
    }
    return json_pack("{sO* sO* sf so sb}", "tuning", json_object_get(records[0]->head, "tuning"),
                     "user", json_object_get(records[0]->head, "user"), "time", time, "programs",
                     programs, "interrupted", was_interrupted);
}

json_t *tuning_summarise(const struct launch_resolver *resolver,
                         const struct autotune_record **records, size_t count)
{
    AUTO_FREE struct kernel_sum *sums = memory_new(count, sizeof(*sums));
    json_t *tuning = describe_run(records, count), *kernels = json_array();
    struct totals all = { 0 };
    size_t kernel_count = 0;

    qsort(records, count, sizeof(struct autotune_record *), compare_records);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || compare_kernels(records[i - 1], records[i]) != 0)
            sums[kernel_count++] =
                (struct kernel_sum){ records[i], .winners = json_array(), .crashed = json_array() };
        add_record(&sums[kernel_count - 1], resolver, records[i]);
    }
    qsort(sums, kernel_count, sizeof(*sums), compare_sums);
    for (size_t i = 0; i < kernel_count; i++)
        add_totals(&all, &sums[i].totals);
    for (size_t i = 0; i < kernel_count; i++)
        json_array_append_new(kernels, describe_kernel(&sums[i], all.ms));
    json_object_set_new(tuning, "kernels", kernels);
    return with_totals(tuning, &all);
}
