#include "client/clblast/interception.h"

#include <errno.h>

#include "client/clblast/reporter.h"
#include "client/clblast/settings.h"
#include "client/clblast/summary.h"

/* CLBlast has CBLAS's values. */
enum {
    ROW_MAJOR = 101,
    COLUMN_MAJOR = 102,
};

/* Returns 0 for a value that is no flag. */
static char flag_letter(size_t value)
{
    static const char letters[] = {
        [111] = 'N', [112] = 'T', [113] = 'C', /* transpose */
        [121] = 'U', [122] = 'L',              /* triangle */
        [131] = 'N', [132] = 'U',              /* diagonal */
        [141] = 'L', [142] = 'R',              /* side */
    };

    if (value >= sizeof(letters))
        return 0;
    return letters[value];
}

static bool read_kind(struct call_kind *kind, const size_t **key)
{
    const struct routine *routine = kind->routine;

    if (routine->has_layout) {
        const size_t layout = *(*key)++;

        if (layout != ROW_MAJOR && layout != COLUMN_MAJOR)
            return false;
        kind->is_row_major = layout == ROW_MAJOR;
    }
    for (size_t i = 0; i < ROUTINE_MAX_FLAGS && routine->flags[i]; i++) {
        const char letter = flag_letter(*(*key)++);

        if (!letter || !strchr(routine->flags[i], letter))
            return false;
        kind->flags[i] = letter;
        if (letter == 'C' && kind->precision < PRECISION_COMPLEX_SINGLE)
            kind->flags[i] = 'T';
    }
    return true;
}

/* False if the arguments are not those of a valid call. */
static bool read_call(struct routine_call *call, const struct entry_point *entry, const size_t *key)
{
    *call = (struct routine_call){ .kind = { entry->routine, entry->precision, false, "" } };
    if (!read_kind(&call->kind, &key))
        return false;
    for (size_t i = 0; call->kind.routine->powers[i]; i++) {
        if (key[i] > CALL_MAX_SIZE)
            return false;
        call->sizes[i] = (uint32_t)key[i];
    }
    return call->sizes[0] > 0;
}

/* The driver is asked every time, because a queue's address may be reused for another device. */
static struct tally *find_tally(const struct entry_point *entry, cl_command_queue queue,
                                const size_t *key)
{
    const struct clblast *clblast = clblast_found();
    struct adapted_device *device;
    struct routine_call call;
    cl_device_id id;

    if (!clblast || !read_call(&call, entry, key) ||
        clblast->queue_info(queue, CL_QUEUE_DEVICE, sizeof(id), &id, NULL) != CL_SUCCESS)
        return NULL;
    device = device_get(id);
    return device ? tally_get(device, &call) : NULL;
}

/* NULL for the real platform id. */
static struct token *token_of(const struct tally *tally, routine_set routine)
{
    struct adapted_device *device = tally->device;
    struct mixed_rows *mixed = &device->mixed[tally->call.kind.precision];
    struct token *token = tally->decision.token;

    if (device->overridden[tally->call.kind.precision] & routine)
        token = mixed->has_rows ? &mixed->token : NULL;
    return token && !token->is_refused && !device->is_bypassed ? token : NULL;
}

/* A routine's first call with a token fills CLBlast's caches. Two threads that did so at once would
 * both compile it, and some builds of CLBlast would fail the second. */
static void select_rows(struct interception *interception)
{
    const struct tally *tally = interception->tally;
    const routine_set routine = routine_bit(tally->call.kind.routine);
    struct token *token = token_of(tally, routine);

    if (token && !(token->has_run & routine)) {
        pthread_mutex_lock(&tally->device->first_use);
        interception->is_first_use = true;
        token = token_of(tally, routine);
    }
    selection.token = interception->token = token;
}

static void *find_real(struct entry_point *entry)
{
    void *real = entry->real;

    if (!real) {
        entry->routine = entry->routine_name ? routine_find(entry->routine_name) : NULL;
        entry->real = real = clblast_symbol(entry->symbol);
    }
    return real;
}

void *interception_begin(struct interception *interception, struct entry_point *entry,
                         const cl_command_queue *queue, const size_t *key)
{
    const int callers_errno = errno;
    void *real = find_real(entry);

    *interception = (struct interception){ .is_outermost = !selection.is_inside };
    if (real && interception->is_outermost) {
        selection = (struct selection){ .is_inside = true };
        if (queue && *queue && settings()->mode != MODE_OFF)
            interception->tally = find_tally(entry, *queue, key);
        if (interception->tally)
            select_rows(interception);
    }
    errno = callers_errno;
    return real;
}

static void say(const struct interception *interception, const char *what)
{
    char text[CALL_TEXT_BYTES];

    settings_log("%s: %s %s", routine_call_format(&interception->tally->call, text), what,
                 interception->token->text);
}

static void refuse_token(const struct interception *interception)
{
    if (!atomic_exchange(&interception->token->is_refused, true))
        say(interception, "stopped using");
}

/* Why the call could not get a winner even if there were one, or NULL. */
static const char *find_obstacle(const struct tally *tally)
{
    const struct call_kind *kind = &tally->call.kind;

    if (tally->device->is_bypassed)
        return "the program also calls CLBlast without passing through the adapter";
    if (tally->device->overridden[kind->precision] & routine_bit(kind->routine))
        return "the program overrides parameters itself";
    return tally->device->takes_tokens ? NULL : tally->decision.reason;
}

static const char *reason_for_own_rows(const struct interception *interception)
{
    const struct tally *tally = interception->tally;
    const char *obstacle = find_obstacle(tally);

    if (obstacle)
        return obstacle;
    if (!tally->decision.token)
        return tally->decision.reason;
    if (interception->failure || tally->decision.token->is_refused)
        return "CLBlast failed with the row";
    return "rows are not safe for a batch whose matrices do not lie end to end";
}

static void count(const struct interception *interception)
{
    struct tally *tally = interception->tally;
    struct token *token = selection.was_asked ? selection.token : NULL;
    const bool is_served = token && token == tally->decision.token;

    if (token && interception->is_first_use &&
        atomic_fetch_or(&token->has_run, routine_bit(tally->call.kind.routine)) == 0)
        say(interception, "applied");
    if (is_served)
        tally->with_token++;
    else
        tally->with_own_rows++;
    if (settings()->is_tuning && !find_obstacle(tally))
        summary_count_to_tune(tally);
    else if (*settings()->summary)
        summary_count(tally, is_served ? NULL : reason_for_own_rows(interception));
    reporter_notify();
}

/* Most routines write their result in their last kernel, so a call that failed changed nothing.
 * These update it in several steps, and can be repeated only if they failed before the first. */
static bool has_changed_nothing(const struct routine *routine, int status)
{
    if (strcmp(routine->name, "trsm") != 0 && strcmp(routine->name, "syr2k") != 0 &&
        strcmp(routine->name, "her2k") != 0)
        return true;
    return status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_BINARY;
}

static bool recover(struct interception *interception, int status)
{
    const bool is_bad_argument =
        status >= STATUS_NOT_IMPLEMENTED && status <= STATUS_LAST_BAD_ARGUMENT;

    if (!selection.token || is_bad_argument)
        return false;
    if (!has_changed_nothing(interception->tally->call.kind.routine, status)) {
        refuse_token(interception);
        return false;
    }
    interception->failure = status;
    return interception_drop_rows(interception);
}

bool interception_must_repeat(struct interception *interception, int status)
{
    const int librarys_errno = errno;
    bool must_repeat = false;

    if (!interception->tally)
        return false;
    if (status != STATUS_SUCCESS) {
        must_repeat = recover(interception, status);
    } else {
        /* Our rows are to blame only if the library's own succeed where they failed. A buffer that
         * the program sized for another call says nothing about them. */
        if (interception->failure && interception->failure != STATUS_TEMPORARY_TOO_SMALL)
            refuse_token(interception);
        count(interception);
    }
    errno = librarys_errno;
    return must_repeat;
}

bool interception_drop_rows(struct interception *interception)
{
    if (!interception->tally || !selection.token)
        return false;
    selection.token = NULL;
    return true;
}

void interception_end(struct interception *interception)
{
    if (interception->is_first_use)
        pthread_mutex_unlock(&interception->tally->device->first_use);
    if (interception->is_outermost)
        selection = (struct selection){ 0 };
}
