#include "kernels/clblast/pose.h"

#include <string.h>

#include "kernels/clblast/meanings.h"
#include "kernels/run/element.h"

bool pose_is_possible(const struct routine *routine)
{
    return meaning_find(routine);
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

void pose_call(struct operation *operation, const struct routine_call *call, enum purpose purpose)
{
    const struct routine *routine = call->kind.routine;
    const struct meaning *meaning = meaning_find(routine);
    const size_t size_count = routine_size_count(routine);
    struct poser poser = {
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
    read_flags(&poser);
    choose_scalars(&poser);
    meaning->pose(&poser);
}
