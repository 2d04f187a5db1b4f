#include "kernels/clblast/operation.h"

#include <string.h>
#include <sys/param.h>

#include "kernels/run/element.h"
#include "tables/base/memory.h"

/* What sets apart the routines that share a function below. */
enum trait {
    SYMMETRIC = 1 << 0,
    HERMITIAN = 1 << 1,
    CONJUGATES = 1 << 2,
    BANDED = 1 << 3,
    PACKED = 1 << 4,
    RANK_2 = 1 << 5,
    SOLVES = 1 << 6,
    BATCHED = 1 << 7,
    SMALLEST = 1 << 8,
    SIGNED = 1 << 9,
};

struct poser {
    struct operation *operation;
    const struct routine_call *call;
    enum purpose purpose;
    unsigned traits;
    size_t batch_count;
    double complex alpha, beta;
    char transposes[2];
    bool is_upper, is_left, is_unit;
};

/* Gives the operand the next of the call's arrays. */
static struct operand add(struct poser *poser, const char *name, struct operand operand)
{
    struct operation *operation = poser->operation;
    const size_t place = operation->operand_count++;
    const bool is_spaced = poser->purpose == PURPOSE_CHECK_SPACED;
    const bool has_gaps = is_spaced && poser->call->kind.routine->sizes[4] == NULL;

    operand.name = name;
    operand.offset = is_spaced ? 3 + 2 * place : 0;
    operand.step = operand_least_step(&operand) + (has_gaps ? 1 + place : 0);
    operand.batch_count = operand.batch_count ?: poser->batch_count;
    if (operand.batch_count > 1)
        operand.stride = (size_t)fmin(operand_span(&operand), CALL_MAX_SIZE) + (has_gaps ? 5 : 0);
    operand.pattern.precision = poser->call->kind.precision;
    operand.pattern.seed = (unsigned)place;
    if (operand.pattern.scale == 0)
        operand.pattern.scale = 1;
    operation->call.arrays[place] =
        (struct clblast_array){ NULL, operand.offset, operand.step, operand.stride };
    return operation->operands[place] = operand;
}

/* `letter` is N, T or C. */
static struct operand flipped(struct operand operand, char letter)
{
    operand.is_transposed ^= letter != 'N';
    operand.is_conjugated ^= letter == 'C';
    return operand;
}

static struct operand by_columns(size_t rows, size_t columns)
{
    return (struct operand){ .rows = rows, .columns = columns, .below = rows, .above = columns };
}

static struct operand vector(size_t length)
{
    return flipped(by_columns(1, length), 'T');
}

static struct operand in_layout(const struct poser *poser, struct operand matrix)
{
    struct operand stored = matrix;

    if (poser->traits & BANDED)
        stored.storage = STORAGE_BANDED;
    if (poser->traits & PACKED)
        stored.storage = STORAGE_PACKED;
    if (!poser->call->kind.is_row_major)
        return stored;
    stored.rows = matrix.columns;
    stored.columns = matrix.rows;
    stored.below = matrix.above;
    stored.above = matrix.below;
    return flipped(stored, 'T');
}

/* A matrix that has this shape once `letter` has been applied to it. */
static struct operand general(const struct poser *poser, size_t rows, size_t columns, char letter)
{
    const struct operand plain =
        letter == 'N' ? by_columns(rows, columns) : by_columns(columns, rows);

    return flipped(in_layout(poser, plain), letter);
}

/* A square matrix of which one triangle is stored. */
static struct operand triangle(const struct poser *poser, size_t n)
{
    const size_t diagonals = poser->traits & BANDED ? poser->call->sizes[1] : n;
    struct operand matrix = by_columns(n, n);

    matrix.structure = STRUCTURE_TRIANGULAR;
    if (poser->traits & (SYMMETRIC | HERMITIAN))
        matrix.structure = poser->traits & HERMITIAN ? STRUCTURE_HERMITIAN : STRUCTURE_SYMMETRIC;
    matrix.above = poser->is_upper ? diagonals : 0;
    matrix.below = poser->is_upper ? 0 : diagonals;
    return in_layout(poser, matrix);
}

/* These routines overwrite their input, which stays in range only if the matrix is nearly the
 * identity. To check a solution, it is enough that the matrix is well conditioned. */
static struct operand triangular(const struct poser *poser, size_t n)
{
    struct operand matrix = flipped(triangle(poser, n), poser->transposes[0]);

    matrix.has_unit_diagonal = poser->is_unit;
    if (poser->purpose == PURPOSE_TIME) {
        matrix.planted = -1;
        matrix.pattern.scale = 0x1p-32;
    } else if (poser->traits & SOLVES) {
        matrix.planted = -2;
        matrix.pattern.scale = exp2(-4 - ceil(log2((double)n) / 2));
    }
    return matrix;
}

static void add_term(struct poser *poser, double complex factor, struct operand left,
                     struct operand right)
{
    struct operation *operation = poser->operation;

    operation->terms[operation->term_count++] = (struct term){ factor, left, right };
}

static void set_result(struct poser *poser, enum form form, double complex beta,
                       struct operand output)
{
    poser->operation->form = form;
    poser->operation->beta = beta;
    poser->operation->output = output;
}

#define SIZE(i) ((size_t)poser->call->sizes[i])
#define NOTHING ((struct operand){ 0 })

static void pose_axpy(struct poser *poser)
{
    add_term(poser, poser->alpha, add(poser, "x", vector(SIZE(0))), NOTHING);
    set_result(poser, FORM_ELEMENTWISE, 1, add(poser, "y", vector(SIZE(0))));
}

static void pose_scal(struct poser *poser)
{
    set_result(poser, FORM_ELEMENTWISE, poser->alpha, add(poser, "x", vector(SIZE(0))));
}

static void pose_copy(struct poser *poser)
{
    add_term(poser, 1, add(poser, "x", vector(SIZE(0))), NOTHING);
    set_result(poser, FORM_ELEMENTWISE, 0, add(poser, "y", vector(SIZE(0))));
}

static void pose_swap(struct poser *poser)
{
    pose_copy(poser);
    poser->operation->form = FORM_SWAP;
}

static void pose_had(struct poser *poser)
{
    const struct operand x = add(poser, "x", vector(SIZE(0)));

    add_term(poser, poser->alpha, x, add(poser, "y", vector(SIZE(0))));
    set_result(poser, FORM_ELEMENTWISE, poser->beta, add(poser, "z", vector(SIZE(0))));
}

static void pose_dot(struct poser *poser)
{
    const struct operand dot = add(poser, "dot", vector(1)), x = add(poser, "x", vector(SIZE(0)));

    add_term(poser, 1, flipped(x, poser->traits & CONJUGATES ? 'C' : 'T'),
             add(poser, "y", vector(SIZE(0))));
    set_result(poser, FORM_PRODUCT, 0, dot);
}

static void pose_nrm2(struct poser *poser)
{
    set_result(poser, FORM_NORM, 0, add(poser, "result", vector(1)));
    add_term(poser, 1, add(poser, "x", vector(SIZE(0))), NOTHING);
}

static void pose_asum(struct poser *poser)
{
    pose_nrm2(poser);
    poser->operation->form = FORM_ABSOLUTE_SUM;
}

static void pose_sum(struct poser *poser)
{
    set_result(poser, FORM_PRODUCT, 0, add(poser, "result", vector(1)));
    add_term(poser, 1, flipped(add(poser, "x", vector(SIZE(0))), 'T'), NOTHING);
}

static void pose_amax(struct poser *poser)
{
    struct operand x = vector(SIZE(0));

    /* An index takes the room of two halves. */
    set_result(poser, FORM_FIND_PLANTED, 0, add(poser, "result", by_columns(2, 1)));
    poser->operation->operands[0].offset = poser->operation->output.offset = 0;
    poser->operation->call.arrays[0].offset = 0;
    if (poser->traits & SIGNED)
        x.planted = poser->traits & SMALLEST ? -16 : 16;
    else
        x.planted = poser->traits & SMALLEST ? -0.5 : -16;
    add_term(poser, 1, add(poser, "x", x), NOTHING);
}

static void pose_matrix_times_vector(struct poser *poser, struct operand matrix)
{
    const struct operand a = add(poser, "a", matrix);

    add_term(poser, poser->alpha, a, add(poser, "x", vector(operand_width(&a))));
    set_result(poser, FORM_PRODUCT, poser->beta, add(poser, "y", vector(operand_height(&a))));
}

static void pose_gemv(struct poser *poser)
{
    struct operand matrix = by_columns(SIZE(0), SIZE(1));

    if (poser->traits & BANDED) {
        matrix.below = SIZE(2);
        matrix.above = SIZE(3);
    }
    pose_matrix_times_vector(poser, flipped(in_layout(poser, matrix), poser->transposes[0]));
}

static void pose_symv(struct poser *poser)
{
    pose_matrix_times_vector(poser, triangle(poser, SIZE(0)));
}

static void add_sided_term(struct poser *poser, double complex factor, struct operand a,
                           struct operand b)
{
    add_term(poser, factor, poser->is_left ? a : b, poser->is_left ? b : a);
}

static void pose_in_place(struct poser *poser, double complex alpha, struct operand a,
                          struct operand b)
{
    if (poser->traits & SOLVES) {
        add_sided_term(poser, 1, a, b);
        set_result(poser, FORM_SOLVE, alpha, b);
    } else {
        add_sided_term(poser, alpha, a, b);
        set_result(poser, FORM_PRODUCT, 0, b);
    }
}

static void pose_trmv(struct poser *poser)
{
    const struct operand a = add(poser, "a", triangular(poser, SIZE(0)));

    pose_in_place(poser, 1, a, add(poser, "x", vector(SIZE(0))));
}

static void pose_trmm(struct poser *poser)
{
    const struct operand a = add(poser, "a", triangular(poser, SIZE(poser->is_left ? 0 : 1)));

    pose_in_place(poser, poser->alpha, a, add(poser, "b", general(poser, SIZE(0), SIZE(1), 'N')));
}

static void pose_ger(struct poser *poser)
{
    const struct operand x = add(poser, "x", vector(SIZE(0))), y = add(poser, "y", vector(SIZE(1)));

    add_term(poser, poser->alpha, x, flipped(y, poser->traits & CONJUGATES ? 'C' : 'T'));
    set_result(poser, FORM_PRODUCT, 1, add(poser, "a", general(poser, SIZE(0), SIZE(1), 'N')));
}

/* Adds x x', or x y' + y x'. The second operand has the shape of the first. */
static void add_rank_update(struct poser *poser, const char *x_name, const char *y_name,
                            struct operand shape)
{
    const bool is_hermitian = poser->traits & HERMITIAN;
    const char letter = is_hermitian ? 'C' : 'T';
    const struct operand x = add(poser, x_name, shape);

    if (poser->traits & RANK_2) {
        const struct operand y = add(poser, y_name, shape);

        add_term(poser, poser->alpha, x, flipped(y, letter));
        add_term(poser, is_hermitian ? conj(poser->alpha) : poser->alpha, y, flipped(x, letter));
    } else {
        add_term(poser, is_hermitian ? creal(poser->alpha) : poser->alpha, x, flipped(x, letter));
    }
}

static void pose_syr(struct poser *poser)
{
    add_rank_update(poser, "x", "y", vector(SIZE(0)));
    set_result(poser, FORM_PRODUCT, 1, add(poser, "a", triangle(poser, SIZE(0))));
}

/* Each of these has one way to transpose, which CLBlast takes both T and C to mean. */
static void pose_syrk(struct poser *poser)
{
    const bool is_hermitian = poser->traits & HERMITIAN;
    char letter = 'N';

    if (poser->transposes[0] != 'N')
        letter = is_hermitian ? 'C' : 'T';
    add_rank_update(poser, "a", "b", general(poser, SIZE(0), SIZE(1), letter));
    set_result(poser, FORM_PRODUCT, is_hermitian ? creal(poser->beta) : poser->beta,
               add(poser, "c", triangle(poser, SIZE(0))));
}

static void pose_gemm(struct poser *poser)
{
    const struct operand a =
        add(poser, "a", general(poser, SIZE(0), SIZE(2), poser->transposes[0]));
    const struct operand b =
        add(poser, "b", general(poser, SIZE(2), SIZE(1), poser->transposes[1]));

    add_term(poser, poser->alpha, a, b);
    set_result(poser, FORM_PRODUCT, poser->beta,
               add(poser, "c", general(poser, SIZE(0), SIZE(1), 'N')));
}

static void pose_symm(struct poser *poser)
{
    const struct operand a = add(poser, "a", triangle(poser, SIZE(poser->is_left ? 0 : 1)));
    const struct operand shape = general(poser, SIZE(0), SIZE(1), 'N');

    add_sided_term(poser, poser->alpha, a, add(poser, "b", shape));
    set_result(poser, FORM_PRODUCT, poser->beta, add(poser, "c", shape));
}

static void pose_omatcopy(struct poser *poser)
{
    const struct operand a =
        add(poser, "a", flipped(general(poser, SIZE(0), SIZE(1), 'N'), poser->transposes[0]));

    add_term(poser, poser->alpha, a, NOTHING);
    set_result(poser, FORM_ELEMENTWISE, 0,
               add(poser, "b", general(poser, operand_height(&a), operand_width(&a), 'N')));
}

/* A call does not record its padding, stride and dilation, so they are 0, 1 and 1. */
static struct operand image_patches(struct poser *poser)
{
    const size_t height = MAX(SIZE(1), SIZE(3)), width = MAX(SIZE(2), SIZE(4));
    const size_t sizes[CLBLAST_MAX_SIZES] = {
        SIZE(0), height, width, SIZE(3), SIZE(4), 0, 0, 1, 1, 1, 1, SIZE(5), SIZE(6),
    };
    struct operand patches =
        by_columns((height - SIZE(3) + 1) * (width - SIZE(4) + 1), SIZE(0) * SIZE(3) * SIZE(4));

    memcpy(poser->operation->call.sizes, sizes, sizeof(sizes));
    poser->operation->call.options[0] = 151; /* cross-correlation */
    patches.storage = STORAGE_PATCHES;
    patches.image.height = height;
    patches.image.width = width;
    patches.image.kernel_h = SIZE(3);
    patches.image.kernel_w = SIZE(4);
    return patches;
}

static void pose_im2col(struct poser *poser)
{
    const struct operand image = add(poser, "image", image_patches(poser));

    add_term(poser, 1, image, NOTHING);
    set_result(poser, FORM_ELEMENTWISE, 0,
               add(poser, "columns", by_columns(image.rows, image.columns)));
}

static void pose_col2im(struct poser *poser)
{
    struct operand overlaps = image_patches(poser);

    overlaps.storage = STORAGE_OVERLAPS;
    overlaps.rows = SIZE(0) * overlaps.image.height * overlaps.image.width;
    overlaps.columns = SIZE(3) * SIZE(4);
    add_term(poser, 1, add(poser, "columns", overlaps), NOTHING);
    set_result(poser, FORM_PRODUCT, 1, add(poser, "image", by_columns(overlaps.rows, 1)));
}

static void pose_convgemm(struct poser *poser)
{
    const struct operand image = add(poser, "image", image_patches(poser));
    struct operand kernels = by_columns(image.columns, SIZE(5));

    kernels.batch_count = 1;
    add_term(poser, 1, image, add(poser, "kernels", kernels));
    set_result(poser, FORM_PRODUCT, 0, add(poser, "result", by_columns(image.rows, SIZE(5))));
}

/* clang-format off */
static const struct meaning {
    const char *routine;
    void (*pose)(struct poser *poser);
    unsigned traits;
} meanings[] = {
    { "gemm", pose_gemm, 0 },
    { "gemm_batched", pose_gemm, BATCHED }, { "gemm_strided_batched", pose_gemm, BATCHED },
    { "symm", pose_symm, SYMMETRIC }, { "hemm", pose_symm, HERMITIAN },
    { "trmm", pose_trmm, 0 }, { "trsm", pose_trmm, SOLVES },
    { "syrk", pose_syrk, SYMMETRIC }, { "syr2k", pose_syrk, SYMMETRIC | RANK_2 },
    { "herk", pose_syrk, HERMITIAN }, { "her2k", pose_syrk, HERMITIAN | RANK_2 },

    { "gemv", pose_gemv, 0 }, { "gbmv", pose_gemv, BANDED },
    { "symv", pose_symv, SYMMETRIC }, { "hemv", pose_symv, HERMITIAN },
    { "spmv", pose_symv, SYMMETRIC | PACKED }, { "hpmv", pose_symv, HERMITIAN | PACKED },
    { "sbmv", pose_symv, SYMMETRIC | BANDED }, { "hbmv", pose_symv, HERMITIAN | BANDED },
    { "trmv", pose_trmv, 0 }, { "tbmv", pose_trmv, BANDED }, { "tpmv", pose_trmv, PACKED },
    { "trsv", pose_trmv, SOLVES },

    { "ger", pose_ger, 0 }, { "geru", pose_ger, 0 }, { "gerc", pose_ger, CONJUGATES },
    { "syr", pose_syr, SYMMETRIC }, { "syr2", pose_syr, SYMMETRIC | RANK_2 },
    { "her", pose_syr, HERMITIAN }, { "her2", pose_syr, HERMITIAN | RANK_2 },
    { "spr", pose_syr, SYMMETRIC | PACKED }, { "spr2", pose_syr, SYMMETRIC | PACKED | RANK_2 },
    { "hpr", pose_syr, HERMITIAN | PACKED }, { "hpr2", pose_syr, HERMITIAN | PACKED | RANK_2 },

    { "axpy", pose_axpy, 0 }, { "axpy_batched", pose_axpy, BATCHED }, { "scal", pose_scal, 0 },
    { "copy", pose_copy, 0 }, { "swap", pose_swap, 0 }, { "had", pose_had, 0 },
    { "dot", pose_dot, 0 }, { "dotu", pose_dot, 0 }, { "dotc", pose_dot, CONJUGATES },
    { "nrm2", pose_nrm2, 0 }, { "asum", pose_asum, 0 }, { "sum", pose_sum, 0 },
    { "amax", pose_amax, 0 }, { "amin", pose_amax, SMALLEST },
    { "max", pose_amax, SIGNED }, { "min", pose_amax, SIGNED | SMALLEST },

    { "omatcopy", pose_omatcopy, 0 }, { "im2col", pose_im2col, 0 }, { "col2im", pose_col2im, 0 },
    { "convgemm", pose_convgemm, BATCHED },
};
/* clang-format on */

static const struct meaning *find_meaning(const struct routine *routine)
{
    for (size_t i = 0; routine && i < COUNT_OF(meanings); i++)
        if (strcmp(meanings[i].routine, routine->name) == 0)
            return &meanings[i];
    return NULL;
}

bool operation_is_known(const struct routine *routine)
{
    return find_meaning(routine);
}

/* CLBlast numbers the choices of each option in the order of a flag's letters. */
static void read_flags(struct poser *poser)
{
    const struct call_kind *kind = &poser->call->kind;
    int *option = poser->operation->call.options;
    size_t transpose_count = 0;

    if (kind->routine->has_layout)
        *option++ = kind->is_row_major ? 101 : 102;
    for (size_t i = 0; i < routine_flag_count(kind->routine); i++) {
        const char *letters = kind->routine->flags[i];
        const int choice = (int)(strchr(letters, kind->flags[i]) - letters);

        if (strcmp(letters, "NTC") == 0) {
            *option++ = 111 + choice;
            poser->transposes[transpose_count++] = kind->flags[i];
        } else if (strcmp(letters, "UL") == 0) {
            *option++ = 121 + choice;
            poser->is_upper = choice == 0;
        } else if (strcmp(letters, "NU") == 0) {
            *option++ = 131 + choice;
            poser->is_unit = choice == 1;
        } else {
            *option++ = 141 + choice;
            poser->is_left = choice == 0;
        }
    }
}

/* With -1, repeating a call neither grows its output without bound nor shrinks it to nothing. */
static void choose_scalars(struct poser *poser)
{
    struct clblast_call *call = &poser->operation->call;
    const double complex unit = element_types[call->precision].parts == 2 ? I : 0;

    poser->alpha = poser->purpose == PURPOSE_TIME ? -1 : 0.75 - 0.375 * unit;
    poser->beta = poser->purpose == PURPOSE_TIME ? -1 : -0.5 + 0.25 * unit;
    element_write(call->precision, &call->alpha, 0, poser->alpha);
    element_write(call->precision, &call->beta, 0, poser->beta);
}

void operation_pose(struct operation *operation, const struct routine_call *call,
                    enum purpose purpose)
{
    const struct routine *routine = call->kind.routine;
    const struct meaning *meaning = find_meaning(routine);
    const size_t size_count = routine_size_count(routine);
    struct poser poser = {
        .operation = operation,
        .call = call,
        .purpose = purpose,
        .traits = meaning->traits,
        .batch_count = meaning->traits & BATCHED ? call->sizes[size_count - 1] : 1,
        .is_left = true,
    };

    *operation = (struct operation){ .call = { routine, call->kind.precision } };
    for (size_t i = 0; i < size_count; i++)
        operation->call.sizes[i] = call->sizes[i];
    read_flags(&poser);
    choose_scalars(&poser);
    meaning->pose(&poser);
}

bool operation_writes(const struct operation *operation, const struct operand *operand)
{
    return operation->form == FORM_SWAP || operand->pattern.seed == operation->output.pattern.seed;
}
