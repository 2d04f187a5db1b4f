/* The hot path. A plain lookup builds no intermediate values: it packs straight from the rows. */
#include "daemon/methods/lookup.h"

#include "daemon/daemon.h"
#include "daemon/methods/query.h"
#include "daemon/rpc/methods.h"
#include "proto/json.h"
#include "tables/base/text.h"
#include "tables/description/space_labels.h"
#include "tables/resolve/warnings.h"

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

/* The text that the source's macros get, where that is safe among a compiler's options. */
static json_t *list_defines(const struct space *space, const struct values *params)
{
    json_t *defines = json_object();

    for (const struct axis *axis = space->axes; axis < space->axes + space->count; axis++) {
        const struct axis_label *label = axis_find_label(axis, values_get(params, axis->name, -1));

        if (label && text_is_plain_word(label->text))
            json_object_set_new(defines, axis->name, json_string(label->text));
    }
    return defines;
}

/* Takes the labelled parameters out of `params`. Gives the fields that hold the labels, or NULL. */
static json_t *take_labels(const struct answer *answer, struct values *params)
{
    const struct space *space = description_space(answer->kernel->description);
    json_t *labels, *defines;

    if (!space_has_labels(space))
        return answer->labels ? json_pack("{so}", "labels", json_loads(answer->labels, 0, NULL))
                              : NULL;
    defines = list_defines(space, params);
    labels = json_loads(answer->labels ?: "{}", 0, NULL);
    json_object_update_new(labels, space_labels_take(space, params));
    return json_pack("{so so}", "labels", labels, "label_defines", defines);
}

static void pack_fields(struct buffer *out, json_t *fields)
{
    const char *name;
    json_t *value;

    json_object_foreach(fields, name, value) {
        pack_word(out, name);
        pack_json(out, value);
    }
}

void lookup_pack_answer(struct buffer *out, const struct answer *answer, json_t *extra)
{
    const struct table *table = answer->candidate->table;
    const char *device = answer->target.identity.name;
    const bool has_macros = answer->kernel->has_macros;
    struct values shape, params = answer->params;
    json_auto_t *labels = take_labels(answer, &params);

    row_shape(answer->row, &shape);
    pack_map(out, 7 + !!device + !!shape.count + has_macros + !!answer->skipped +
                      json_object_size(labels) + json_object_size(extra));
    pack_pair(out, "kernel", answer->kernel->name);
    pack_pair(out, "precision", precision_name(answer->precision));
    pack_values(out, "params", &params);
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
    pack_fields(out, labels);
    if (answer->skipped) {
        pack_word(out, "skipped");
        pack_json(out, answer->skipped);
    }
    pack_fields(out, extra);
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

static void reply(struct rpc *rpc, const struct answer *answer, json_t *extra)
{
    struct buffer *out = &rpc->peer->output;
    const struct lookup_tally tally = stats_count_lookup(&rpc->server->stats, answer);
    size_t start;

    message_begin_result(out, rpc->id);
    start = out->size;
    lookup_pack_answer(out, answer, extra);
    if (rpc->question.size && !out->failed)
        reply_cache_add(&rpc->server->replies, rpc->question,
                        (struct frame_bytes){ out->data + start, out->size - start }, tally);
}

int method_lookup(struct rpc *rpc, struct fault *fault)
{
    const struct catalog *catalog = &rpc->daemon->snapshot->catalog;
    struct answer answer;
    struct query query;
    int r;

    if (query_read(rpc, &query, fault) < 0)
        return -1;
    r = resolve(catalog, &query, &rpc->daemon->ranking, &answer, fault);
    if (r == 0) {
        json_auto_t *extra = query.explain ? explain(catalog, &answer) : NULL;

        warnings_add(&answer, &extra);
        reply(rpc, &answer, extra);
    }
    answer_clear(&answer);
    return r;
}
