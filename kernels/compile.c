#include "kernels/compile.h"

#include "kernels/base/event.h"
#include "kernels/run/programs.h"
#include "kernels/trial/controls.h"
#include "tables/description/valid_variants.h"

static int open_backend(struct device_job *job, struct failure *failure)
{
    for (size_t i = 0; i < job->spec->backend_count; i++) {
        job->backend = job->spec->backends[i];
        *failure = (struct failure){ 0 };
        if (backend_of(job->backend)->open(NULL, failure) == 0)
            return 0;
    }
    return -1;
}

/* As a job would choose. */
static int choose_kernel(struct device_job *job, struct failure *failure)
{
    job->installed = job->description->installed;
    job->spec = job->installed ? job->installed->run : NULL;
    if (job->spec && open_backend(job, failure) == 0)
        return 0;
    job->installed = NULL;
    job->spec = job->description->run;
    return open_backend(job, failure);
}

static int build(const struct device_job *job, const struct values *params, struct failure *failure)
{
    const struct backend *backend = backend_of(job->backend);
    struct variant variant, trusted;

    if (variant_bind(&variant, job, params, LIBRARY_NEWEST, &failure->fault) < 0 ||
        variant_trusted(&trusted, &variant, &failure->fault) < 0 ||
        programs_build_all(backend, &variant, &job->spec->launch, failure) < 0)
        return -1;
    if (programs_build_all(backend, &trusted, &job->spec->setup, failure) < 0)
        return failure_wrap(failure, "setup");
    if (programs_build_all(backend, &trusted, &job->spec->reference_launch, failure) < 0)
        return failure_wrap(failure, "reference");
    return 0;
}

/* A space may hold variants that do not build, so one that does is enough. The failure is the
 * first one's. */
static int build_any(const struct device_job *job, struct failure *failure)
{
    struct controls controls = { .job = job };
    struct values first;

    if (valid_variants_choose(job->description, &first))
        controls_offer(&controls, &first);
    controls_complete(&controls);
    if (controls.count == 0)
        return fault_set(&failure->fault, FAULT_NO_MATCH, "no valid variant was found");
    for (size_t i = 0; i < controls.count; i++) {
        struct failure later = { 0 };
        const int r = build(job, &controls.items[i], i == 0 ? failure : &later);

        json_decref(later.log);
        if (r == 0)
            return 0;
    }
    return -1;
}

void compile(json_t *order)
{
    struct compile_result result = { 0 };
    struct loaded_description loaded;
    struct failure failure = { 0 };
    struct device_job job = { 0 };
    struct arena arena = { 0 };

    if (loaded_description_decode(&loaded, order, &arena, &failure.fault) < 0 ||
        loaded_description_parse(&job.description, &loaded, &failure.fault) < 0 ||
        !job.description->run) {
        event_send_fault(&failure.fault);
        return;
    }
    job.precision = job.description->default_precision;
    job.shape = job.description->shape;
    if (choose_kernel(&job, &failure) < 0) {
        result.detail = failure.fault.message;
    } else if (build_any(&job, &failure) == 0) {
        result.backend = backend_names[job.backend];
    } else {
        result.backend = failure.verdict == VERDICT_ERROR ? NULL : backend_names[job.backend];
        result.detail = failure.fault.message;
        result.log = json_string_value(failure.log);
    }
    event_send(WORKER_EVENT_RESULT, compile_result_encode(&result));
    json_decref(failure.log);
    device_job_free(&job);
    arena_free(&arena);
}
