#include "tables/resolve/offers.h"

#include <stdlib.h>
#include <string.h>

#include "tables/description/run_spec.h"

enum {
    /* These bound the reply, and an adapter's work for each new size. */
    MAX_OFFERS = 8192,
    MAX_MEASUREMENTS = 256 * 1024,
};

struct collection {
    const struct catalog *catalog;
    struct query query;
    const struct call_kind *kind;
    struct arena *arena;
    json_t *withheld;

    struct answer subject; /* of the kernel whose rows are being read */
    struct offer *offers;
    size_t count;
    uint32_t group;
};

static int place_of_size(const struct routine *routine, const char *name)
{
    return values_find(routine->sizes, routine_size_count(routine), name);
}

/* Fills in what the row leaves out, since the library wants every parameter. `file` is NULL for a
 * companion, which is verified with the row that it ran with. */
static int admit(const struct collection *collection, struct answer subject,
                 const struct table_file *file, const struct values *params, struct kernel_row *row,
                 struct fault *why)
{
    const struct description *description = subject.kernel->description;
    const struct conditions conditions = { subject.precision, NULL,
                                           resolve_limits(&collection->query, &subject),
                                           collection->query.library_version };

    *row = (struct kernel_row){ subject.kernel->name, *params };
    if (description &&
        (constraints_check(description, params, &conditions, why) < 0 ||
         constraints_check_routine(description, params, &conditions, collection->kind->routine,
                                   collection->kind, why) < 0 ||
         constraints_normalise(description, params, &row->params, why) < 0))
        return -1;
    return resolve_standing(collection->catalog, &collection->query, file, params, &subject, why);
}

static int admit_companion(const struct collection *collection, const struct kernel_row *stated,
                           struct kernel_row *row, struct fault *why)
{
    struct answer subject = collection->subject;

    if (!routine_reads(collection->kind->routine, stated->kernel))
        return fault_set(why, FAULT_INVALID, "%s does not read %.130s",
                         collection->kind->routine->name, stated->kernel);
    if (catalog_find_kernel(collection->catalog, stated->kernel, &subject.kernel, why) < 0 ||
        admit(collection, subject, NULL, &stated->params, row, why) < 0)
        return fault_wrap(why, "its row of %s", stated->kernel);
    return 0;
}

static int admit_rows(const struct collection *collection, const struct table *table,
                      const struct row *row, struct offer *offer, struct fault *why)
{
    const size_t companions = row->evidence ? row->evidence->with_count : 0;
    struct kernel_row rows[1 + ROUTINE_MAX_KERNELS];
    struct values params;

    if (row->requirement)
        return fault_set(why, FAULT_INVALID, "it has \"requires\", which an adapter cannot test");
    row_params(row, NULL, &params);
    if (row_check_axes(row, collection->subject.kernel->description, why) < 0 ||
        row_check_library(row, collection->query.library_version, why) < 0 ||
        admit(collection, collection->subject, table->file, &params, rows, why) < 0)
        return -1;
    for (size_t i = 0; i < companions; i++)
        if (admit_companion(collection, &row->evidence->with[i], &rows[1 + i], why) < 0)
            return -1;
    offer->rows = arena_copy(collection->arena, rows, 1 + companions, sizeof(*rows));
    offer->row_count = 1 + companions;
    return 0;
}

static bool bind_row(const struct collection *collection, const struct offer *offer,
                     int64_t variables[DESCRIPTION_MAX_VARIABLES])
{
    const struct description *description = collection->subject.kernel->description;
    struct fault ignored;

    return description && description->run &&
           constraints_bind(description, &offer->rows->params,
                            &(struct conditions){ .precision = collection->kind->precision },
                            variables, &ignored) == 0;
}

static void add_multiples(const struct collection *collection, struct offer *offer)
{
    int64_t variables[DESCRIPTION_MAX_VARIABLES], unit;
    const struct formulas *multiples;

    if (!bind_row(collection, offer, variables))
        return;
    multiples = &collection->subject.kernel->description->run->multiples;
    for (size_t i = 0; i < multiples->count; i++) {
        const int at = place_of_size(collection->kind->routine, multiples->items[i].name);

        if (at >= 0 && expr_evaluate(multiples->items[i].expr, variables, &unit) && unit > 0 &&
            unit <= CALL_MAX_SIZE)
            offer->multiple[at] = (uint32_t)unit;
    }
}

static void add_shape(const struct collection *collection, const struct table *table,
                      const struct row *row, struct offer *offer)
{
    for (size_t i = 0; row->shape && i < row->shape->count; i++) {
        const int at = place_of_size(collection->kind->routine, row->shape->names[i]);

        if (at < 0)
            continue;
        offer->shape[at] =
            row->numbers[i] < CALL_MAX_SIZE ? (uint32_t)row->numbers[i] ?: 1 : CALL_MAX_SIZE;
        offer->far_sizes |= (uint32_t)(table->shape_keys != NULL) << at;
        offer->exact_sizes |= (uint32_t)(i < table->equal_keys) << at;
    }
}

/* Whether these are calls of the kind with which the description times its kernel. */
static bool is_timed_kind(const struct collection *collection, const struct offer *offer)
{
    static const char *const transposes[] = { "transpose_a", "transpose_b" };
    const struct description *description = collection->subject.kernel->description;
    const struct call_kind *kind = collection->kind;
    int64_t variables[DESCRIPTION_MAX_VARIABLES];
    const char *timed, *name = kind->routine->name;

    if (!bind_row(collection, offer, variables) || kind->is_row_major)
        return false;
    /* Complex numbers are timed with the routine's unconjugated form, such as dotu. */
    timed = description->run->routine ?: "";
    if (strncmp(name, timed, strlen(timed)) != 0 ||
        (name[strlen(timed)] && strcmp(name + strlen(timed), "u") != 0))
        return false;
    for (size_t i = 0; i < COUNT_OF(transposes) && kind->flags[i]; i++) {
        const int at =
            values_find(description->variables, description->variable_count, transposes[i]);

        if (kind->flags[i] != (at >= 0 && variables[at] ? 'T' : 'N'))
            return false;
    }
    return true;
}

static int check_version(const struct collection *collection, const char *measured,
                         struct fault *why)
{
    const char *version = collection->query.library_version;

    if (version && strcmp(version, measured) == 0)
        return 0;
    return fault_set(why, FAULT_INVALID, "it was measured with library version %.40s, not %.40s",
                     measured, version ?: "an unknown one");
}

/* A winner of a search at one shape is evidence for the one call at which it was timed. */
static int add_timed_call(const struct collection *collection, const struct about *about,
                          struct offer *offer, struct fault *why)
{
    const struct routine *routine = collection->kind->routine;
    struct measurement *timed = arena_new(collection->arena, 1, sizeof(*timed));

    if (about->runner != TIMED_ON_LIBRARY)
        return fault_set(why, FAULT_INVALID, "it was timed on a stand-in, not on the library");
    if (check_version(collection, about->version, why) < 0)
        return -1;
    if (!is_timed_kind(collection, offer) || routine_size_count(routine) > EVIDENCE_MAX_SIZES)
        return fault_set(why, FAULT_INVALID, "it was not measured on this kind of call");
    for (size_t i = 0; i < routine_size_count(routine); i++)
        timed->sizes[i] = (uint32_t)values_get(about->shape, routine->sizes[i], 0);
    timed->gain = (float)about->speedup;
    timed->ms = (float)about->ms * timed->gain;
    offer_set_measurements(offer, timed, 1);
    return 0;
}

static int add_evidence(const struct collection *collection, const struct evidence *evidence,
                        struct offer *offer, struct fault *why)
{
    const struct measured_kind *measured = evidence_find_kind(evidence, collection->kind);

    if (!measured)
        return fault_set(why, FAULT_INVALID, "it was not measured on this kind of call");
    offer_set_measurements(offer, measured->measurements, measured->count);
    return check_version(collection, evidence->version, why);
}

static enum warrant warrant_of(const struct table_file *file, const struct row *row)
{
    if (file->origin != ORIGIN_TABLE)
        return file->origin == ORIGIN_PINNED ? WARRANT_PIN : WARRANT_TUNED_HERE;
    if (file->is_shipped)
        return WARRANT_SHIPPED;
    if (row->evidence || row->about->provenance == PROVENANCE_TUNED)
        return WARRANT_TUNED_ELSEWHERE;
    return row->about->provenance == PROVENANCE_PINNED ? WARRANT_PIN : WARRANT_SITE_ROW;
}

static int make_offer(const struct collection *collection, const struct table *table,
                      const struct row *row, struct offer *offer, struct fault *why)
{
    *offer = (struct offer){
        .warrant = warrant_of(table->file, row),
        .source = row_source(table, row),
        .group = collection->group,
    };
    if (offer->warrant == WARRANT_SHIPPED && !row->evidence)
        return fault_set(why, FAULT_INVALID, "it is a shipped row without evidence");
    if (offer->warrant == WARRANT_SITE_ROW && row->about->provenance == PROVENANCE_GUESS)
        return fault_set(why, FAULT_INVALID, "it is a guess, without evidence");
    if (offer->warrant == WARRANT_SITE_ROW && row->about->provenance == PROVENANCE_IMPORTED)
        return fault_set(why, FAULT_INVALID, "it is an imported row without evidence");
    if (row->evidence && warrant_is_evidence(offer->warrant) &&
        add_evidence(collection, row->evidence, offer, why) < 0)
        return -1;
    if (admit_rows(collection, table, row, offer, why) < 0)
        return -1;
    if (!warrant_is_evidence(offer->warrant)) {
        add_shape(collection, table, row, offer);
        return 0;
    }
    add_multiples(collection, offer);
    return row->evidence ? 0 : add_timed_call(collection, row->about, offer, why);
}

static void withhold(const struct collection *collection, const struct kernel_row *row,
                     const char *source, const char *reason)
{
    if (collection->withheld)
        json_array_append_new(collection->withheld,
                              json_pack("{ss so so so}", "kernel", row->kernel, "params",
                                        values_to_json(&row->params), "source",
                                        json_string_nocheck(source), "reason",
                                        json_string_nocheck(reason)));
}

static void add_row(struct collection *collection, const struct table *table, const struct row *row)
{
    struct kernel_row stated;
    struct offer offer;
    struct fault why;

    if (make_offer(collection, table, row, &offer, &why) == 0) {
        collection->offers = memory_grow(collection->offers, collection->count, sizeof(offer));
        collection->offers[collection->count++] = offer;
    } else {
        stated.kernel = table->kernel;
        row_params(row, NULL, &stated.params);
        withhold(collection, &stated, offer.source, why.message);
    }
}

/* A row for a whole vendor or architecture is a guess, and the library's own guess is as good. */
static void add_tables(struct collection *collection, const struct kernel *kernel,
                       struct ranking *ranking)
{
    const struct answer *subject = &collection->subject;

    ranking_fill(ranking, kernel, &subject->target, subject->precision, &(struct values){ 0 });
    for (size_t i = 0; i < ranking->count; i++, collection->group++) {
        const struct candidate *candidate = &ranking->candidates[i];

        if (candidate->match != MATCH_DEVICE && candidate->origin != ORIGIN_PINNED)
            continue;
        for (const struct row *row = candidate->group->first; row; row = row->next)
            add_row(collection, candidate->table, row);
    }
}

static void add_kernel(struct collection *collection, struct ranking *ranking)
{
    const struct table_file *own = collection->query.user_rows;
    const struct kernel *kernel = collection->subject.kernel;

    add_tables(collection, kernel, ranking);
    for (size_t i = 0; own && i < own->table_count; i++) {
        const struct table *table = &own->tables[i];

        if (names_kernel_key(table->kernel) == kernel->key)
            add_tables(collection, &(struct kernel){ .tables = &table, .table_count = 1 }, ranking);
    }
}

/* Pins, the site's rows and this node's winners are never left out. A loss that is left out goes
 * with its row, so no call gets a row that was measured to lose there. */
static struct plan rank_offers(const struct collection *collection)
{
    struct plan plan = {
        .offers = arena_new(collection->arena, collection->count, sizeof(struct offer)),
    };
    size_t measurements = 0;

    for (enum warrant warrant = 0; warrant < WARRANT_COUNT; warrant++) {
        for (size_t i = 0; i < collection->count; i++) {
            const struct offer *offer = &collection->offers[i];

            if (offer->warrant != warrant)
                continue;
            measurements += offer->measurement_count;
            if (warrant < WARRANT_TUNED_ELSEWHERE ||
                (plan.count < MAX_OFFERS && measurements <= MAX_MEASUREMENTS)) {
                plan.offers[plan.count++] = *offer;
            } else {
                plan.omitted++;
                withhold(collection, offer->rows, offer->source,
                         "the rows before it fill the plan for this kind of call");
            }
        }
    }
    return plan;
}

int64_t offers_policy(const struct catalog *catalog, const struct table_file *user_rows)
{
    return (int64_t)((catalog->policy_key + catalog->node.failures_key +
                      (user_rows ? user_rows->policy.key : 0) +
                      ((map_key)catalog->delivery << 1)) >>
                     1);
}

int offers_resolve(const struct catalog *catalog, const struct query *query,
                   const struct call_kind *kind, struct plan *plan, struct arena *arena,
                   json_t *withheld, struct fault *fault)
{
    struct collection collection = {
        .catalog = catalog, .query = *query, .kind = kind, .arena = arena, .withheld = withheld
    };
    struct answer *subject = &collection.subject;
    AUTO(ranking_free) struct ranking ranking = { 0 };
    struct fault ignored;

    if (identify(catalog, &query->device, &subject->target, fault) < 0)
        return -1;
    subject->precision = kind->precision;
    for (const char *const *name = kind->routine->kernels; *name; name++)
        if (catalog_find_kernel(catalog, *name, &subject->kernel, &ignored) == 0)
            add_kernel(&collection, &ranking);
    *plan = rank_offers(&collection);
    plan->policy = offers_policy(catalog, query->user_rows);
    free(collection.offers);
    return 0;
}
