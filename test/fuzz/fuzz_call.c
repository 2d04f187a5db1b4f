/* The text of a call, which any user can send and any table can hold. */
#include <math.h>

#include "test/fuzz/fuzz.h"

static void check_call(const struct routine_call *call)
{
    const double guess_ms = routine_call_guess_ms(call, true);
    char text[CALL_TEXT_BYTES];
    struct routine_call again;
    struct fault fault;

    require(routine_call_parse(&again, routine_call_format(call, text), &fault) == 0);
    require(routine_call_key(&again) == routine_call_key(call));
    require(isfinite(guess_ms) && guess_ms > 0);
    fuzz_resolve_call(&fuzz_snapshot()->catalog, &(struct identity){ .name = "Card B" }, "1.6.3",
                      call);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    struct routine_call call;
    struct fault fault;

    if (routine_call_parse(&call, text, &fault) == 0)
        check_call(&call);
    else
        require(*fault.message);
    free(text);
    return 0;
}
