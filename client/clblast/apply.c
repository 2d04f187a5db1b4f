/* Rows for calls that cannot follow a plan: those that we do not see, and those that read a row
 * which the program has overridden.
 *
 * Such a row reaches every call of every routine that reads the kernel. So it is applied only if
 * the plans of all those calls offer the same row, whatever the sizes. */
#include "client/clblast/apply.h"

#include <errno.h>

#include "client/clblast/paramd-clblast.h"
#include "client/clblast/plans.h"
#include "client/clblast/settings.h"

enum {
    MAX_KERNELS = 32,
};

/* What the plans of one precision have said so far about one kernel. */
struct finding {
    const char *kernel;
    bool is_offered;   /* to some call */
    bool is_ruled_out; /* some call does not get `row` */
    map_key row;       /* or 0 before the first plan */
    struct routine_call example;
};

struct survey {
    struct exchange exchange;
    struct adapted_device *device;
    bool will_override;

    /* Set if only the kernels that share a routine with this one are wanted, in this precision. */
    const char *beside;
    enum precision precision;

    size_t count;
    struct finding findings[MAX_KERNELS];
};

static struct finding *finding_of(struct survey *survey, const char *kernel)
{
    size_t i = 0;

    while (i < survey->count && strcmp(survey->findings[i].kernel, kernel) != 0)
        i++;
    if (i == MAX_KERNELS)
        return NULL;
    if (i == survey->count)
        survey->findings[survey->count++] = (struct finding){ .kernel = kernel };
    return &survey->findings[i];
}

static bool is_allowed(const struct offer *offer)
{
    return settings()->mode == MODE_APPLY || offer->warrant == WARRANT_PIN ||
           warrant_is_evidence(offer->warrant);
}

/* The kernel's row of the highest rank, or NULL. */
static const struct kernel_row *find_row(const struct plan *plan, const char *kernel,
                                         bool for_all_sizes)
{
    for (const struct offer *offer = plan->offers; offer < plan->offers + plan->count; offer++) {
        if (!is_allowed(offer) || (for_all_sizes && !offer_is_unconditional(offer)))
            continue;
        for (size_t i = 0; i < offer->row_count; i++)
            if (strcmp(offer->rows[i].kernel, kernel) == 0)
                return &offer->rows[i];
    }
    return NULL;
}

static bool is_settled(struct survey *survey, const struct routine *routine)
{
    for (const char *const *kernel = routine->kernels; *kernel; kernel++) {
        const struct finding *finding = finding_of(survey, *kernel);

        if (finding && !(survey->will_override ? finding->is_ruled_out : finding->is_offered))
            return false;
    }
    return true;
}

static int survey_kind(struct survey *survey, const struct routine_call *call)
{
    struct plan plan;
    const int r = plans_fetch(&survey->exchange, survey->device, call, &plan);

    for (const char *const *kernel = call->kind.routine->kernels; *kernel; kernel++) {
        const struct kernel_row *row = find_row(&plan, *kernel, true);
        struct finding *finding = finding_of(survey, *kernel);

        if (!finding)
            continue;
        finding->is_offered |= find_row(&plan, *kernel, false) != NULL;
        if (row && !finding->row) {
            finding->row = values_key(&row->params);
            finding->example = *call;
        }
        finding->is_ruled_out |= !row || values_key(&row->params) != finding->row;
    }
    return r;
}

static int survey_routine(struct survey *survey, const struct routine *routine,
                          enum precision precision)
{
    struct routine_call call = { .kind = { .routine = routine, .precision = precision } };
    int r = 0;

    for (size_t i = 0; i < routine_size_count(routine); i++)
        call.sizes[i] = 1;
    for (size_t i = 0; r == 0 && !is_settled(survey, routine) && call_kind_enumerate(&call.kind, i);
         i++)
        r = survey_kind(survey, &call);
    return r;
}

/* Other rows for these can make a strided batch wrong; see GEMM_STRIDED_NEEDS. */
static bool needs_sight_of_calls(const char *kernel)
{
    return strcmp(kernel, KERNEL_XGEMM) == 0 || strcmp(kernel, KERNEL_THRESHOLD) == 0;
}

static bool may_override(const struct survey *survey, const char *kernel, enum precision precision)
{
    const routine_set readers = routines_reading(kernel);

    if (readers & survey->device->overridden[precision])
        return false;
    if (!survey->beside)
        return !needs_sight_of_calls(kernel);
    return readers & routines_reading(survey->beside) && strcmp(kernel, survey->beside) != 0;
}

/* A threshold needs an Xgemm row of ours beside it, for the reason that plan.c gives. */
static bool is_lone_threshold(struct survey *survey, const char *kernel, enum precision precision)
{
    const struct finding *xgemm = finding_of(survey, KERNEL_XGEMM);

    return strcmp(kernel, KERNEL_THRESHOLD) == 0 &&
           (!xgemm || xgemm->is_ruled_out || !may_override(survey, KERNEL_XGEMM, precision));
}

static bool add_to_mixed(struct mixed_rows *mixed, const struct survey *survey,
                         const struct kernel_row *row, int64_t policy)
{
    bool is_taken;

    selection.token = &mixed->token;
    is_taken = token_override(survey->device->id, survey->precision, row);
    selection.token = NULL;
    mixed->has_threshold |= strcmp(row->kernel, KERNEL_THRESHOLD) == 0;
    if (is_taken && !*mixed->token.text) {
        strcpy(mixed->token.text, "rows beside the program's own");
        mixed->policy = policy;
        mixed->has_rows = true;
    }
    return is_taken;
}

/* Returns 1 if it made the override, 0 if not, or an error. */
static int override(struct survey *survey, const struct finding *finding)
{
    const enum precision precision = finding->example.kind.precision;
    const struct kernel_row *row;
    struct plan plan;
    int r;

    if (finding->is_ruled_out || !may_override(survey, finding->kernel, precision) ||
        is_lone_threshold(survey, finding->kernel, precision))
        return 0;
    r = plans_fetch(&survey->exchange, survey->device, &finding->example, &plan);
    row = find_row(&plan, finding->kernel, true);
    if (!row || values_key(&row->params) != finding->row)
        return r;
    if (survey->beside)
        return add_to_mixed(&survey->device->mixed[precision], survey, row, plan.policy);
    return token_override(survey->device->id, precision, row);
}

/* Returns how many kernels have rows in force, or an error. */
static int apply_precision(struct survey *survey, enum precision precision)
{
    size_t routine_count;
    const struct routine *routines = routine_list(&routine_count);
    int r = 0, total = 0;

    survey->count = 0;
    for (size_t i = 0; r == 0 && i < routine_count; i++)
        r = survey_routine(survey, &routines[i], precision);
    for (size_t i = 0; r >= 0 && i < survey->count; i++) {
        const struct finding *finding = &survey->findings[i];

        r = survey->will_override ? override(survey, finding) : finding->is_offered;
        total += r;
    }
    return r < 0 ? r : total;
}

/* Needs the devices' lock, so that no other thread starts with only some of the rows in place. */
static int apply(struct survey *survey)
{
    const struct selection before = selection;
    int r = exchange_open(&survey->exchange, false), total = 0;

    selection = (struct selection){ .is_inside = true };
    for (enum precision each = PRECISION_HALF; r >= 0 && each <= PRECISION_COMPLEX_DOUBLE; each++) {
        if (survey->beside && each != survey->precision)
            continue;
        r = apply_precision(survey, each);
        total += r;
    }
    selection = before;
    exchange_close(&survey->exchange);
    return r < 0 ? r : total;
}

/* NULL if we are to change nothing unasked. */
static struct adapted_device *device_to_change(cl_device_id id)
{
    const struct clblast *clblast = clblast_found();

    if (settings()->mode < MODE_MEASURED_ONLY || !clblast || !clblast->is_supported)
        return NULL;
    return device_get(id);
}

void apply_after_bypass(cl_device_id id)
{
    struct adapted_device *device = device_to_change(id);

    if (!device || device->is_bypassed)
        return;
    devices_lock();
    if (!device->is_bypassed)
        apply(&(struct survey){ .device = device, .will_override = true });
    device->is_bypassed = true;
    devices_unlock();
}

struct token *apply_before_override(cl_device_id id, enum precision precision, const char *kernel)
{
    struct adapted_device *device = device_to_change(id);
    const routine_set readers = routines_reading(kernel);
    struct mixed_rows *mixed;

    if (!device)
        return NULL;
    mixed = &device->mixed[precision];
    devices_lock();
    if (device->takes_tokens && !device->is_bypassed && readers & ~device->overridden[precision])
        apply(&(struct survey){
            .device = device, .will_override = true, .beside = kernel, .precision = precision });
    device->overridden[precision] |= readers;
    /* The program's Xgemm row may be right only for the calls that CLBlast alone sends to it. */
    if (mixed->has_threshold && strcmp(kernel, KERNEL_XGEMM) == 0)
        mixed->has_rows = false;
    mixed->token.has_run = 0;
    devices_unlock();
    return device->takes_tokens ? &mixed->token : NULL;
}

static int apply_on_request(cl_device_id id)
{
    struct adapted_device *device;
    int r;

    if (settings()->mode < MODE_MEASURED_ONLY || !clblast_symbol("CLBlastOverrideParameters") ||
        !clblast_found())
        return 0;
    device = device_get(id);
    if (!device)
        return PARAMD_EDEVICE;
    devices_lock();
    exchange_regain_patience();
    plans_expire(device);
    r = apply(&(struct survey){ .device = device,
                                .will_override = !device->takes_tokens || device->is_bypassed });
    devices_unlock();
    return r;
}

int paramd_clblast_apply(cl_device_id device)
{
    const int callers_errno = errno;
    const int r = device ? apply_on_request(device) : PARAMD_EINVAL;

    errno = callers_errno;
    return r;
}
