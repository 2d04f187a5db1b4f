/* Preloaded, it gives the real OpenCL driver speeds and faults that a test knows beforehand.
 *
 * FAKE_PACE is a JSON list of rules, and the first that matches a launch applies. A rule may match
 * by the start of the "kernel" name, the "group" size, and the threads in all, "from" and "below".
 * It makes the launch take "ms" longer, or it has a "fault": "skip", "crash", "memory", or
 * "gap", which leaves out the work-group a third of the way through a launch in one dimension.
 * A rule with "once" creates the file of that name, and applies only if there was none. */
#include <CL/cl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <jansson.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static size_t number(const json_t *rule, const char *name, size_t fallback)
{
    const json_t *value = json_object_get(rule, name);

    return value ? (size_t)json_integer_value(value) : fallback;
}

static const char *text(const json_t *rule, const char *name)
{
    return json_string_value(json_object_get(rule, name)) ?: "";
}

static bool is_used_up(const json_t *rule)
{
    return *text(rule, "once") && close(open(text(rule, "once"), O_CREAT | O_EXCL, 0600)) < 0;
}

static const json_t *find_rule(const char *kernel, size_t group, size_t threads)
{
    static json_t *rules;
    json_t *rule;
    size_t i;

    if (!rules)
        rules = json_loads(getenv("FAKE_PACE") ?: "[]", 0, NULL);
    json_array_foreach(rules, i, rule)
        if (strncmp(kernel, text(rule, "kernel"), strlen(text(rule, "kernel"))) == 0 &&
            number(rule, "group", group) == group && threads >= number(rule, "from", 0) &&
            threads < number(rule, "below", SIZE_MAX) && !is_used_up(rule))
            return rule;
    return NULL;
}

__attribute__((visibility("default"))) cl_int
clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                       const size_t *global_work_offset, const size_t *global_work_size,
                       const size_t *local_work_size, cl_uint num_events_in_wait_list,
                       const cl_event *event_wait_list, cl_event *event)
{
    size_t group = 1, threads = 1;
    const json_t *rule;
    char name[64] = "";

    NEXT(clGetKernelInfo)(kernel, CL_KERNEL_FUNCTION_NAME, sizeof(name), name, NULL);
    for (size_t i = 0; i < work_dim; i++) {
        group *= local_work_size ? local_work_size[i] : 1;
        threads *= global_work_size[i];
    }
    rule = find_rule(name, group, threads);
    if (strcmp(text(rule, "fault"), "crash") == 0) {
        signal(SIGILL, SIG_DFL); /* LLVM's handler would return */
        raise(SIGILL);
    }
    if (strcmp(text(rule, "fault"), "memory") == 0)
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (strcmp(text(rule, "fault"), "skip") == 0)
        return NEXT(clEnqueueMarkerWithWaitList)(command_queue, num_events_in_wait_list,
                                                 event_wait_list, event);
    if (strcmp(text(rule, "fault"), "gap") == 0) {
        const size_t before = threads / group / 3 * group, next = before + group;
        const size_t after = threads - next;

        return NEXT(clEnqueueNDRangeKernel)(command_queue, kernel, 1, NULL, &before, &group,
                                            num_events_in_wait_list, event_wait_list, NULL)
                   ?: NEXT(clEnqueueNDRangeKernel)(command_queue, kernel, 1, &next, &after, &group,
                                                   0, NULL, event);
    }
    if (number(rule, "ms", 0) > 0)
        usleep((useconds_t)(1000 * number(rule, "ms", 0)));
    return NEXT(clEnqueueNDRangeKernel)(command_queue, kernel, work_dim, global_work_offset,
                                        global_work_size, local_work_size, num_events_in_wait_list,
                                        event_wait_list, event);
}
