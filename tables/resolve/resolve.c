#include "tables/resolve/resolve.h"

#include <string.h>

#include "tables/base/document.h"
#include "tables/resolve/nearest.h"

enum {
    MAX_LISTED = 32,
    MAX_LISTED_ABOUT_BYTES = 64 * 1024,
    MAX_NAMED_SHAPES = 6,
};

struct resolution {
    const struct catalog *catalog;
    const struct query *query;
    struct answer *answer;
    const struct table_file *file; /* of the rows that are being tried */
    bool is_for_any_routine;       /* the caller may hand the row to a library for all its calls */
};

const char *row_source(const struct table *table, const struct row *row)
{
    if (table->file->origin != ORIGIN_TABLE && row->about->source)
        return row->about->source;
    return table->file->path;
}

bool row_is_from_stand_in(const struct description *description, const struct row *row)
{
    return description && description->stands_in_for && row->about->runner == TIMED_ON_OWN_SOURCE;
}

json_t *row_to_json(const struct row_group *group, const struct row *row)
{
    const struct identity *devices = group->devices;
    struct values shape, params;

    row_shape(row, &shape);
    row_params(row, NULL, &params);
    return json_pack(
        "{ss* ss* ss* ss* ss* so* so so* ss* so*}", "precision", precision_name(group->precision),
        "vendor", devices->vendor, "type", device_type_name(devices->type), "arch", devices->arch,
        "device", devices->name, "shape", shape.count ? values_to_json(&shape) : NULL, "params",
        values_to_json(&params), "labels", row->labels ? json_loads(row->labels, 0, NULL) : NULL,
        "needs_library", row->needs_library, "about",
        row->about->text ? json_loads(row->about->text, 0, NULL) : NULL);
}

static void list_row(json_t **list, const struct candidate *candidate, const struct row *row,
                     const char *outcome, const char *reason)
{
    static const struct about no_about;
    struct row listed = *row;
    json_t *entry;

    if (json_array_size(*list) >= MAX_LISTED && strcmp(outcome, "chosen") != 0)
        return;
    if (strlen(row->about->text ?: "") > MAX_LISTED_ABOUT_BYTES) /* the reply has a limit */
        listed.about = &no_about;
    entry = row_to_json(candidate->group, &listed);
    json_object_update_new(entry, json_pack("{ss ss sI ss}", "match", match_name(candidate->match),
                                            "origin", origin_name(candidate->table->file->origin),
                                            "row", (json_int_t)row->number, "outcome", outcome));
    if (reason)
        json_object_set_new(entry, "reason", json_string_nocheck(reason));
    json_object_set_new(entry, "source", json_string_nocheck(row_source(candidate->table, row)));
    *list = *list ?: json_array();
    json_array_append_new(*list, entry);
}

static int check_constraints(const struct resolution *resolution, const struct row *row,
                             struct fault *why)
{
    const struct answer *answer = resolution->answer;
    const struct description *description = answer->kernel->description;
    const struct values *asked = &resolution->query->shape;
    struct values shape;
    const struct conditions conditions = { answer->precision, &shape,
                                           resolve_limits(resolution->query, answer),
                                           resolution->query->library_version };

    row_shape(row, &shape);
    for (size_t i = 0; i < asked->count; i++)
        values_set(&shape, asked->names[i], asked->numbers[i]);
    if (constraints_check(description, &answer->params, &conditions, why) < 0)
        return -1;
    /* A search vouches only for the routines that it ran. Other rows are somebody's word. */
    if (resolution->is_for_any_routine &&
        (row->evidence || row->about->provenance == PROVENANCE_TUNED) &&
        constraints_check_all_routines(description, &answer->params, &conditions, why) < 0)
        return -1;
    /* A job rounds its sizes up to the multiples, so only a program's sizes are checked. */
    if (resolution->query->is_for_job || asked->count == 0)
        return 0;
    return constraints_check_multiples(description, &answer->params, &conditions, why);
}

/* Rows need no pass for a device that is not installed, since no program runs on it here. Nor do
 * rows from a library's database, which the library would use anyway. */
static bool needs_pass(const struct catalog *catalog, const struct table_file *file,
                       const struct answer *subject)
{
    return catalog->delivery == DELIVERY_VERIFIED && file && file->origin == ORIGIN_TABLE &&
           !file->is_shipped && !file->is_from_upstream &&
           (subject->target.installed || catalog->node.is_probing);
}

/* A row is also revoked by the values that its description gives the parameters that it lacks. */
static int check_revocations(const struct catalog *catalog, const struct table_file *own,
                             const struct answer *subject, const struct values *params,
                             struct fault *why)
{
    const struct description *description = subject->kernel->description;
    struct policy_row row = { subject->kernel->name, &subject->target.identity, subject->precision,
                              params, subject->labels };
    struct values complete;
    struct fault ignored;

    if (catalog->policy_file_count == 0 && !own)
        return 0;
    if (description && constraints_normalise(description, params, &complete, &ignored) == 0)
        row.params = &complete;
    if (own && policy_find_revocation(&own->policy, &row))
        return fault_set(why, FAULT_INVALID, "your own search found it wrong");
    return catalog_check_revocations(catalog, &row, why);
}

int resolve_standing(const struct catalog *catalog, const struct query *query,
                     const struct table_file *file, const struct values *params,
                     struct answer *subject, struct fault *why)
{
    const struct verdict_query asked = {
        .identity = &subject->target.identity,
        .installed = subject->target.installed,
        .kernel = subject->kernel->name,
        .description = subject->kernel->description,
        .precision = subject->precision,
        .params = params,
        .library_version = query->library_version,
    };

    subject->withholding = WITHHOLDING_NONE;
    subject->verified = node_verified(&catalog->node, &asked, why);
    if (check_revocations(catalog, query->user_rows, subject, params, why) < 0) {
        subject->withholding = WITHHOLDING_REVOKED;
    } else if (subject->verified == VERIFIED_FAILED) {
        subject->withholding = WITHHOLDING_FAILED;
    } else if (subject->verified != VERIFIED_PASSED && needs_pass(catalog, file, subject)) {
        subject->withholding = WITHHOLDING_UNVERIFIED;
        fault_describe(why, FAULT_INVALID,
                       "not yet verified on this node, as %s requires; `paramctl verify DEVICE "
                       "--all` does that",
                       catalog->delivery_cause);
    }
    if (subject->withholding != WITHHOLDING_NONE)
        return -1;
    return query->is_for_job ? 0 : catalog_check_delivery(catalog, why);
}

/* Leaves the row's parameters and standing in the answer. Fails if the row is to be withheld. */
static int admit(const struct resolution *resolution, const struct row *row, struct fault *why)
{
    struct answer *answer = resolution->answer;
    const struct description *description = answer->kernel->description;
    const char *version = resolution->query->library_version;

    answer->labels = row->labels;
    answer->withholding = WITHHOLDING_NONE;
    if (row_variant(row, description_space(description), &resolution->query->shape, &answer->params,
                    why) < 0 ||
        row_check_axes(row, description, why) < 0 || row_check_library(row, version, why) < 0)
        return -1;
    if (resolution->query->measured_only && row_is_from_stand_in(description, row))
        return fault_set(why, FAULT_INVALID, "it was timed on a stand-in");
    if (row->evidence && row->evidence->summary.won == 0)
        return fault_set(why, FAULT_INVALID, "won at none of the calls that it was measured on");
    if (description && check_constraints(resolution, row, why) < 0)
        return -1;
    return resolve_standing(resolution->catalog, resolution->query, resolution->file,
                            &answer->params, answer, why);
}

static bool is_admitted(const void *resolution, const struct row *row)
{
    struct fault ignored;

    return admit(resolution, row, &ignored) == 0;
}

static bool try_candidate(const struct resolution *resolution, const struct candidate *candidate)
{
    const bool explain = resolution->query->explain;
    struct answer *answer = resolution->answer;
    const struct description *description = answer->kernel->description;
    struct nearest walk = { candidate->table, candidate->group, &resolution->query->shape,
                            .exact = description ? &description->exact : NULL };
    const struct row *row;
    struct fault why;
    int withheld = 0;

    for (; (row = nearest_next(&walk)); withheld++) {
        if (admit(resolution, row, &why) == 0) {
            answer->candidate = candidate;
            answer->row = row;
            if (explain)
                list_row(&answer->considered, candidate, row, "chosen", NULL);
            return true;
        }
        list_row(&answer->skipped, candidate, row, "withheld", why.message);
        if (explain)
            list_row(&answer->considered, candidate, row, "withheld", why.message);
        /* Each step of the walk may read the whole group. So once the list is full, the walk itself
         * passes over the remaining withheld rows, in one step. */
        if (withheld == MAX_LISTED) {
            walk.accepts = is_admitted;
            walk.context = resolution;
        }
    }
    if (explain && withheld == 0)
        list_row(&answer->considered, candidate, candidate->group->first, "lost",
                 "it is for another shape");
    return false;
}

static void explain_file_order(const struct table_file *loser, const struct table_file *winner,
                               struct fault *why)
{
    if (winner->origin != ORIGIN_TABLE)
        fault_describe(why, FAULT_INVALID, "another %s matches as closely",
                       winner->origin == ORIGIN_PINNED ? "pin" : "winner");
    else
        fault_describe(why, FAULT_INVALID, "%s matches as closely, and %s", winner->path,
                       winner->layer == loser->layer ? "its path sorts first"
                                                     : "is in a higher layer");
}

/* NULL if it comes down to the order of their files. */
static const char *why_outranked(const struct candidate *loser, const struct candidate *winner)
{
    if (loser->origin != winner->origin)
        return winner->origin == ORIGIN_PINNED ? "a pin outranks it"
                                               : "a winner tuned on this node outranks it";
    if (loser->standing != winner->standing)
        return "a closer match answers";
    if (loser->group->is_guess != winner->group->is_guess)
        return "it is an exported guess";
    if (loser->file != winner->file)
        return NULL;
    if (loser->rung != winner->rung)
        return "within a file, the architecture's rows come first";
    if (loser->spelling != winner->spelling)
        return "another row is nearer to the spelling asked for";
    if (loser->vagueness != winner->vagueness)
        return "another row states more fields";
    return "an earlier row matches as closely";
}

static void explain_losers(const struct resolution *resolution, const struct ranking *ranking)
{
    struct answer *answer = resolution->answer;

    for (const struct candidate *loser = answer->candidate + 1;
         loser < ranking->candidates + ranking->count; loser++) {
        const char *reason = why_outranked(loser, answer->candidate);
        const struct row *row =
            nearest_first(loser->table, loser->group, &resolution->query->shape);
        struct fault why;

        if (!reason) {
            explain_file_order(loser->table->file, answer->candidate->table->file, &why);
            reason = why.message;
        }
        list_row(&answer->considered, loser, row ?: loser->group->first, "lost", reason);
    }
}

/* Pins and winners have only the labels that a description lists, and a program needs the others
 * all the same. A ban holds for those too. */
static void inherit_labels(const struct resolution *resolution, const struct ranking *ranking)
{
    struct answer *answer = resolution->answer;

    for (const struct candidate *next = answer->candidate + 1;
         !answer->labels && next < ranking->candidates + ranking->count; next++) {
        const struct row *row = nearest_first(next->table, next->group, &resolution->query->shape);
        struct fault ignored;

        answer->labels = row ? row->labels : NULL;
        if (check_revocations(resolution->catalog, NULL, answer, &answer->params, &ignored) < 0)
            answer->labels = NULL;
    }
}

static void name_shapes(const struct ranking *ranking, struct fault *fault)
{
    AUTO(map_free) struct map named = { 0 };

    for (size_t i = 0; i < ranking->count; i++) {
        for (const struct row *row = ranking->candidates[i].group->first;
             row && named.count <= MAX_NAMED_SHAPES; row = row->next) {
            struct values shape;
            AUTO_FREE char *text = NULL;

            row_shape(row, &shape);
            if (!row->shape || map_put(&named, values_key(&shape), &named))
                continue;
            text = values_format(&shape);
            fault_append(fault, "%s %s", named.count == 1 ? "; its rows are for" : ",",
                         named.count > MAX_NAMED_SHAPES ? "and more" : text);
        }
    }
}

static int refuse_unmatched(const struct answer *answer, const struct ranking *ranking,
                            struct fault *fault)
{
    const struct identity *device = &answer->target.identity;
    const char *reason = document_text(json_array_get(answer->skipped, 0), "reason");

    fault_describe(fault, FAULT_NO_MATCH, "no row of %s answers for %.100s in %s precision",
                   answer->kernel->name,
                   device->name ?: device->arch ?: device->vendor ?: "this device",
                   precision_name(answer->precision));
    if (reason) {
        fault_append(fault, "; the best one was withheld: %s", reason);
    } else if (ranking->count > 0) {
        fault_append(fault, " at that shape");
        name_shapes(ranking, fault);
    }
    return -1;
}

int resolve_subject(const struct catalog *catalog, const struct query *query, struct answer *answer,
                    struct fault *fault)
{
    answer->skipped = answer->considered = NULL;
    answer->labels = NULL;
    if (catalog_find_kernel(catalog, query->kernel, &answer->kernel, fault) < 0 ||
        kernel_check_shape(answer->kernel, &query->shape, fault) < 0)
        return -1;
    answer->precision = query->precision ?: answer->kernel->default_precision;
    return identify(catalog, &query->device, &answer->target, fault);
}

struct limits resolve_limits(const struct query *query, const struct answer *subject)
{
    const struct installed *installed = subject->target.installed;

    if (!installed)
        return query->limits;
    return (struct limits){ query->limits.work_group ?: installed->limits.work_group,
                            query->limits.local_bytes ?: installed->limits.local_bytes };
}

int resolve(const struct catalog *catalog, const struct query *query, struct ranking *ranking,
            struct answer *answer, struct fault *fault)
{
    struct resolution resolution = { catalog, query, answer, NULL, !query->is_for_job };

    if (resolve_subject(catalog, query, answer, fault) < 0)
        return -1;
    ranking_fill(ranking, answer->kernel, &answer->target, answer->precision, &query->shape);
    for (size_t i = 0; i < ranking->count; i++) {
        resolution.file = ranking->candidates[i].table->file;
        if (!try_candidate(&resolution, &ranking->candidates[i]))
            continue;
        if (answer->kernel->has_labels)
            inherit_labels(&resolution, ranking);
        if (query->explain)
            explain_losers(&resolution, ranking);
        return 0;
    }
    return refuse_unmatched(answer, ranking, fault);
}

int resolve_row(const struct catalog *catalog, const struct query *query,
                const struct candidate *candidate, const struct row *row, struct answer *answer,
                struct fault *fault)
{
    struct resolution resolution = { catalog, query, answer, candidate->table->file, false };

    if (resolve_subject(catalog, query, answer, fault) < 0)
        return -1;
    answer->candidate = candidate;
    answer->row = row;
    return admit(&resolution, row, fault);
}

void answer_clear(struct answer *answer)
{
    json_decref(answer->skipped);
    json_decref(answer->considered);
    answer->skipped = answer->considered = NULL;
}
