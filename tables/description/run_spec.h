/* A description's "run": how to run and check the kernel. See docs/reference/descriptions.md. */
#pragma once

#include "tables/base/document.h"
#include "tables/calls/row_set.h"
#include "tables/description/description.h"
#include "tables/description/npy.h"

enum {
    RUN_SPEC_MAX_BUFFERS = 16,
    RUN_SPEC_MAX_STAGES = 8,
    RUN_SPEC_MAX_ARGUMENTS = 32,
    RUN_SPEC_DIMENSIONS = 3,
};

enum backend_kind {
    BACKEND_OPENCL,
    BACKEND_CUDA,
    BACKEND_COUNT,
};

extern const char *const backend_names[BACKEND_COUNT];

enum direction {
    DIRECTION_IN,
    DIRECTION_OUT,
    DIRECTION_INOUT,
    DIRECTION_SCRATCH,
};

struct run_spec_buffer {
    const char *name;
    enum precision type; /* PRECISION_ANY stands for the job's, here and in scalars */
    enum direction direction;
    const struct expr *size;  /* in elements */
    const struct expr *below; /* bounds random integers, or NULL */
    bool rising, has_range, has_fill;
    double low, high;
    double fill, step;                 /* element i is fill + i * step */
    const struct npy *file, *expected; /* or NULL */
    const char *symbol;                /* the CUDA variable that gets a copy, or NULL */
};

struct run_spec_scalar {
    const char *name;
    enum precision type;
    const struct expr *expr; /* NULL for the constant below */
    const struct axis *axis; /* set if `expr` is a parameter with labels */
    double real, imaginary;
};

struct run_spec_argument {
    int buffer; /* its place in the run spec, or -1 for the scalar */
    struct run_spec_scalar scalar;
    bool is_local; /* the scalar is then the bytes of OpenCL's __local memory to pass */
};

/* Names, each with an expression. */
struct formulas {
    struct formula {
        const char *name;
        const struct expr *expr;
        const struct axis *axis; /* set if `expr` is a parameter with labels */
    } * items;
    size_t count;
};

struct run_spec_stage {
    const struct kernel_source *source;
    struct formulas defines; /* on top of the run spec's */
    const char *entry;
    const struct expr *shared; /* the bytes of CUDA's dynamic shared memory, or NULL */
    struct run_spec_argument *arguments;
    size_t argument_count;
    const struct expr *grid[RUN_SPEC_DIMENSIONS], *block[RUN_SPEC_DIMENSIONS]; /* NULL means 1 */
};

struct run_spec_launch {
    struct run_spec_stage *stages;
    size_t count;
};

struct run_spec {
    struct run_spec_buffer buffers[RUN_SPEC_MAX_BUFFERS];
    struct run_spec_scalar *scalars;
    size_t buffer_count, scalar_count;

    /* The kernel's source, if the launch has stages. The setup makes inputs, and is not timed. */
    const struct kernel_source *source;
    struct run_spec_launch launch, setup;
    struct formulas defines;
    enum backend_kind backends[BACKEND_COUNT]; /* best first */
    size_t backend_count;
    const char *options[BACKEND_COUNT];
    bool compiled_for_shape;

    /* The library's routine that reaches the kernel, or NULL, and the rows of other kernels that
     * make it do so. */
    const char *routine;
    json_t *other_rows;
    bool several_kernels; /* the routine launches more than one */
    bool is_plain_call; /* no buffers, tests or reference: the library's call runner has its own */

    /* A function in the worker; or else a launch, built with trusted parameters if any; or neither,
     * if every output has an expected file. */
    const char *reference_function;
    struct run_spec_launch reference_launch;
    struct values trusted;
    bool keeps[VALUES_MAX];    /* by place: a parameter that the reference takes from the variant */
    bool reference_is_variant; /* it launches only what the variants do */
    double tolerance;          /* 0 for the element type's own */

    struct formulas *tests, multiples;
    size_t test_count;
    struct values cpu_shape;
    const struct expr *work; /* or NULL */
    bool work_is_flops;
    bool work_varies; /* with the parameters */

    const struct expr **search_rules;
    size_t search_rule_count;
    bool cuda_only[VALUES_MAX]; /* by the parameter's place */
};

/* Reads `run` into the description's arena. `source` may be NULL. */
int run_spec_parse(const struct run_spec **out, struct description *description,
                   const struct kernel_source *source, json_t *run, struct fault *fault);

/* Whether a search at one shape can run the kernel. The spec may be NULL. */
bool run_spec_is_tunable(const struct run_spec *spec);

/* The shape that a job runs at: the description's, or its smaller one for a CPU, with the axes
 * that are `given` in their place. */
void run_spec_shape(const struct description *description, bool on_cpu, const struct values *given,
                    struct values *shape);

/* Whether a variant, given as its variables, is one that a search may propose. */
bool run_spec_keeps_search_rules(const struct run_spec *spec, const int64_t *variables);

static inline bool run_spec_buffer_is_input(const struct run_spec_buffer *buffer)
{
    return buffer->direction == DIRECTION_IN || buffer->direction == DIRECTION_INOUT;
}

static inline bool run_spec_buffer_is_output(const struct run_spec_buffer *buffer)
{
    return buffer->direction == DIRECTION_OUT || buffer->direction == DIRECTION_INOUT;
}

bool run_spec_has_inputs(const struct run_spec *spec);

/* Whether the launch passes the buffer at this place to a kernel. */
bool run_spec_launch_takes(const struct run_spec_launch *launch, size_t buffer);

/* The place of the buffer with this name, or -1. */
int run_spec_find_buffer(const struct run_spec *spec, const char *name);
const struct run_spec_scalar *run_spec_find_scalar(const struct run_spec *spec, const char *name);

/* The parts of run_spec_parse, in run_spec_operands.c, run_spec_launch.c and run_spec_reference.c.
 */
int run_spec_parse_operands(struct run_spec *spec, struct description *description, json_t *run,
                            struct fault *fault);
int run_spec_parse_formulas(struct formulas *formulas, struct description *description, json_t *map,
                            struct fault *fault);
int run_spec_parse_launch(struct run_spec_launch *launch, const struct run_spec *spec,
                          struct description *description, const struct kernel_source *source,
                          json_t *value, struct fault *fault);
int run_spec_parse_reference(struct run_spec *spec, struct description *description, json_t *run,
                             struct fault *fault);

/* Adds the rows that make the routine run this kernel at every size, except for kernels that `rows`
 * has already. */
int run_spec_add_other_rows(const struct run_spec *spec, const struct routine *routine,
                            struct row_set *rows, struct fault *fault);

/* What "run" and its parts may hold. */
extern const struct field run_spec_fields[], run_spec_buffer_fields[], run_spec_scalar_fields[],
    run_spec_stage_fields[], run_spec_reference_fields[];
