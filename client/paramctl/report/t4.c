/* The Open Autotuning Results Schema (T4), version 1.0.0. */
#include "client/paramctl/output.h"
#include "client/paramctl/report/report.h"
#include "client/paramctl/report/searches.h"
#include "client/paramctl/results.h"
#include "tables/formats/writers.h"

struct t4_writer {
    FILE *out;
    const char *unit;
    size_t count;
};

static json_t *new_result(const struct tune_trial *trial, const char *unit)
{
    static const char *const invalidities[VERDICT_COUNT] = {
        [VERDICT_PASSED] = "correct",      [VERDICT_WRONG] = "correctness",
        [VERDICT_INVALID] = "constraints", [VERDICT_BUILD_FAILED] = "compile",
        [VERDICT_TIMEOUT] = "timeout",
    };
    const bool has_passed = trial->verdict == VERDICT_PASSED;
    json_t *configuration = values_to_json(&trial->params), *measurements = json_array();

    json_object_update(configuration, trial->labels);
    if (has_passed)
        json_array_append_new(measurements, json_pack("{ss sf ss}", "name", "time", "value",
                                                      trial->ms, "unit", "ms"));
    if (has_passed && trial->rate > 0)
        json_array_append_new(measurements, json_pack("{ss sf ss}", "name", "rate", "value",
                                                      trial->rate, "unit", unit));
    return json_pack("{so s{s[o*]} ss si so s[s]}", "configuration", configuration, "times",
                     "runtimes", has_passed ? json_real(trial->ms) : NULL, "invalidity",
                     invalidities[trial->verdict] ?: "runtime", "correctness", has_passed,
                     "measurements", measurements, "objectives", "time");
}

static void write_trial(void *context, json_t *json)
{
    struct t4_writer *writer = context;
    json_auto_t *result = NULL;
    struct tune_trial trial;
    struct fault fault;

    if (tune_trial_decode(&trial, json, NULL, &fault) < 0) {
        note("leaving out a trial that cannot be read: %s", fault.message);
        return;
    }
    result = new_result(&trial, writer->unit);
    fputs(writer->count++ ? ",\n    " : "\n    ", writer->out);
    json_dumpf(result, writer->out, WRITE_FLAGS);
}

static enum exit_code write_run(struct invocation *invocation, const struct search_run *run,
                                const char *path)
{
    json_auto_t *metadata =
        json_pack("{ss ss ss ss ss* so}", "timeunit", "milliseconds", "kernel", run->kernel,
                  "precision", run->precision, "device", run->device, "driver", run->driver,
                  "shape", values_to_json(&run->started.search.setting.shape));
    struct output output;
    struct t4_writer writer = { output_open(&output), run->started.search.unit, 0 };
    struct fault fault;

    fputs("{\n  \"schema_version\": \"1.0.0\",\n  \"metadata\": ", writer.out);
    json_dumpf(metadata, writer.out, WRITE_FLAGS);
    fputs(",\n  \"results\": [", writer.out);
    if (searches_visit_trials(invocation, run->job, write_trial, &writer, &fault) < 0) {
        output_discard(&output);
        return complain(&fault);
    }
    fputs("\n  ]\n}\n", writer.out);
    return output_close(&output, path);
}

enum exit_code t4_write(struct invocation *invocation, json_t *json, const char *path)
{
    AUTO(arena_free) struct arena arena = { 0 };
    struct search_run run;

    return search_run_read(&run, json, &arena) ? write_run(invocation, &run, path) : EXIT_FAILED;
}
