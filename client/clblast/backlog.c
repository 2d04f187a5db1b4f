#include "client/clblast/backlog.h"

#include <stdlib.h>

enum {
    MAX_CALLS = 128 * 1024,
};

/* The tally's slot, or the free one where it belongs. */
static uint32_t *find_slot(const struct backlog *backlog, const struct tally *tally)
{
    const size_t slot_count = 2 * backlog->list.capacity;
    size_t at = tally_key(tally->device, &tally->call) % slot_count;

    for (; backlog->slots[at]; at = (at + 1) % slot_count) {
        const struct tally *held = &backlog->list.items[backlog->slots[at] - 1];

        if (tally_is_of(held, tally->device, &tally->call) &&
            held->decision.token == tally->decision.token)
            break;
    }
    return &backlog->slots[at];
}

static bool grow(struct backlog *backlog)
{
    struct tally_list *list = &backlog->list;
    const size_t capacity = list->capacity ? 2 * list->capacity : 16;
    uint32_t *slots = capacity <= MAX_CALLS ? calloc(2 * capacity, sizeof(*slots)) : NULL;
    struct tally *items = slots ? realloc(list->items, capacity * sizeof(*items)) : NULL;

    if (!items) {
        free(slots);
        return false;
    }
    free(backlog->slots);
    backlog->slots = slots;
    list->items = items;
    list->capacity = capacity;
    for (size_t i = 0; i < list->count; i++)
        *find_slot(backlog, &items[i]) = (uint32_t)i + 1;
    return true;
}

bool backlog_add(struct backlog *backlog, struct tally *tally)
{
    struct tally_list *list = &backlog->list;
    uint32_t place = list->count ? *find_slot(backlog, tally) : 0;

    if (!place) {
        if (list->count == list->capacity && !grow(backlog))
            return false;
        list->items[list->count] =
            (struct tally){ tally->device, tally->call, tally->decision, 0, 0 };
        place = (uint32_t)++list->count;
        *find_slot(backlog, tally) = place;
    }
    list->items[place - 1].with_own_rows += atomic_exchange(&tally->with_own_rows, 0);
    list->items[place - 1].with_token += atomic_exchange(&tally->with_token, 0);
    return true;
}

struct tally_list backlog_take(struct backlog *backlog)
{
    const struct tally_list list = backlog->list;

    free(backlog->slots);
    *backlog = (struct backlog){ 0 };
    return list;
}
