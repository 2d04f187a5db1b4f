#include "tables/rows/evidence.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tables/base/document.h"
#include "tables/calls/estimate.h"
#include "tables/rows/row_set_json.h"

struct measured_call {
    struct routine_call call;
    float gain, ms;
    size_t kind; /* its place among the evidence's kinds */
};

const struct measured_kind *evidence_find_kind(const struct evidence *evidence,
                                               const struct call_kind *kind)
{
    const map_key key = call_kind_key(kind);

    for (size_t i = 0; i < evidence->kind_count; i++)
        if (call_kind_key(&evidence->kinds[i].kind) == key)
            return &evidence->kinds[i];
    return NULL;
}

void evidence_with(const struct evidence *evidence, struct row_set *with)
{
    for (with->count = 0; with->count < evidence->with_count; with->count++)
        with->rows[with->count] = evidence->with[with->count];
}

static int read_with(struct evidence *evidence, json_t *json, struct arena *arena,
                     struct fault *fault)
{
    struct row_set set = { .count = 1 }; /* the first place is the row's own */

    if (row_set_add_json(&set, json, fault) < 0)
        return -1;
    for (struct kernel_row *row = set.rows + 1; row < set.rows + set.count; row++) {
        row->kernel = arena_string(arena, row->kernel);
        for (size_t i = 0; i < row->params.count; i++)
            row->params.names[i] = arena_string(arena, row->params.names[i]);
    }
    evidence->with_count = set.count - 1;
    evidence->with = arena_copy(arena, set.rows + 1, evidence->with_count, sizeof(*set.rows));
    return 0;
}

static int read_call(struct measured_call *read, const char *text, const json_t *pair,
                     struct fault *fault)
{
    const double gain = json_number_value(json_array_get(pair, 0));
    const double ms = json_number_value(json_array_get(pair, 1));

    if (routine_call_parse(&read->call, text, fault) < 0)
        return -1;
    if (routine_size_count(read->call.kind.routine) > EVIDENCE_MAX_SIZES)
        return fault_set(fault, FAULT_BAD_FILE, "this routine's calls cannot be measured");
    if (json_array_size(pair) != 2 || !(gain > 1e-9 && gain < 1e9 && ms > 1e-9 && ms < 1e9))
        return fault_set(fault, FAULT_BAD_FILE, "expected [gain, milliseconds], both above zero");
    read->gain = (float)gain;
    read->ms = (float)ms;
    return 0;
}

static void summarise(struct evidence *evidence, const struct measured_call *calls, size_t count)
{
    struct evidence_summary *summary = &evidence->summary;

    *summary = (struct evidence_summary){ .calls = count, .worst = calls[0].gain };
    for (size_t i = 0; i < count; i++) {
        summary->won += calls[i].gain > 1;
        summary->lost += calls[i].gain < 1;
        summary->worst = MIN(summary->worst, calls[i].gain);
        summary->best = MAX(summary->best, calls[i].gain);
    }
}

static void find_kinds(struct evidence *evidence, struct measured_call *calls, size_t count,
                       struct arena *arena)
{
    AUTO_FREE struct measured_kind *kinds = evidence->kinds = memory_new(count, sizeof(*kinds));

    for (size_t i = 0; i < count; i++) {
        const struct measured_kind *known = evidence_find_kind(evidence, &calls[i].call.kind);

        calls[i].kind = known ? (size_t)(known - kinds) : evidence->kind_count++;
        kinds[calls[i].kind].kind = calls[i].call.kind;
        kinds[calls[i].kind].count++;
    }
    evidence->kinds = arena_copy(arena, kinds, evidence->kind_count, sizeof(*kinds));
}

static void sort_into_kinds(struct evidence *evidence, struct measured_call *calls, size_t count,
                            struct arena *arena)
{
    struct measurement *next = arena_new(arena, count, sizeof(*next));

    find_kinds(evidence, calls, count, arena);
    for (size_t kind = 0; kind < evidence->kind_count; kind++) {
        evidence->kinds[kind].measurements = next;
        for (const struct measured_call *each = calls; each < calls + count; each++) {
            if (each->kind != kind)
                continue;
            *next = (struct measurement){ .gain = each->gain, .ms = each->ms };
            memcpy(next++->sizes, each->call.sizes, sizeof(next->sizes));
        }
    }
}

static int read_calls(struct evidence *evidence, json_t *json, struct arena *arena,
                      struct fault *fault)
{
    AUTO_FREE struct measured_call *calls = NULL;
    size_t count = 0;
    const char *text;
    json_t *pair;

    if (json_object_size(json) == 0)
        return fault_set(fault, FAULT_BAD_FILE, "expected at least one call");
    calls = memory_new(json_object_size(json), sizeof(*calls));
    json_object_foreach(json, text, pair) {
        if (read_call(&calls[count++], text, pair, fault) < 0)
            return fault_wrap(fault, "'%.100s'", text);
    }
    summarise(evidence, calls, count);
    sort_into_kinds(evidence, calls, count, arena);
    return 0;
}

const struct field evidence_fields[] = {
    { "version", .types = FIELD_TEXT, .required = true },
    { "with", .types = FIELD_MAP },
    { "calls", .types = FIELD_MAP, .required = true },
    { 0 },
};

int evidence_from_json(const struct evidence **out, json_t *json, struct arena *arena,
                       struct fault *fault)
{
    struct evidence *evidence = arena_new(arena, 1, sizeof(*evidence));

    if (document_check_fields(json, evidence_fields, fault) < 0)
        return -1;
    if (read_with(evidence, json_object_get(json, "with"), arena, fault) < 0)
        return fault_wrap(fault, "with");
    if (read_calls(evidence, json_object_get(json, "calls"), arena, fault) < 0)
        return fault_wrap(fault, "calls");
    evidence->version = arena_string(arena, document_text(json, "version"));
    *out = evidence;
    return 0;
}

/* No measurement has more good digits, and files stay short. */
static double to_four_digits(double value)
{
    char text[32];

    snprintf(text, sizeof(text), "%.4g", value);
    return strtod(text, NULL);
}

json_t *evidence_measurement_to_json(double gain, double ms)
{
    return json_pack("[ff]", to_four_digits(gain), to_four_digits(ms));
}

static json_t *with_to_json(const struct evidence *evidence)
{
    json_t *with = evidence->with_count ? json_object() : NULL;

    for (size_t i = 0; i < evidence->with_count; i++)
        json_object_set_new(with, evidence->with[i].kernel,
                            values_to_json(&evidence->with[i].params));
    return with;
}

json_t *evidence_summary_to_json(const struct evidence *evidence)
{
    const struct evidence_summary *summary = &evidence->summary;

    return json_pack("{ss so* sI sI sI sf sf}", "version", evidence->version, "with",
                     with_to_json(evidence), "measured", (json_int_t)summary->calls, "won",
                     (json_int_t)summary->won, "lost", (json_int_t)summary->lost, "best",
                     to_four_digits(summary->best), "worst", to_four_digits(summary->worst));
}

json_t *evidence_to_json(const struct evidence *evidence)
{
    json_t *calls = json_object();

    for (size_t i = 0; i < evidence->kind_count; i++) {
        const struct measured_kind *kind = &evidence->kinds[i];

        for (size_t j = 0; j < kind->count; j++) {
            const struct measurement *each = &kind->measurements[j];
            const struct routine_call call = measurement_call(each, &kind->kind);
            char text[CALL_TEXT_BYTES];

            json_object_set_new(calls, routine_call_format(&call, text),
                                evidence_measurement_to_json(each->gain, each->ms));
        }
    }
    return json_pack("{ss so* so}", "version", evidence->version, "with", with_to_json(evidence),
                     "calls", calls);
}
