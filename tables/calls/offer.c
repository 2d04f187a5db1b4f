#include "tables/calls/offer.h"

bool warrant_is_evidence(enum warrant warrant)
{
    return warrant == WARRANT_TUNED_HERE || warrant == WARRANT_TUNED_ELSEWHERE ||
           warrant == WARRANT_SHIPPED;
}

const char *warrant_name(enum warrant warrant)
{
    static const char *const names[WARRANT_COUNT] = {
        "pin", "tuned_here", "site_row", "tuned_elsewhere", "imported_row", "shipped",
    };

    return names[warrant];
}

bool offer_is_unconditional(const struct offer *offer)
{
    for (size_t i = 0; i < ROUTINE_MAX_SIZES; i++)
        if (offer->shape[i])
            return false;
    return !warrant_is_evidence(offer->warrant);
}
