#include "kernels/clblast/meanings.h"

#include <string.h>
#include <sys/param.h>

#include "tables/base/memory.h"

#define SIZE(i) ((size_t)builder->call->sizes[i])
#define NOTHING ((struct operand){ 0 })

static void pose_axpy(struct operation_builder *builder)
{
    builder_add_term(builder, builder->alpha, builder_add(builder, "x", operand_vector(SIZE(0))),
                     NOTHING);
    builder_set_result(builder, FORM_ELEMENTWISE, 1,
                       builder_add(builder, "y", operand_vector(SIZE(0))));
}

static void pose_scal(struct operation_builder *builder)
{
    builder_set_result(builder, FORM_ELEMENTWISE, builder->alpha,
                       builder_add(builder, "x", operand_vector(SIZE(0))));
}

static void pose_copy(struct operation_builder *builder)
{
    builder_add_term(builder, 1, builder_add(builder, "x", operand_vector(SIZE(0))), NOTHING);
    builder_set_result(builder, FORM_ELEMENTWISE, 0,
                       builder_add(builder, "y", operand_vector(SIZE(0))));
}

static void pose_swap(struct operation_builder *builder)
{
    pose_copy(builder);
    builder->operation->form = FORM_SWAP;
}

static void pose_had(struct operation_builder *builder)
{
    const struct operand x = builder_add(builder, "x", operand_vector(SIZE(0)));

    builder_add_term(builder, builder->alpha, x,
                     builder_add(builder, "y", operand_vector(SIZE(0))));
    builder_set_result(builder, FORM_ELEMENTWISE, builder->beta,
                       builder_add(builder, "z", operand_vector(SIZE(0))));
}

static void pose_dot(struct operation_builder *builder)
{
    const struct operand dot = builder_add(builder, "dot", operand_vector(1)),
                         x = builder_add(builder, "x", operand_vector(SIZE(0)));

    builder_add_term(builder, 1, operand_flipped(x, builder->traits & CONJUGATES ? 'C' : 'T'),
                     builder_add(builder, "y", operand_vector(SIZE(0))));
    builder_set_result(builder, FORM_PRODUCT, 0, dot);
}

static void pose_nrm2(struct operation_builder *builder)
{
    builder_set_result(builder, FORM_NORM, 0, builder_add(builder, "result", operand_vector(1)));
    builder_add_term(builder, 1, builder_add(builder, "x", operand_vector(SIZE(0))), NOTHING);
}

static void pose_asum(struct operation_builder *builder)
{
    pose_nrm2(builder);
    builder->operation->form = FORM_ABSOLUTE_SUM;
}

static void pose_sum(struct operation_builder *builder)
{
    builder_set_result(builder, FORM_PRODUCT, 0, builder_add(builder, "result", operand_vector(1)));
    builder_add_term(builder, 1,
                     operand_flipped(builder_add(builder, "x", operand_vector(SIZE(0))), 'T'),
                     NOTHING);
}

/* Since 1.6.0, MAX and MIN compare complex numbers by magnitude, and no longer by real part. */
static bool compares_magnitudes(const struct operation_builder *builder)
{
    struct fault ignored;
    AUTO_FREE char *version = NULL;

    if (!(builder->traits & SIGNED))
        return true;
    if (builder->call->kind.precision < PRECISION_COMPLEX_SINGLE)
        return false;
    version = clblast_version(&ignored);
    return version && strverscmp(version, "1.6.0") >= 0;
}

static void pose_amax(struct operation_builder *builder)
{
    struct operand x = operand_vector(SIZE(0));

    /* An index takes the room of two halves. */
    builder_set_result(builder, FORM_FIND_PLANTED, 0,
                       builder_add(builder, "result", operand_by_columns(2, 1)));
    builder->operation->operands[0].offset = builder->operation->output.offset = 0;
    builder->operation->call.arrays[0].offset = 0;
    if (compares_magnitudes(builder))
        x.planted = builder->traits & SMALLEST ? -0.5 : -16;
    else
        x.planted = builder->traits & SMALLEST ? -16 : 16;
    builder_add_term(builder, 1, builder_add(builder, "x", x), NOTHING);
}

static void pose_matrix_times_vector(struct operation_builder *builder, struct operand matrix)
{
    const struct operand a = builder_add(builder, "a", matrix);

    builder_add_term(builder, builder->alpha, a,
                     builder_add(builder, "x", operand_vector(operand_width(&a))));
    builder_set_result(builder, FORM_PRODUCT, builder->beta,
                       builder_add(builder, "y", operand_vector(operand_height(&a))));
}

static void pose_gemv(struct operation_builder *builder)
{
    struct operand matrix = operand_by_columns(SIZE(0), SIZE(1));

    if (builder->traits & BANDED) {
        matrix.below = SIZE(2);
        matrix.above = SIZE(3);
    }
    pose_matrix_times_vector(
        builder, operand_flipped(builder_in_layout(builder, matrix), builder->transposes[0]));
}

static void pose_symv(struct operation_builder *builder)
{
    pose_matrix_times_vector(builder, builder_triangle(builder, SIZE(0)));
}

static void add_sided_term(struct operation_builder *builder, double complex factor,
                           struct operand a, struct operand b)
{
    builder_add_term(builder, factor, builder->is_left ? a : b, builder->is_left ? b : a);
}

static void pose_in_place(struct operation_builder *builder, double complex alpha, struct operand a,
                          struct operand b)
{
    if (builder->traits & SOLVES) {
        add_sided_term(builder, 1, a, b);
        builder_set_result(builder, FORM_SOLVE, alpha, b);
    } else {
        add_sided_term(builder, alpha, a, b);
        builder_set_result(builder, FORM_PRODUCT, 0, b);
    }
}

static void pose_trmv(struct operation_builder *builder)
{
    const struct operand a = builder_add(builder, "a", builder_triangular(builder, SIZE(0)));

    pose_in_place(builder, 1, a, builder_add(builder, "x", operand_vector(SIZE(0))));
}

static void pose_trmm(struct operation_builder *builder)
{
    const struct operand a =
        builder_add(builder, "a", builder_triangular(builder, SIZE(builder->is_left ? 0 : 1)));

    pose_in_place(builder, builder->alpha, a,
                  builder_add(builder, "b", builder_general(builder, SIZE(0), SIZE(1), 'N')));
}

static void pose_ger(struct operation_builder *builder)
{
    const struct operand x = builder_add(builder, "x", operand_vector(SIZE(0))),
                         y = builder_add(builder, "y", operand_vector(SIZE(1)));

    builder_add_term(builder, builder->alpha, x,
                     operand_flipped(y, builder->traits & CONJUGATES ? 'C' : 'T'));
    builder_set_result(builder, FORM_PRODUCT, 1,
                       builder_add(builder, "a", builder_general(builder, SIZE(0), SIZE(1), 'N')));
}

/* Adds x x', or x y' + y x'. The second operand has the shape of the first. */
static void add_rank_update(struct operation_builder *builder, const char *x_name,
                            const char *y_name, struct operand shape)
{
    const bool is_hermitian = builder->traits & HERMITIAN;
    const char letter = is_hermitian ? 'C' : 'T';
    const struct operand x = builder_add(builder, x_name, shape);

    if (builder->traits & RANK_2) {
        const struct operand y = builder_add(builder, y_name, shape);

        builder_add_term(builder, builder->alpha, x, operand_flipped(y, letter));
        builder_add_term(builder, is_hermitian ? conj(builder->alpha) : builder->alpha, y,
                         operand_flipped(x, letter));
    } else {
        builder_add_term(builder, is_hermitian ? creal(builder->alpha) : builder->alpha, x,
                         operand_flipped(x, letter));
    }
}

static void pose_syr(struct operation_builder *builder)
{
    add_rank_update(builder, "x", "y", operand_vector(SIZE(0)));
    builder_set_result(builder, FORM_PRODUCT, 1,
                       builder_add(builder, "a", builder_triangle(builder, SIZE(0))));
}

/* Each of these has one way to transpose, which CLBlast takes both T and C to mean. */
static void pose_syrk(struct operation_builder *builder)
{
    const bool is_hermitian = builder->traits & HERMITIAN;
    char letter = 'N';

    if (builder->transposes[0] != 'N')
        letter = is_hermitian ? 'C' : 'T';
    add_rank_update(builder, "a", "b", builder_general(builder, SIZE(0), SIZE(1), letter));
    builder_set_result(builder, FORM_PRODUCT, is_hermitian ? creal(builder->beta) : builder->beta,
                       builder_add(builder, "c", builder_triangle(builder, SIZE(0))));
}

static void pose_gemm(struct operation_builder *builder)
{
    const struct operand a = builder_add(
        builder, "a", builder_general(builder, SIZE(0), SIZE(2), builder->transposes[0]));
    const struct operand b = builder_add(
        builder, "b", builder_general(builder, SIZE(2), SIZE(1), builder->transposes[1]));

    builder_add_term(builder, builder->alpha, a, b);
    builder_set_result(builder, FORM_PRODUCT, builder->beta,
                       builder_add(builder, "c", builder_general(builder, SIZE(0), SIZE(1), 'N')));
}

static void pose_symm(struct operation_builder *builder)
{
    const struct operand a =
        builder_add(builder, "a", builder_triangle(builder, SIZE(builder->is_left ? 0 : 1)));
    const struct operand shape = builder_general(builder, SIZE(0), SIZE(1), 'N');

    add_sided_term(builder, builder->alpha, a, builder_add(builder, "b", shape));
    builder_set_result(builder, FORM_PRODUCT, builder->beta, builder_add(builder, "c", shape));
}

static void pose_omatcopy(struct operation_builder *builder)
{
    const struct operand a = builder_add(
        builder, "a",
        operand_flipped(builder_general(builder, SIZE(0), SIZE(1), 'N'), builder->transposes[0]));

    builder_add_term(builder, builder->alpha, a, NOTHING);
    builder_set_result(
        builder, FORM_ELEMENTWISE, 0,
        builder_add(builder, "b",
                    builder_general(builder, operand_height(&a), operand_width(&a), 'N')));
}

/* A call does not state its padding, stride and dilation, so they are 0, 1 and 1. */
static struct operand image_patches(struct operation_builder *builder)
{
    const size_t height = MAX(SIZE(1), SIZE(3)), width = MAX(SIZE(2), SIZE(4));
    const size_t sizes[CLBLAST_MAX_SIZES] = {
        SIZE(0), height, width, SIZE(3), SIZE(4), 0, 0, 1, 1, 1, 1, SIZE(5), SIZE(6),
    };
    struct operand patches = operand_by_columns((height - SIZE(3) + 1) * (width - SIZE(4) + 1),
                                                SIZE(0) * SIZE(3) * SIZE(4));

    memcpy(builder->operation->call.sizes, sizes, sizeof(sizes));
    builder->operation->call.options[0] = 151; /* cross-correlation */
    patches.storage = STORAGE_PATCHES;
    patches.image.height = height;
    patches.image.width = width;
    patches.image.kernel_h = SIZE(3);
    patches.image.kernel_w = SIZE(4);
    return patches;
}

static void pose_im2col(struct operation_builder *builder)
{
    const struct operand image = builder_add(builder, "image", image_patches(builder));

    builder_add_term(builder, 1, image, NOTHING);
    builder_set_result(
        builder, FORM_ELEMENTWISE, 0,
        builder_add(builder, "columns", operand_by_columns(image.rows, image.columns)));
}

static void pose_col2im(struct operation_builder *builder)
{
    struct operand overlaps = image_patches(builder);

    overlaps.storage = STORAGE_OVERLAPS;
    overlaps.rows = SIZE(0) * overlaps.image.height * overlaps.image.width;
    overlaps.columns = SIZE(3) * SIZE(4);
    builder_add_term(builder, 1, builder_add(builder, "columns", overlaps), NOTHING);
    builder_set_result(builder, FORM_PRODUCT, 1,
                       builder_add(builder, "image", operand_by_columns(overlaps.rows, 1)));
}

static void pose_convgemm(struct operation_builder *builder)
{
    const struct operand image = builder_add(builder, "image", image_patches(builder));
    struct operand kernels = operand_by_columns(image.columns, SIZE(5));

    kernels.batch_count = 1;
    builder_add_term(builder, 1, image, builder_add(builder, "kernels", kernels));
    builder_set_result(builder, FORM_PRODUCT, 0,
                       builder_add(builder, "result", operand_by_columns(image.rows, SIZE(5))));
}

/* clang-format off */
static const struct meaning meanings[] = {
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

const struct meaning *meaning_find(const struct routine *routine)
{
    for (size_t i = 0; routine && i < COUNT_OF(meanings); i++)
        if (strcmp(meanings[i].routine, routine->name) == 0)
            return &meanings[i];
    return NULL;
}
