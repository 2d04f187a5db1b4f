#include "kernels/run/variant.h"

#include <inttypes.h>
#include <string.h>

static int bind_at(struct variant *variant, const struct device_job *job,
                   const struct values *params, const struct values *shape,
                   const char *library_version, struct fault *fault)
{
    const struct conditions conditions = { job->precision, shape, job->limits, library_version };

    variant->job = job;
    variant->set_by_test = 0;
    if (constraints_check(job->description, params, &conditions, fault) < 0)
        return -1;
    return constraints_bind(job->description, params, &conditions, variant->variables, fault);
}

int variant_bind(struct variant *variant, const struct device_job *job, const struct values *params,
                 const char *library_version, struct fault *fault)
{
    return bind_at(variant, job, params, &job->shape, library_version, fault);
}

static int place_of(const struct variant *variant, const char *name)
{
    const struct description *description = variant->job->description;

    return values_find(description->variables, description->variable_count, name);
}

int variant_trusted(struct variant *variant, const struct variant *from, struct fault *fault)
{
    const struct device_job *job = from->job;
    struct values shape, params = job->spec->trusted;

    *variant = *from;
    variant_shape(from, &shape);
    for (size_t i = 0; params.count > 0 && i < job->description->param_count; i++)
        if (job->spec->keeps[i])
            values_set(&params, job->description->variables[i], from->variables[i]);
    if (params.count > 0 &&
        constraints_bind(job->description, &params,
                         &(struct conditions){ .precision = job->precision, .shape = &shape },
                         variant->variables, fault) < 0)
        return -1;
    for (size_t i = 0; i < job->description->variable_count; i++)
        if (from->set_by_test >> i & 1)
            variant->variables[i] = from->variables[i];
    return 0;
}

bool variant_has_same_result(const struct variant *a, const struct variant *b)
{
    for (size_t i = 0; i < a->job->description->param_count; i++)
        if (a->job->spec->keeps[i] && a->variables[i] != b->variables[i])
            return false;
    return true;
}

double variant_relative_work(const struct variant *variant)
{
    const struct device_job *job = variant->job;
    int64_t work;

    if (!job->spec->work_varies || !expr_evaluate(job->spec->work, variant->variables, &work) ||
        work < 1)
        return 1;
    return (double)work / job->work;
}

static int64_t common_multiple(int64_t a, int64_t b)
{
    int64_t divisor = a;

    for (int64_t rest = b, next; rest; divisor = rest, rest = next)
        next = divisor % rest;
    return a / divisor * b;
}

static int round_shape(const struct variant *variant, struct values *shape, struct fault *fault)
{
    const struct formulas *multiples = &variant->job->spec->multiples;
    struct variant trusted;

    if (variant_trusted(&trusted, variant, fault) < 0)
        return -1;
    for (size_t i = 0; i < multiples->count; i++) {
        const struct expr *multiple = multiples->items[i].expr;
        const int64_t size = values_get(shape, multiples->items[i].name, 1);
        int64_t unit, trusted_unit;

        if (variant_evaluate(variant, multiple, 1, INT32_MAX, &unit, fault) < 0 ||
            variant_evaluate(&trusted, multiple, 1, INT32_MAX, &trusted_unit, fault) < 0)
            return -1;
        unit = common_multiple(unit, trusted_unit);
        values_set(shape, multiples->items[i].name, size + (unit - size % unit) % unit);
    }
    return 0;
}

int variant_reshape(struct variant *variant, const struct variant *from,
                    const struct formulas *test, struct fault *fault)
{
    struct values params, shape, lets = { 0 };

    variant_params(from, &params);
    variant_shape(from, &shape);
    for (size_t i = 0; test && i < test->count; i++) {
        const struct formula *size = &test->items[i];
        const bool is_axis = values_find(shape.names, shape.count, size->name) >= 0;
        int64_t value;

        if (variant_evaluate(from, size->expr, is_axis, INT64_MAX, &value, fault) < 0)
            return -1;
        values_set(is_axis ? &shape : &lets, size->name, value);
    }
    if (round_shape(from, &shape, fault) < 0 ||
        bind_at(variant, from->job, &params, &shape, LIBRARY_NEWEST, fault) < 0)
        return -1;
    for (size_t i = 0; i < lets.count; i++) {
        const int at = place_of(variant, lets.names[i]);

        variant->variables[at] = lets.numbers[i];
        variant->set_by_test |= UINT64_C(1) << at;
    }
    return 0;
}

bool variant_fits(const struct variant *variant)
{
    const struct formulas *multiples = &variant->job->spec->multiples;
    int64_t unit;

    for (size_t i = 0; i < multiples->count; i++)
        if (!expr_evaluate(multiples->items[i].expr, variant->variables, &unit) || unit < 1 ||
            variant_get(variant, multiples->items[i].name) % unit != 0)
            return false;
    return true;
}

static void copy_variables(const struct variant *variant, size_t first, size_t count,
                           struct values *values)
{
    values->count = count;
    for (size_t i = 0; i < count; i++) {
        values->names[i] = variant->job->description->variables[first + i];
        values->numbers[i] = variant->variables[first + i];
    }
}

void variant_params(const struct variant *variant, struct values *params)
{
    copy_variables(variant, 0, variant->job->description->param_count, params);
}

int variant_rows(const struct variant *variant, const struct routine *routine, struct row_set *rows,
                 struct fault *fault)
{
    const struct device_job *job = variant->job;

    rows->count = 1;
    rows->rows[0].kernel = job->description->kernel;
    variant_params(variant, &rows->rows[0].params);
    if (run_spec_add_other_rows(job->spec, routine, rows, fault) < 0)
        return -1;
    for (const char *const *kernel = routine->kernels; *kernel; kernel++) {
        const struct values *companion = row_set_find(&job->with, *kernel);

        if (companion && !row_set_find(rows, *kernel) && rows->count < ROUTINE_MAX_KERNELS)
            rows->rows[rows->count++] = (struct kernel_row){ *kernel, *companion };
    }
    return 0;
}

int variant_call(const struct variant *variant, const struct routine *routine,
                 struct routine_call *call, struct fault *fault)
{
    const char *transpose = "transpose_a";

    *call = (struct routine_call){ .kind = { .routine = routine,
                                             .precision = variant->job->precision } };
    for (size_t i = 0; i < routine_size_count(routine); i++) {
        const int64_t size = variant_get(variant, routine->sizes[i]);

        if (size < 1 || size > CALL_MAX_SIZE)
            return fault_set(fault, FAULT_BAD_REQUEST, "%s needs a size %s from 1 to %d",
                             routine->name, routine->sizes[i], CALL_MAX_SIZE);
        call->sizes[i] = (uint32_t)size;
    }
    for (size_t i = 0; i < routine_flag_count(routine); i++) {
        call->kind.flags[i] = routine->flags[i][0];
        if (!strchr(routine->flags[i], 'T'))
            continue;
        if (variant_get(variant, transpose))
            call->kind.flags[i] = 'T';
        transpose = "transpose_b";
    }
    return 0;
}

void variant_shape(const struct variant *variant, struct values *shape)
{
    const struct description *description = variant->job->description;

    copy_variables(variant, description->param_count, description->shape.count, shape);
}

int64_t variant_get(const struct variant *variant, const char *name)
{
    const int at = place_of(variant, name);

    return at < 0 ? 0 : variant->variables[at];
}

int variant_evaluate(const struct variant *variant, const struct expr *expr, int64_t least,
                     int64_t most, int64_t *result, struct fault *fault)
{
    if (!expr_evaluate(expr, variant->variables, result))
        return fault_set(fault, FAULT_BAD_REQUEST, "%s overflows or divides by zero",
                         expr_text(expr));
    if (*result < least || *result > most)
        return fault_set(fault, FAULT_BAD_REQUEST,
                         "%s is %" PRId64 ", but must lie between %" PRId64 " and %" PRId64,
                         expr_text(expr), *result, least, most);
    return 0;
}

static number round_to(enum precision type, long double real, long double imaginary)
{
    _Alignas(16) unsigned char rounded[ELEMENT_MAX_BYTES];

    element_write(type, rounded, 0, __builtin_complex(real, imaginary));
    return element_read(type, rounded, 0);
}

/* A scalar may be rounded if it is a float, or has no type and the precision is of integers. */
int variant_scalar(const struct variant *variant, const struct run_spec_scalar *scalar,
                   number *value, struct fault *fault)
{
    const enum precision type = scalar->type ?: variant->job->precision;
    bool must_be_exact = scalar->type && element_types[type].epsilon == 0;
    long double real = scalar->real;

    if (scalar->expr) {
        const struct axis_label *label;
        int64_t integer;

        if (variant_evaluate(variant, scalar->expr, INT64_MIN, INT64_MAX, &integer, fault) < 0)
            return -1;
        label = scalar->axis ? axis_find_label(scalar->axis, integer) : NULL;
        real = label ? label->real : (long double)integer;
        must_be_exact |= !label;
    }
    if (must_be_exact && (!element_fits(type, real) || creall(round_to(type, real, 0)) != real))
        return fault_set(fault, FAULT_BAD_REQUEST, "%s is %.19Lg, which the type %s does not hold",
                         scalar->name ?: expr_text(scalar->expr), real, precision_name(type));
    *value = round_to(type, real, scalar->imaginary);
    return 0;
}

static map_key add_value(map_key key, const struct variant *variant, const struct expr *expr)
{
    int64_t value = 0;

    if (expr)
        expr_evaluate(expr, variant->variables, &value);
    return key_add_number(key, (uint64_t)value);
}

map_key variant_add_defines(map_key key, const struct variant *variant,
                            const struct formulas *defines)
{
    for (size_t i = 0; i < defines->count; i++)
        key = add_value(key_add_text(key, defines->items[i].name), variant, defines->items[i].expr);
    return key;
}

map_key variant_build_key(const struct variant *variant)
{
    const struct device_job *job = variant->job;
    map_key key = KEY_START;

    for (size_t i = 0; job->library && i < job->description->param_count; i++)
        key = key_add_number(key, (uint64_t)variant->variables[i]);
    if (job->library)
        return key;
    for (size_t i = 0; i < job->spec->launch.count; i++)
        key = variant_add_defines(key, variant, &job->spec->launch.stages[i].defines);
    return variant_add_defines(key, variant, &job->spec->defines);
}

map_key variant_run_key(const struct variant *variant)
{
    const struct run_spec_launch *launch = &variant->job->spec->launch;
    map_key key = variant_build_key(variant);

    for (size_t s = 0; !variant->job->library && s < launch->count; s++) {
        const struct run_spec_stage *stage = &launch->stages[s];

        key = add_value(key, variant, stage->shared);
        for (size_t i = 0; i < RUN_SPEC_DIMENSIONS; i++)
            key = add_value(add_value(key, variant, stage->grid[i]), variant, stage->block[i]);
        for (size_t i = 0; i < stage->argument_count; i++)
            key = add_value(key, variant, stage->arguments[i].scalar.expr);
    }
    return key;
}
