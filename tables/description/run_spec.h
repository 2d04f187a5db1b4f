/* How to run and check a kernel: the "run" part of its description. See docs/kernels.md. */
#pragma once

#include "tables/description/description.h"

enum {
    RECIPE_MAX_BUFFERS = 16,
    RECIPE_MAX_STAGES = 8,
    RECIPE_MAX_ARGUMENTS = 32,
    RECIPE_DIMENSIONS = 3,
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

struct recipe_buffer {
    const char *name;
    enum precision type; /* PRECISION_ANY stands for the job's, here and in scalars */
    enum direction direction;
    const struct expr *size;  /* in elements */
    const struct expr *below; /* bounds random integers, or NULL */
    bool rising;
};

struct recipe_scalar {
    const char *name;
    enum precision type;
    const struct expr *expr; /* NULL for the constant below */
    double real, imaginary;
};

struct recipe_argument {
    int buffer; /* its place in the recipe, or -1 for the scalar */
    struct recipe_scalar scalar;
};

struct recipe_stage {
    const char *entry;
    struct recipe_argument *arguments;
    size_t argument_count;
    const struct expr *grid[RECIPE_DIMENSIONS], *block[RECIPE_DIMENSIONS]; /* NULL means 1 */
};

struct recipe_launch {
    struct recipe_stage *stages;
    size_t count;
};

/* Names, each with an expression. */
struct formulas {
    struct formula {
        const char *name;
        const struct expr *expr;
    } * items;
    size_t count;
};

struct recipe {
    struct recipe_buffer buffers[RECIPE_MAX_BUFFERS];
    struct recipe_scalar *scalars;
    size_t buffer_count, scalar_count;

    /* The description's own source, if the launch has stages. */
    struct recipe_launch launch;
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

    /* A function in the worker; or else a launch, built with trusted parameters if any. */
    const char *reference_function;
    struct recipe_launch reference_launch;
    struct values trusted;
    double tolerance; /* 0 for the element type's own */

    struct formulas *tests, multiples;
    size_t test_count;
    struct values cpu_shape;
    const struct expr *work;
    bool work_is_flops;

    const struct expr **search_rules;
    size_t search_rule_count;
    bool cuda_only[VALUES_MAX]; /* by the parameter's place */
};

/* Reads `run` into the description's arena. */
int recipe_parse(const struct recipe **out, struct description *description, json_t *run,
                 struct fault *fault);

/* The shape that a job runs at: the description's, or its smaller one for a CPU, with the axes
 * that are `given` in their place. */
void recipe_shape(const struct description *description, bool on_cpu, const struct values *given,
                  struct values *shape);

/* The place of the buffer with this name, or -1. */
int recipe_find_buffer(const struct recipe *recipe, const char *name);
const struct recipe_scalar *recipe_find_scalar(const struct recipe *recipe, const char *name);

/* The two halves of recipe_parse that deal with what a kernel is passed, in recipe_launch.c. */
int recipe_parse_operands(struct recipe *recipe, struct description *description, json_t *run,
                          struct fault *fault);
int recipe_parse_launch(struct recipe_launch *launch, const struct recipe *recipe,
                        struct description *description, json_t *value, struct fault *fault);
