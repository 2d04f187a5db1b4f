#include "kernels/tune/child_tasks.h"

#include <string.h>

#include "kernels/backend/nvml.h"
#include "kernels/clock.h"
#include "kernels/run/library.h"
#include "tables/base/document.h"

enum {
    FEWEST_ROUNDS = 9,
    MOST_ROUNDS = 101,
};

struct child_task {
    struct bench *bench;
    json_t *request, *reply;
    struct variant variants[RACE_MAX_RUNNERS];
    size_t count;
    struct failure failure;
};

static int survey(struct child_task *task)
{
    const struct device_job *job = task->bench->job;
    struct values row;

    if (!job->library || json_is_true(json_object_get(job->request, "incumbent_is_own")))
        return 0;
    if (job->library->own_row(job, &row, &task->failure) < 0)
        return -1;
    return json_object_set_new(task->reply, "own_row", values_to_json(&row));
}

static int build(struct child_task *task)
{
    return bench_build(task->bench, task->variants, &task->failure);
}

static int check(struct child_task *task)
{
    for (size_t i = 0; i < task->count; i++)
        if (bench_check_timed(task->bench, &task->variants[i], &task->failure) < 0)
            return -1;
    return 0;
}

static int trial(struct child_task *task)
{
    const double rival_ms = document_number(task->request, "rival_ms");
    double ms;

    if (check(task) < 0 || bench_time(task->bench, task->variants,
                                      rival_ms > 0 ? rival_ms : INFINITY, &ms, &task->failure) < 0)
        return -1;
    return json_object_set_new(task->reply, "ms", json_real(ms));
}

static int verify(struct child_task *task)
{
    return bench_check_tests(task->bench, task->variants, SIZE_MAX, &task->failure);
}

/* Each round gives one ratio, so drift in clocks or load cancels. The noise is the distance from
 * the median ratio down to the lower end of its 99% confidence interval, which the sign test
 * gives whatever the distribution. */
static json_t *judge(const double *first, const double *last, size_t rounds)
{
    const double lower_end = ((double)rounds - 2.576 * sqrt((double)rounds)) / 2;
    double ratios[MOST_ROUNDS], speedup;

    for (size_t i = 0; i < rounds; i++)
        ratios[i] = first[i] / last[i];
    speedup = median(ratios, rounds);
    return json_pack("{sf sf}", "speedup", speedup, "noise", speedup - ratios[(size_t)lower_end]);
}

static int race(struct child_task *task)
{
    double times[RACE_MAX_RUNNERS][MOST_ROUNDS] = { 0 }, end;
    json_t *medians;
    size_t rounds;

    if (check(task) < 0)
        return -1;
    end = clock_seconds() + document_number(task->request, "seconds");
    for (rounds = 0; rounds < FEWEST_ROUNDS || (rounds < MOST_ROUNDS && clock_seconds() < end);
         rounds++) {
        for (size_t turn = 0; turn < task->count; turn++) {
            const size_t i = rounds % 2 ? task->count - 1 - turn : turn;

            if (bench_run(task->bench, &task->variants[i], &times[i][rounds], &task->failure) < 0)
                return -1;
        }
    }
    json_object_update_new(task->reply, judge(times[0], times[task->count - 1], rounds));
    medians = json_array();
    for (size_t i = 0; i < task->count; i++)
        json_array_append_new(medians, json_real(median(times[i], rounds)));
    return json_object_set_new(task->reply, "ms", medians);
}

static int read_variants(struct child_task *task, const struct device_job *job)
{
    json_t *params = json_object_get(task->request, "params");
    struct values values;

    task->count = json_is_array(params) ? json_array_size(params) : params != NULL;
    for (size_t i = 0; i < task->count; i++)
        if (values_from_json(&values, json_array_get(params, i) ?: params, &task->failure.fault) <
                0 ||
            variant_bind(&task->variants[i], job, &values, LIBRARY_NEWEST, &task->failure.fault) <
                0)
            return -1;
    return 0;
}

static int perform(struct child_task *task, const struct device_job *job)
{
    static const struct {
        const char *name;
        int (*run)(struct child_task *task);
    } tasks[] = {
        { "survey", survey }, { "build", build },   { "check", check },
        { "trial", trial },   { "verify", verify }, { "race", race },
    };
    const char *name = document_text(task->request, "task");
    const char *uuid = document_text(job->device, "uuid");

    /* Counted before this process becomes one of them. */
    if (strcmp(name, "survey") == 0 && uuid)
        json_object_set_new(task->reply, "others", json_integer(nvml_process_count(uuid)));
    if (read_variants(task, job) < 0)
        return -1;
    if (!task->bench->job && bench_open(task->bench, job, &task->failure) < 0) {
        task->failure.damaged = true;
        return -1;
    }
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        if (strcmp(tasks[i].name, name) == 0)
            return tasks[i].run(task);
    return fault_set(&task->failure.fault, FAULT_UNKNOWN_METHOD, "no task '%s'", name);
}

/* A search keeps thousands of trials, so each gets only the log's first complaint. */
static void abridge_log(struct failure *failure)
{
    const char *log = json_string_value(failure->log) ?: "";
    const char *line = strstr(log, "error") ?: log;

    while (line > log && line[-1] != '\n')
        line--;
    if (*line)
        fault_describe(&failure->fault, FAULT_INVALID, "%.*s", (int)strcspn(line, "\n"), line);
    json_decref(failure->log);
    failure->log = NULL;
}

json_t *child_tasks_answer(struct bench *bench, const struct device_job *job, json_t *request)
{
    struct child_task task = { .bench = bench, .request = request };

    task.reply = json_pack("{ss}", "verdict", verdict_names[VERDICT_PASSED]);
    if (perform(&task, job) == 0)
        return task.reply;
    abridge_log(&task.failure);
    json_object_update_new(task.reply, failure_to_json(&task.failure));
    json_object_update_new(task.reply, json_pack("{si sb}", "code", task.failure.fault.code,
                                                 "damaged", task.failure.damaged));
    return task.reply;
}
