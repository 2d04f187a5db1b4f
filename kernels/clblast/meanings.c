#include "kernels/clblast/meanings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tables/base/memory.h"

#define SIZE(i) ((size_t)poser->call->sizes[i])
#define NOTHING ((struct operand){ 0 })

static void pose_axpy(struct poser *poser)
{
    poser_add_term(poser, poser->alpha, poser_add(poser, "x", operand_vector(SIZE(0))), NOTHING);
    poser_set_result(poser, FORM_ELEMENTWISE, 1, poser_add(poser, "y", operand_vector(SIZE(0))));
}

static void pose_scal(struct poser *poser)
{
    poser_set_result(poser, FORM_ELEMENTWISE, poser->alpha,
                     poser_add(poser, "x", operand_vector(SIZE(0))));
}

static void pose_copy(struct poser *poser)
{
    poser_add_term(poser, 1, poser_add(poser, "x", operand_vector(SIZE(0))), NOTHING);
    poser_set_result(poser, FORM_ELEMENTWISE, 0, poser_add(poser, "y", operand_vector(SIZE(0))));
}

static void pose_swap(struct poser *poser)
{
    pose_copy(poser);
    poser->operation->form = FORM_SWAP;
}

static void pose_had(struct poser *poser)
{
    const struct operand x = poser_add(poser, "x", operand_vector(SIZE(0)));

    poser_add_term(poser, poser->alpha, x, poser_add(poser, "y", operand_vector(SIZE(0))));
    poser_set_result(poser, FORM_ELEMENTWISE, poser->beta,
                     poser_add(poser, "z", operand_vector(SIZE(0))));
}

static void pose_dot(struct poser *poser)
{
    const struct operand dot = poser_add(poser, "dot", operand_vector(1)),
                         x = poser_add(poser, "x", operand_vector(SIZE(0)));

    poser_add_term(poser, 1, operand_flipped(x, poser->traits & CONJUGATES ? 'C' : 'T'),
                   poser_add(poser, "y", operand_vector(SIZE(0))));
    poser_set_result(poser, FORM_PRODUCT, 0, dot);
}

static void pose_nrm2(struct poser *poser)
{
    poser_set_result(poser, FORM_NORM, 0, poser_add(poser, "result", operand_vector(1)));
    poser_add_term(poser, 1, poser_add(poser, "x", operand_vector(SIZE(0))), NOTHING);
}

static void pose_asum(struct poser *poser)
{
    pose_nrm2(poser);
    poser->operation->form = FORM_ABSOLUTE_SUM;
}

static void pose_sum(struct poser *poser)
{
    poser_set_result(poser, FORM_PRODUCT, 0, poser_add(poser, "result", operand_vector(1)));
    poser_add_term(poser, 1, operand_flipped(poser_add(poser, "x", operand_vector(SIZE(0))), 'T'),
                   NOTHING);
}

/* Since 1.6.0, MAX and MIN compare complex numbers by magnitude, and no longer by real part. */
static bool compares_magnitudes(const struct poser *poser)
{
    struct fault ignored;
    char *version;
    bool is_new;

    if (!(poser->traits & SIGNED))
        return true;
    if (poser->call->kind.precision < PRECISION_COMPLEX_SINGLE)
        return false;
    version = clblast_version(&ignored);
    is_new = version && strverscmp(version, "1.6.0") >= 0;
    free(version);
    return is_new;
}

static void pose_amax(struct poser *poser)
{
    struct operand x = operand_vector(SIZE(0));

    /* An index takes the room of two halves. */
    poser_set_result(poser, FORM_FIND_PLANTED, 0,
                     poser_add(poser, "result", operand_by_columns(2, 1)));
    poser->operation->operands[0].offset = poser->operation->output.offset = 0;
    poser->operation->call.arrays[0].offset = 0;
    if (compares_magnitudes(poser))
        x.planted = poser->traits & SMALLEST ? -0.5 : -16;
    else
        x.planted = poser->traits & SMALLEST ? -16 : 16;
    poser_add_term(poser, 1, poser_add(poser, "x", x), NOTHING);
}

static void pose_matrix_times_vector(struct poser *poser, struct operand matrix)
{
    const struct operand a = poser_add(poser, "a", matrix);

    poser_add_term(poser, poser->alpha, a,
                   poser_add(poser, "x", operand_vector(operand_width(&a))));
    poser_set_result(poser, FORM_PRODUCT, poser->beta,
                     poser_add(poser, "y", operand_vector(operand_height(&a))));
}

static void pose_gemv(struct poser *poser)
{
    struct operand matrix = operand_by_columns(SIZE(0), SIZE(1));

    if (poser->traits & BANDED) {
        matrix.below = SIZE(2);
        matrix.above = SIZE(3);
    }
    pose_matrix_times_vector(poser,
                             operand_flipped(poser_in_layout(poser, matrix), poser->transposes[0]));
}

static void pose_symv(struct poser *poser)
{
    pose_matrix_times_vector(poser, poser_triangle(poser, SIZE(0)));
}

static void add_sided_term(struct poser *poser, double complex factor, struct operand a,
                           struct operand b)
{
    poser_add_term(poser, factor, poser->is_left ? a : b, poser->is_left ? b : a);
}

static void pose_in_place(struct poser *poser, double complex alpha, struct operand a,
                          struct operand b)
{
    if (poser->traits & SOLVES) {
        add_sided_term(poser, 1, a, b);
        poser_set_result(poser, FORM_SOLVE, alpha, b);
    } else {
        add_sided_term(poser, alpha, a, b);
        poser_set_result(poser, FORM_PRODUCT, 0, b);
    }
}

static void pose_trmv(struct poser *poser)
{
    const struct operand a = poser_add(poser, "a", poser_triangular(poser, SIZE(0)));

    pose_in_place(poser, 1, a, poser_add(poser, "x", operand_vector(SIZE(0))));
}

static void pose_trmm(struct poser *poser)
{
    const struct operand a =
        poser_add(poser, "a", poser_triangular(poser, SIZE(poser->is_left ? 0 : 1)));

    pose_in_place(poser, poser->alpha, a,
                  poser_add(poser, "b", poser_general(poser, SIZE(0), SIZE(1), 'N')));
}

static void pose_ger(struct poser *poser)
{
    const struct operand x = poser_add(poser, "x", operand_vector(SIZE(0))),
                         y = poser_add(poser, "y", operand_vector(SIZE(1)));

    poser_add_term(poser, poser->alpha, x,
                   operand_flipped(y, poser->traits & CONJUGATES ? 'C' : 'T'));
    poser_set_result(poser, FORM_PRODUCT, 1,
                     poser_add(poser, "a", poser_general(poser, SIZE(0), SIZE(1), 'N')));
}

/* Adds x x', or x y' + y x'. The second operand has the shape of the first. */
static void add_rank_update(struct poser *poser, const char *x_name, const char *y_name,
                            struct operand shape)
{
    const bool is_hermitian = poser->traits & HERMITIAN;
    const char letter = is_hermitian ? 'C' : 'T';
    const struct operand x = poser_add(poser, x_name, shape);

    if (poser->traits & RANK_2) {
        const struct operand y = poser_add(poser, y_name, shape);

        poser_add_term(poser, poser->alpha, x, operand_flipped(y, letter));
        poser_add_term(poser, is_hermitian ? conj(poser->alpha) : poser->alpha, y,
                       operand_flipped(x, letter));
    } else {
        poser_add_term(poser, is_hermitian ? creal(poser->alpha) : poser->alpha, x,
                       operand_flipped(x, letter));
    }
}

static void pose_syr(struct poser *poser)
{
    add_rank_update(poser, "x", "y", operand_vector(SIZE(0)));
    poser_set_result(poser, FORM_PRODUCT, 1, poser_add(poser, "a", poser_triangle(poser, SIZE(0))));
}

/* Each of these has one way to transpose, which CLBlast takes both T and C to mean. */
static void pose_syrk(struct poser *poser)
{
    const bool is_hermitian = poser->traits & HERMITIAN;
    char letter = 'N';

    if (poser->transposes[0] != 'N')
        letter = is_hermitian ? 'C' : 'T';
    add_rank_update(poser, "a", "b", poser_general(poser, SIZE(0), SIZE(1), letter));
    poser_set_result(poser, FORM_PRODUCT, is_hermitian ? creal(poser->beta) : poser->beta,
                     poser_add(poser, "c", poser_triangle(poser, SIZE(0))));
}

static void pose_gemm(struct poser *poser)
{
    const struct operand a =
        poser_add(poser, "a", poser_general(poser, SIZE(0), SIZE(2), poser->transposes[0]));
    const struct operand b =
        poser_add(poser, "b", poser_general(poser, SIZE(2), SIZE(1), poser->transposes[1]));

    poser_add_term(poser, poser->alpha, a, b);
    poser_set_result(poser, FORM_PRODUCT, poser->beta,
                     poser_add(poser, "c", poser_general(poser, SIZE(0), SIZE(1), 'N')));
}

static void pose_symm(struct poser *poser)
{
    const struct operand a =
        poser_add(poser, "a", poser_triangle(poser, SIZE(poser->is_left ? 0 : 1)));
    const struct operand shape = poser_general(poser, SIZE(0), SIZE(1), 'N');

    add_sided_term(poser, poser->alpha, a, poser_add(poser, "b", shape));
    poser_set_result(poser, FORM_PRODUCT, poser->beta, poser_add(poser, "c", shape));
}

static void pose_omatcopy(struct poser *poser)
{
    const struct operand a = poser_add(
        poser, "a",
        operand_flipped(poser_general(poser, SIZE(0), SIZE(1), 'N'), poser->transposes[0]));

    poser_add_term(poser, poser->alpha, a, NOTHING);
    poser_set_result(
        poser, FORM_ELEMENTWISE, 0,
        poser_add(poser, "b", poser_general(poser, operand_height(&a), operand_width(&a), 'N')));
}

/* A call does not record its padding, stride and dilation, so they are 0, 1 and 1. */
static struct operand image_patches(struct poser *poser)
{
    const size_t height = MAX(SIZE(1), SIZE(3)), width = MAX(SIZE(2), SIZE(4));
    const size_t sizes[CLBLAST_MAX_SIZES] = {
        SIZE(0), height, width, SIZE(3), SIZE(4), 0, 0, 1, 1, 1, 1, SIZE(5), SIZE(6),
    };
    struct operand patches = operand_by_columns((height - SIZE(3) + 1) * (width - SIZE(4) + 1),
                                                SIZE(0) * SIZE(3) * SIZE(4));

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
    const struct operand image = poser_add(poser, "image", image_patches(poser));

    poser_add_term(poser, 1, image, NOTHING);
    poser_set_result(poser, FORM_ELEMENTWISE, 0,
                     poser_add(poser, "columns", operand_by_columns(image.rows, image.columns)));
}

static void pose_col2im(struct poser *poser)
{
    struct operand overlaps = image_patches(poser);

    overlaps.storage = STORAGE_OVERLAPS;
    overlaps.rows = SIZE(0) * overlaps.image.height * overlaps.image.width;
    overlaps.columns = SIZE(3) * SIZE(4);
    poser_add_term(poser, 1, poser_add(poser, "columns", overlaps), NOTHING);
    poser_set_result(poser, FORM_PRODUCT, 1,
                     poser_add(poser, "image", operand_by_columns(overlaps.rows, 1)));
}

static void pose_convgemm(struct poser *poser)
{
    const struct operand image = poser_add(poser, "image", image_patches(poser));
    struct operand kernels = operand_by_columns(image.columns, SIZE(5));

    kernels.batch_count = 1;
    poser_add_term(poser, 1, image, poser_add(poser, "kernels", kernels));
    poser_set_result(poser, FORM_PRODUCT, 0,
                     poser_add(poser, "result", operand_by_columns(image.rows, SIZE(5))));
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
