#include "kernels/run/warnings.h"

#include <stdlib.h>

#include "kernels/run/speed_limit.h"

void warnings_add(struct kernel_warnings *warnings, char *text, struct arena *arena)
{
    const size_t count = warnings->texts.count++;
    const char **items = arena_new(arena, count + 1, sizeof(*items));

    for (size_t i = 0; i < count; i++)
        items[i] = warnings->texts.items[i];
    items[count] = arena_string(arena, text);
    warnings->texts.items = items;
    free(text);
}

static const char *name_reference(const struct run_spec *spec)
{
    if (spec->is_plain_call || spec->reference_function)
        return "cpu";
    if (spec->reference_launch.count == 0)
        return "file";
    return spec->reference_is_variant ? "variant" : "kernel";
}

void warnings_note_check(struct kernel_warnings *warnings, const struct device_job *job,
                         struct vacuous_output vacuous, struct arena *arena)
{
    warnings->reference = name_reference(job->spec);
    if (job->spec->reference_is_variant)
        warnings_add(
            warnings,
            memory_printf("only agreement between variants was checked: the reference is the "
                          "kernel itself, so a bug that they share passes; give \"reference\" the "
                          "\"launch\" of a plain kernel"),
            arena);
    warnings->stand_in = job->description->stands_in_for && !job->installed;
    if (warnings->stand_in)
        warnings_add(
            warnings,
            memory_printf("paramd's stand-in ran, so this is no evidence about %s's own kernel, "
                          "which needs CUDA and %s's headers",
                          job->description->stands_in_for, job->description->stands_in_for),
            arena);
    if (vacuous.name)
        warnings_add(
            warnings,
            memory_printf("the reference's output %s %s at the timed shape, so a kernel that does "
                          "not compute it would pass there",
                          vacuous.name, vacuous.vacuity),
            arena);
}

void warnings_note_partial(struct kernel_warnings *warnings, struct arena *arena)
{
    warnings_add(warnings,
                 memory_printf("only some of the outputs were compared at a large shape, since "
                               "the reference could not compute them all there"),
                 arena);
}

void warnings_note_speed(struct kernel_warnings *warnings, const struct device_job *job,
                         const char *subject, double ms, struct arena *arena)
{
    const double least_ms = speed_limit_ms(job), work = device_job_work(job);

    if (ms <= 0 || ms >= least_ms)
        return;
    warnings->implausible = true;
    warnings_add(
        warnings,
        memory_printf("%s ran at %.0f %s, beyond the device's physical limit, which is under %.0f "
                      "at this shape: it skips work, or the description's \"%s\" is too large",
                      subject, work / ms, device_job_unit(job), work / least_ms,
                      job->spec->work_is_flops ? "flops" : "bytes"),
        arena);
}
