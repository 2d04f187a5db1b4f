/* The Open Autotuning Results Schema (T4), version 1.0.0. */
#include <string.h>

#include "tables/base/document.h"
#include "tables/base/memory.h"
#include "tables/formats/writers.h"

static const char *invalidity(const char *verdict)
{
    static const char *const words[][2] = {
        { "passed", "correct" },       { "wrong", "correctness" }, { "invalid", "constraints" },
        { "build_failed", "compile" }, { "timeout", "timeout" },
    };

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcmp(verdict, words[i][0]) == 0)
            return words[i][1];
    return "runtime";
}

static json_t *new_result(const json_t *trial, const char *unit)
{
    const char *verdict = document_text(trial, "verdict") ?: "";
    const bool has_passed = strcmp(verdict, "passed") == 0;
    json_t *ms = json_object_get(trial, "ms"), *rate = json_object_get(trial, "rate");
    json_t *measurements = json_array();
    json_t *configuration = json_copy(json_object_get(trial, "params"));

    json_object_update(configuration, json_object_get(trial, "labels"));
    if (has_passed) {
        json_array_append_new(measurements,
                              json_pack("{ss sO ss}", "name", "time", "value", ms, "unit", "ms"));
        json_array_append_new(measurements,
                              json_pack("{ss sO ss}", "name", "rate", "value", rate, "unit", unit));
    }
    return json_pack("{so s{s[O*]} ss si so s[s]}", "configuration", configuration, "times",
                     "runtimes", has_passed ? ms : NULL, "invalidity", invalidity(verdict),
                     "correctness", has_passed, "measurements", measurements, "objectives", "time");
}

void write_t4_begin(struct t4_writer *writer, FILE *out, const json_t *run)
{
    static const char *const described[] = { "kernel", "precision", "device", "driver" };
    const json_t *started = json_object_get(run, "started");
    json_auto_t *metadata = json_pack("{ss}", "timeunit", "milliseconds");

    *writer = (struct t4_writer){ .out = out, .unit = document_text(started, "unit") ?: "" };
    for (size_t i = 0; i < COUNT_OF(described); i++)
        json_object_set(metadata, described[i], json_object_get(run, described[i]));
    json_object_set(metadata, "shape", json_object_get(started, "shape"));
    fputs("{\n  \"schema_version\": \"1.0.0\",\n  \"metadata\": ", out);
    json_dumpf(metadata, out, WRITE_FLAGS);
    fputs(",\n  \"results\": [", out);
}

void write_t4_trial(struct t4_writer *writer, const json_t *trial)
{
    json_auto_t *result = new_result(trial, writer->unit);

    if (!result) /* the trial has no parameters */
        return;
    fputs(writer->count++ ? ",\n    " : "\n    ", writer->out);
    json_dumpf(result, writer->out, WRITE_FLAGS);
}

void write_t4_end(struct t4_writer *writer)
{
    fputs("\n  ]\n}\n", writer->out);
}
