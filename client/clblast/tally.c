#include "client/clblast/tally.h"

map_key tally_key(const struct adapted_device *device, const struct routine_call *call)
{
    return key_add_number(routine_call_key(call), (uintptr_t)device);
}

bool tally_is_of(const struct tally *tally, const struct adapted_device *device,
                 const struct routine_call *call)
{
    const struct call_kind *a = &tally->call.kind, *b = &call->kind;

    return tally->device == device && a->routine == b->routine && a->precision == b->precision &&
           a->is_row_major == b->is_row_major &&
           memcmp(a->flags, b->flags, sizeof(a->flags)) == 0 &&
           memcmp(tally->call.sizes, call->sizes, sizeof(call->sizes)) == 0;
}
