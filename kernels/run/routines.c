#include "kernels/run/routines.h"

#include "kernels/run/library.h"

static bool would_be_applied(const struct variant *variant, const struct routine *routine)
{
    const struct device_job *job = variant->job;
    const struct call_runner *calls = job->library->calls;
    const struct conditions conditions = { job->precision, NULL, job->limits, job->version };
    struct fault ignored;
    struct values params;

    variant_params(variant, &params);
    return routine_reads(routine, job->description->kernel) && calls->can_run(routine) &&
           calls->has(routine, job->precision) &&
           constraints_check_routine(job->description, &params, &conditions, routine, NULL,
                                     &ignored) == 0;
}

static size_t choose_one_of_each_group(const struct variant *variant, const struct routine **chosen)
{
    const struct call_runner *calls = variant->job->library->calls;
    size_t total, count = 0;
    const struct routine *all = routine_list(&total);

    for (size_t i = 0; i < total && count < DEVICE_JOB_MAX_ROUTINES; i++) {
        bool is_covered = false;

        for (size_t j = 0; j < count; j++)
            is_covered |= calls->share_host_code(chosen[j], &all[i]);
        if (!is_covered && would_be_applied(variant, &all[i]))
            chosen[count++] = &all[i];
    }
    return count;
}

size_t routines_choose(const struct variant *variant,
                       const struct routine *chosen[DEVICE_JOB_MAX_ROUTINES])
{
    const struct device_job *job = variant->job;
    size_t count = 0;

    if (!job->library)
        return 0;
    if (job->routine_count == 0)
        return choose_one_of_each_group(variant, chosen);
    for (size_t i = 0; i < job->routine_count; i++)
        if (would_be_applied(variant, job->routines[i]))
            chosen[count++] = job->routines[i];
    return count;
}

int routines_check(const struct variant *variant, const struct routine *routine,
                   struct accuracy *accuracy, struct failure *failure)
{
    const struct device_job *job = variant->job;
    struct row_set rows;

    if (variant_rows(variant, routine, &rows, &failure->fault) < 0)
        return -1;
    return job->library->calls->check_routine(routine, job->precision, &rows, accuracy, failure);
}

/* A description says "dot" and "ger" for their complex forms too, whose names end in u. */
int routines_find_timed(const struct device_job *job, const struct routine **out,
                        struct failure *failure)
{
    const struct call_runner *calls = job->library->calls;
    AUTO_FREE char *unconjugated = memory_printf("%su", job->spec->routine);
    const struct routine *routine = routine_find(job->spec->routine);

    if (routine && !calls->has(routine, job->precision))
        routine = routine_find(unconjugated) ?: routine;
    if (!routine || !calls->can_run(routine))
        return failure_set(failure, VERDICT_UNSUPPORTED, "the worker cannot run %s's %s",
                           job->library->title, job->spec->routine);
    *out = routine;
    return 0;
}

static int prepare_call(const struct variant *variant, struct routine_call *call,
                        struct row_set *rows, struct failure *failure)
{
    const struct device_job *job = variant->job;
    const double memory_bytes = (double)job->order->device.facts.memory_bytes;
    const struct routine *routine;
    double bytes;

    if (routines_find_timed(job, &routine, failure) < 0 ||
        variant_call(variant, routine, call, &failure->fault) < 0)
        return -1;
    bytes = job->library->calls->bytes(call);
    if (bytes > memory_bytes)
        return fault_set(&failure->fault, FAULT_BUSY,
                         "the call needs %.0f MiB; the device has %.0f MiB", bytes / 0x1p20,
                         memory_bytes / 0x1p20);
    return variant_rows(variant, routine, rows, &failure->fault);
}

int routines_check_call(const struct variant *variant, struct accuracy *accuracy,
                        struct failure *failure)
{
    struct routine_call call;
    struct row_set rows;

    if (prepare_call(variant, &call, &rows, failure) < 0)
        return -1;
    return variant->job->library->calls->check(&call, &rows, accuracy, failure);
}

int routines_time_call(const struct variant *variant, double *ms, struct failure *failure)
{
    struct routine_call call;
    struct row_set rows;

    if (prepare_call(variant, &call, &rows, failure) < 0)
        return -1;
    return variant->job->library->calls->time(&call, &rows, 1, ms, failure);
}
