#include "kernels/clblast/pose.h"

#include <string.h>

#include "kernels/clblast/meanings.h"
#include "kernels/run/element.h"

bool pose_is_possible(const struct routine *routine)
{
    return meaning_find(routine);
}

/* CLBlast numbers the choices of each option in the order of a flag's letters. */
static void read_flags(struct operation_builder *builder)
{
    const struct call_kind *kind = &builder->call->kind;
    int *option = builder->operation->call.options;
    size_t transpose_count = 0;

    if (kind->routine->has_layout)
        *option++ = kind->is_row_major ? 101 : 102;
    for (size_t i = 0; i < routine_flag_count(kind->routine); i++) {
        const char *letters = kind->routine->flags[i];
        const int choice = (int)(strchr(letters, kind->flags[i]) - letters);

        if (strcmp(letters, "NTC") == 0) {
            *option++ = 111 + choice;
            builder->transposes[transpose_count++] = kind->flags[i];
        } else if (strcmp(letters, "UL") == 0) {
            *option++ = 121 + choice;
            builder->is_upper = choice == 0;
        } else if (strcmp(letters, "NU") == 0) {
            *option++ = 131 + choice;
            builder->is_unit = choice == 1;
        } else {
            *option++ = 141 + choice;
            builder->is_left = choice == 0;
        }
    }
}

/* With -1, repeating a call neither grows its output without bound nor shrinks it to nothing. */
static void choose_scalars(struct operation_builder *builder)
{
    struct clblast_call *call = &builder->operation->call;
    const double complex unit = element_types[call->precision].parts == 2 ? I : 0;

    builder->alpha = builder->purpose == PURPOSE_TIME ? -1 : 0.75 - 0.375 * unit;
    builder->beta = builder->purpose == PURPOSE_TIME ? -1 : -0.5 + 0.25 * unit;
    element_write(call->precision, &call->alpha, 0, builder->alpha);
    element_write(call->precision, &call->beta, 0, builder->beta);
}

void pose_call(struct operation *operation, const struct routine_call *call, enum purpose purpose)
{
    const struct routine *routine = call->kind.routine;
    const struct meaning *meaning = meaning_find(routine);
    const size_t size_count = routine_size_count(routine);
    struct operation_builder builder = {
        .operation = operation,
        .call = call,
        .purpose = purpose,
        .traits = meaning->traits,
        .batch_count = meaning->traits & BATCHED ? call->sizes[size_count - 1] : 1,
        .is_left = true,
    };

    *operation =
        (struct operation){ .call = { .routine = routine, .precision = call->kind.precision } };
    for (size_t i = 0; i < size_count; i++)
        operation->call.sizes[i] = call->sizes[i];
    read_flags(&builder);
    choose_scalars(&builder);
    meaning->pose(&builder);
}
