#include "tables/calls/plan.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "tables/calls/estimate.h"

/* An offer applies either on evidence or on an administrator's word. A "word" here is an offer of
 * the second kind: a pin or a site's row. It has one row. */
struct chooser {
    const struct plan *plan;
    const struct routine_call *call;
    bool measured_only;
    struct neighbours neighbours;
    const struct measurement *timed; /* the best guide to the library's own time, or NULL */

    struct plan_choice words;   /* the rows that apply on an administrator's word */
    enum warrant measured_by;   /* the first whose evidence has this very call, or WARRANT_COUNT */
    const struct offer *proven; /* the best offer with evidence, or NULL */
    struct estimate estimate;   /* its estimate */
};

/* As in a lookup: negative if the row is not for these sizes, and rows without a shape last. */
static double shape_distance(const struct offer *offer, const struct routine_call *call)
{
    double sum = 0;

    if (offer_is_unconditional(offer))
        return 1e30;
    for (size_t i = 0; i < ROUTINE_MAX_SIZES; i++) {
        const double own = offer->shape[i], asked = call->sizes[i];

        if (own == 0)
            continue;
        if (offer->exact_sizes >> i & 1 && own != asked)
            return -1;
        if (!(offer->far_sizes >> i & 1) && (own > 2 * asked || asked > 2 * own))
            return -1;
        sum += (own - asked) * (own - asked);
    }
    return sum;
}

static bool is_barred(const struct chooser *chooser, const struct offer *offer)
{
    return chooser->measured_only && offer->warrant != WARRANT_PIN;
}

static void consider_word(struct chooser *chooser, const struct offer *offer)
{
    const double distance = shape_distance(offer, chooser->call);
    struct plan_choice *words = &chooser->words;

    if (distance < 0 || is_barred(chooser, offer))
        return;
    for (size_t i = 0; i < words->count; i++) {
        const struct offer *held = words->offers[i];

        if (strcmp(held->rows->kernel, offer->rows->kernel) != 0)
            continue;
        if (held->group == offer->group && distance < shape_distance(held, chooser->call))
            words->offers[i] = offer;
        return;
    }
    if (words->count < ROUTINE_MAX_KERNELS)
        words->offers[words->count++] = offer;
}

/* The resolver lists a kernel's parameters in its description's order, so the numbers suffice. */
static bool offer_has_row(const struct offer *offer, const struct kernel_row *row)
{
    for (const struct kernel_row *own = offer->rows; own < offer->rows + offer->row_count; own++)
        if (strcmp(own->kernel, row->kernel) == 0)
            return own->params.count == row->params.count &&
                   memcmp(own->params.numbers, row->params.numbers,
                          row->params.count * sizeof(*row->params.numbers)) == 0;
    return false;
}

static bool has_same_rows(const struct plan_choice *words, const struct offer *offer)
{
    bool is_same = words->count == offer->row_count;

    for (size_t i = 0; is_same && i < words->count; i++)
        is_same = offer_has_row(offer, words->offers[i]->rows);
    return is_same;
}

/* The rows that apply on somebody's word may have been raced too, as a set. */
static void weigh_words(struct chooser *chooser)
{
    const struct plan *plan = chooser->plan;
    struct plan_choice *words = &chooser->words;
    struct estimate estimate = { 0 };

    for (size_t i = 0; i < plan->count && !estimate.nearest; i++)
        if (plan->offers[i].measurement_count && has_same_rows(words, &plan->offers[i]))
            estimate = estimate_call(&plan->offers[i], chooser->call, &chooser->neighbours);
    if (!estimate.nearest)
        return;
    words->gain = estimate.nearest->gain;
    chooser->timed = estimate.nearest;
}

static bool offers_match(const struct offer *offer, const struct offer *other)
{
    bool is_same = other->row_count == offer->row_count;

    for (size_t i = 0; is_same && i < offer->row_count; i++)
        is_same = offer_has_row(other, &offer->rows[i]);
    return is_same;
}

/* Whether another node found the same rows slower at this very call. As in a merge, that stands. */
static bool has_lost_elsewhere(const struct chooser *chooser, const struct offer *offer)
{
    const struct plan *plan = chooser->plan;

    if (offer->warrant != WARRANT_TUNED_ELSEWHERE)
        return false;
    for (const struct offer *other = plan->offers; other < plan->offers + plan->count; other++) {
        struct estimate estimate;

        if (other->warrant != offer->warrant || !offers_match(offer, other))
            continue;
        estimate = estimate_call(other, chooser->call, &(struct neighbours){ 0 });
        if (estimate.is_exact && estimate.gain < 1)
            return true;
    }
    return false;
}

/* Whether the same rows have evidence of a higher rank, by which they do not win near this call. */
static bool is_contradicted(const struct chooser *chooser, const struct offer *offer)
{
    for (const struct offer *other = chooser->plan->offers; other->warrant < offer->warrant;
         other++)
        if (offers_match(offer, other) &&
            estimate_call(other, chooser->call, &(struct neighbours){ 0 }).outcome ==
                ESTIMATE_NO_GAIN)
            return true;
    return false;
}

/* A measurement of the call itself settles it, so other rows' guesses no longer count. */
static void consider_evidence(struct chooser *chooser, const struct offer *offer)
{
    const struct estimate estimate = estimate_call(offer, chooser->call, &chooser->neighbours);

    if (estimate.is_exact && chooser->measured_by == WARRANT_COUNT) {
        chooser->measured_by = offer->warrant;
        chooser->proven = NULL;
    }
    if (estimate.nearest && (estimate.is_exact || !chooser->timed))
        chooser->timed = estimate.nearest;
    if (estimate.outcome != ESTIMATE_WINS ||
        (!estimate.is_exact && chooser->measured_by != WARRANT_COUNT))
        return;
    if ((!chooser->proven || estimate.gain > chooser->estimate.gain) &&
        (estimate.is_exact ? !has_lost_elsewhere(chooser, offer)
                           : !is_contradicted(chooser, offer))) {
        chooser->proven = offer;
        chooser->estimate = estimate;
    }
}

/* Evidence holds for its rows together and nothing else, so it is never mixed with other rows. */
static bool is_outranked(const struct chooser *chooser, const struct offer *offer)
{
    return (chooser->words.count && chooser->words.offers[0]->warrant < offer->warrant) ||
           (chooser->proven && chooser->proven->warrant < offer->warrant) ||
           chooser->measured_by < offer->warrant;
}

static const struct offer *find_word(const struct plan_choice *words, const char *kernel)
{
    for (size_t i = 0; i < words->count; i++)
        if (strcmp(words->offers[i]->rows->kernel, kernel) == 0)
            return words->offers[i];
    return NULL;
}

/* The library's own Xgemm row can be wrong, at least in some routines. A threshold that would send
 * the call to that row is left out, so only calls that the library alone sends there reach it. */
static const struct offer *find_unsafe_threshold(const struct chooser *chooser)
{
    const struct offer *threshold = find_word(&chooser->words, KERNEL_THRESHOLD);
    const uint32_t *sizes = chooser->call->sizes;
    /* Routines without a k multiply by a square matrix of either size. */
    const double k = sizes[2] ?: MAX(sizes[0], sizes[1]);
    double least;

    if (!threshold || find_word(&chooser->words, KERNEL_XGEMM))
        return NULL;
    least = (double)threshold->rows->params.numbers[0];
    return k * sizes[0] * sizes[1] >= least * least * least ? threshold : NULL;
}

static const char *explain_word(const struct chooser *chooser, const struct offer *offer,
                                bool is_applied)
{
    if (is_applied)
        return offer->warrant == WARRANT_PIN ? "it is pinned" : "an administrator put it there";
    if (is_barred(chooser, offer))
        return "it has no evidence";
    if (shape_distance(offer, chooser->call) < 0)
        return "it is for other sizes";
    if (offer == find_unsafe_threshold(chooser))
        return "it would send the call to CLBlast's own Xgemm row, which may be wrong; set that "
               "too";
    return chooser->proven ? "a row with evidence outranks it" : "another row outranks it";
}

static void explain_evidence(const struct chooser *chooser, const struct offer *offer, char *text,
                             size_t size)
{
    const struct estimate estimate = estimate_call(offer, chooser->call, &(struct neighbours){ 0 });
    const size_t used = estimate_describe(&estimate, chooser->call, text, size);
    const char *but = "another row gains more";

    if (estimate.outcome != ESTIMATE_WINS || offer == chooser->proven)
        return;
    if (is_outranked(chooser, offer))
        but = "it is outranked";
    else if (!estimate.is_exact && chooser->measured_by != WARRANT_COUNT)
        but = "other rows were measured at this very call";
    else if (!estimate.is_exact && is_contradicted(chooser, offer))
        but = "it did not win nearby in races of a higher rank";
    else if (estimate.is_exact && has_lost_elsewhere(chooser, offer))
        but = "it lost there on another node";
    snprintf(text + used, size - used, ", but %s", but);
}

static void explain_all(const struct chooser *chooser, const struct plan_choice *choice,
                        plan_explain *explain, void *context)
{
    for (size_t i = 0; i < chooser->plan->count; i++) {
        const struct offer *offer = &chooser->plan->offers[i];
        bool is_applied = false;
        char text[2 * CALL_TEXT_BYTES];

        for (size_t j = 0; j < choice->count; j++)
            is_applied |= choice->offers[j] == offer;
        if (warrant_is_evidence(offer->warrant))
            explain_evidence(chooser, offer, text, sizeof(text));
        else
            snprintf(text, sizeof(text), "%s", explain_word(chooser, offer, is_applied));
        explain(context, offer, is_applied, text);
    }
}

void plan_choose(const struct plan *plan, const struct routine_call *call, bool measured_only,
                 struct plan_choice *choice, plan_explain *explain, void *context)
{
    struct chooser chooser = {
        .plan = plan, .call = call, .measured_only = measured_only, .measured_by = WARRANT_COUNT
    };
    const struct offer *unsafe;

    for (size_t i = 0; i < plan->count; i++)
        if (!warrant_is_evidence(plan->offers[i].warrant))
            consider_word(&chooser, &plan->offers[i]);
    if (chooser.words.count)
        weigh_words(&chooser);
    for (size_t i = 0; i < plan->count; i++)
        if (warrant_is_evidence(plan->offers[i].warrant) &&
            !is_outranked(&chooser, &plan->offers[i]))
            consider_evidence(&chooser, &plan->offers[i]);
    unsafe = find_unsafe_threshold(&chooser);
    *choice = (struct plan_choice){ .gain = unsafe ? 0 : chooser.words.gain };
    for (size_t i = 0; i < chooser.words.count; i++)
        if (chooser.words.offers[i] != unsafe)
            choice->offers[choice->count++] = chooser.words.offers[i];
    if (chooser.proven) {
        *choice = (struct plan_choice){ 1, { chooser.proven }, .gain = chooser.estimate.gain };
        chooser.timed = chooser.estimate.nearest;
    }
    choice->ms = chooser.timed ? measurement_scale_ms(chooser.timed, call) : 0;
    if (explain)
        explain_all(&chooser, choice, explain, context);
}

void plan_choice_rows(const struct plan_choice *choice, struct row_set *set)
{
    set->count = 0;
    for (size_t i = 0; i < choice->count; i++)
        for (size_t j = 0; j < choice->offers[i]->row_count; j++)
            set->rows[set->count++] = choice->offers[i]->rows[j];
}
