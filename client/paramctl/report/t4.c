/* The Open Autotuning Results Schema (T4), version 1.0.0. */
#include "client/paramctl/output.h"
#include "client/paramctl/report/report.h"
#include "client/paramctl/results.h"
#include "tables/formats/writers.h"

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

static enum exit_code write_run(const struct search_run *run, const char *path)
{
    json_auto_t *metadata =
        json_pack("{ss ss ss ss ss* so}", "timeunit", "milliseconds", "kernel", run->kernel,
                  "precision", run->precision, "device", run->device, "driver", run->driver,
                  "shape", values_to_json(&run->started.search.setting.shape));
    struct output output;
    FILE *out = output_open(&output);

    fputs("{\n  \"schema_version\": \"1.0.0\",\n  \"metadata\": ", out);
    json_dumpf(metadata, out, WRITE_FLAGS);
    fputs(",\n  \"results\": [", out);
    for (size_t i = 0; i < run->trials.count; i++) {
        json_auto_t *result = new_result(&run->trials.items[i].trial, run->started.search.unit);

        fputs(i ? ",\n    " : "\n    ", out);
        json_dumpf(result, out, WRITE_FLAGS);
    }
    fputs("\n  ]\n}\n", out);
    return output_close(&output, path);
}

enum exit_code t4_write(json_t *json, const char *path)
{
    AUTO(arena_free) struct arena arena = { 0 };
    struct search_run run;

    return search_run_read(&run, json, &arena) ? write_run(&run, path) : EXIT_FAILED;
}
