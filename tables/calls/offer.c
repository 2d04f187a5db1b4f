#include "tables/calls/offer.h"

bool warrant_is_evidence(enum warrant warrant)
{
    return warrant == WARRANT_TUNED_HERE || warrant == WARRANT_TUNED_ELSEWHERE ||
           warrant == WARRANT_SHIPPED;
}

const char *warrant_name(enum warrant warrant)
{
    static const char *const names[WARRANT_COUNT] = {
        "pin", "tuned_here", "site_row", "tuned_elsewhere", "shipped",
    };

    return names[warrant];
}

void offer_set_measurements(struct offer *offer, const struct measurement *measurements,
                            size_t count)
{
    offer->measurements = measurements;
    offer->measurement_count = count;
    offer->calls_key = key_add_number(KEY_START, count);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < EVIDENCE_MAX_SIZES; j++)
            offer->calls_key = key_add_number(offer->calls_key, measurements[i].sizes[j]);
}

bool offer_is_unconditional(const struct offer *offer)
{
    for (size_t i = 0; i < ROUTINE_MAX_SIZES; i++)
        if (offer->shape[i])
            return false;
    return !warrant_is_evidence(offer->warrant);
}
