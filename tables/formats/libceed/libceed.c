#include "tables/formats/libceed/libceed.h"

#include "tables/base/document.h"
#include "tables/base/memory.h"

static const struct libceed_layout by_product = { { "m", "n", "k", "NB" }, 3, NULL };
static const struct libceed_layout by_basis = { { "P", "Q", "N", "q_comp", "NB" }, 4, "q_comp" };
static const struct libceed_layout batched = { { "m", "n", "k", "n_batch", "use_magma" }, 3, NULL };

const struct libceed_array libceed_arrays[] = {
    { "dgrad_n_", "libceed/dgrad_n", NULL, &by_product },
    { "dgrad_t_", "libceed/dgrad_t", NULL, &by_product },
    { "dinterp_n_", "libceed/dinterp_n", NULL, &by_product },
    { "dinterp_t_", "libceed/dinterp_t", NULL, &by_product },
    { "drtc_n_", "libceed/drtc_n", NULL, &by_basis },
    { "drtc_t_", "libceed/drtc_t", NULL, &by_basis },
    { "sgemm_nn_", "libceed/gemm_nn", "single", &batched },
    { "sgemm_tn_", "libceed/gemm_tn", "single", &batched },
    { "dgemm_nn_", "libceed/gemm_nn", "double", &batched },
    { "dgemm_tn_", "libceed/gemm_tn", "double", &batched },
    { 0 },
};

const struct identity *libceed_find_tier(const char *gpu)
{
    size_t count;
    const struct identity *entry = names_catalogue(&count);
    struct identity asked;

    identity_rename(&asked, gpu);
    for (; asked.name && count > 0; count--, entry++)
        if (entry->family_key == asked.name_key || entry->name_key == asked.name_key)
            return entry;
    return NULL;
}

/* A device before its vendor's first tier gets that one too. */
const char *libceed_choose_gpu(const struct identity *device)
{
    static const char *const newest_first[] = { "h100", "a100", "v100", "mi250x", "mi100" };
    const char *chosen = NULL;

    for (size_t i = 0; device->arch_level && i < COUNT_OF(newest_first); i++) {
        const struct identity *tier = libceed_find_tier(newest_first[i]);

        if (!tier || tier->vendor_key != device->vendor_key)
            continue;
        chosen = newest_first[i];
        if (tier->arch_level <= device->arch_level)
            break;
    }
    return chosen;
}

void libceed_write_array(FILE *out, const struct libceed_array *array, const char *gpu,
                         const json_t *rows)
{
    const struct libceed_layout *layout = array->layout;

    fprintf(out, "\nstd::vector<std::array<int, RECORD_LENGTH_RTC> > %s%s = {\n", array->prefix,
            gpu);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);

        for (size_t at = 0; layout->columns[at]; at++)
            fprintf(out, "%s%lld", at ? ", " : "    {",
                    document_integer(
                        json_object_get(row, at < layout->shape_columns ? "shape" : "params"),
                        layout->columns[at]));
        fputs("},\n", out);
    }
    fputs("};\n", out);
}
