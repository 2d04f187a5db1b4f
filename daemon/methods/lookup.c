/* The hot path. A plain lookup builds no intermediate values: it packs straight from the rows. */
#include "daemon/methods/lookup.h"

#include "daemon/daemon.h"
#include "daemon/methods/query.h"
#include "daemon/methods/triton_request.h"
#include "daemon/rpc/methods.h"
#include "proto/json.h"
#include "tables/caveats.h"

static void pack_pair(struct buffer *out, const char *name, const char *word)
{
    pack_word(out, name);
    pack_word(out, word);
}

static void pack_values(struct buffer *out, const char *field, const struct values *values)
{
    pack_word(out, field);
    pack_map(out, values->count);
    for (size_t i = 0; i < values->count; i++) {
        pack_word(out, values->names[i]);
        pack_integer(out, values->numbers[i]);
    }
}

static void pack_macros(struct buffer *out, const struct space *space)
{
    pack_word(out, "macros");
    pack_map(out, space->count);
    for (size_t i = 0; i < space->count; i++)
        pack_pair(out, space->axes[i].name, space->axes[i].macro);
}

static void pack_labels(struct buffer *out, const char *text)
{
    json_auto_t *labels = json_loads(text, 0, NULL);

    pack_word(out, "labels");
    pack_json(out, labels);
}

void lookup_pack_answer(struct buffer *out, const struct answer *answer, json_t *extra)
{
    const struct table *table = answer->candidate->table;
    const char *device = answer->target.identity.name;
    const bool has_macros = answer->kernel->has_macros;
    struct values shape;
    const char *field;
    json_t *value;

    row_shape(answer->row, &shape);
    pack_map(out, 7 + !!device + !!shape.count + has_macros + !!answer->labels + !!answer->skipped +
                      (extra ? json_object_size(extra) : 0));
    pack_pair(out, "kernel", answer->kernel->name);
    pack_pair(out, "precision", precision_name(answer->precision));
    pack_values(out, "params", &answer->params);
    pack_pair(out, "match", match_name(answer->candidate->match));
    pack_pair(out, "origin", origin_name(table->file->origin));
    pack_word(out, "source");
    pack_text(out, row_source(table, answer->row));
    pack_pair(out, "verified", verified_name(answer->verified));
    if (device)
        pack_pair(out, "device", device);
    if (shape.count)
        pack_values(out, "shape", &shape);
    if (has_macros)
        pack_macros(out, answer->kernel->space);
    if (answer->labels)
        pack_labels(out, answer->labels);
    if (answer->skipped) {
        pack_word(out, "skipped");
        pack_json(out, answer->skipped);
    }
    if (!extra)
        return;
    json_object_foreach(extra, field, value) {
        pack_word(out, field);
        pack_json(out, value);
    }
}

json_t *target_to_json(const struct target *target)
{
    const struct identity *identity = &target->identity;

    return json_pack("{ss* ss* ss* ss* sb sb}", "name", identity->name, "vendor", identity->vendor,
                     "type", device_type_name(identity->type), "arch", identity->arch, "known",
                     !target->is_unknown, "installed", target->installed != NULL);
}

static json_t *explain(const struct catalog *catalog, const struct answer *answer)
{
    const struct target *target = &answer->target;

    return json_pack("{so sO ss*}", "identity", target_to_json(target), "considered",
                     answer->considered, "suggestion",
                     target->is_unknown ? identify_suggest(catalog, target->spelling) : NULL);
}

static void reply(struct call *call, const struct answer *answer, json_t *extra)
{
    struct buffer *out = &call->peer->output;
    const struct lookup_tally tally = stats_count_lookup(&call->server->stats, answer);
    size_t start;

    message_begin_result(out, call->id);
    start = out->size;
    lookup_pack_answer(out, answer, extra);
    if (call->question.size && !out->failed)
        reply_cache_add(&call->server->replies, call->question,
                        (struct frame_bytes){ out->data + start, out->size - start }, tally);
}

int method_lookup(struct call *call, struct fault *fault)
{
    const struct catalog *catalog = &call->daemon->snapshot->catalog;
    struct answer answer;
    struct query query;
    int r;

    if (triton_request_is_meant(call))
        return method_triton_lookup(call, fault);
    if (query_read(call, &query, fault) < 0)
        return -1;
    r = resolve(catalog, &query, &call->daemon->ranking, &answer, fault);
    if (r == 0) {
        json_auto_t *extra = query.explain ? explain(catalog, &answer) : NULL;

        caveats_add(&answer, &extra);
        reply(call, &answer, extra);
    }
    answer_clear(&answer);
    return r;
}
