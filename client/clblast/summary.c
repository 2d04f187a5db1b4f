#include "client/clblast/summary.h"

#include <stdio.h>
#include <stdlib.h>

#include "client/clblast/settings.h"

enum {
    /* Beyond this many counters, calls share one for each routine and reason. */
    MAX_NAMED_CALLS = 256,
    MAX_CALLS_TO_TUNE = 8192, /* each takes one of the process's 65,000 mappings */
    CHAINS = 256,
};

/* It is never freed. A child of fork goes on adding to the same entry. */
struct counter {
    struct counter *next;
    map_key key;
    struct summary_entry *entry; /* NULL if the file is out of reach */
};

/* Under the devices' lock. */
static struct counter *chains[CHAINS];
static size_t counter_count;

static struct counter *find_counter(map_key key)
{
    struct counter *counter = chains[key % CHAINS];

    while (counter && counter->key != key)
        counter = counter->next;
    return counter;
}

static struct counter *add_counter(map_key key, const struct summary_entry *entry)
{
    struct counter *counter = malloc(sizeof(*counter));

    if (!counter)
        return NULL;
    *counter = (struct counter){ .next = chains[key % CHAINS], .key = key };
    summary_file_add(settings()->summary, entry, &counter->entry);
    chains[key % CHAINS] = counter;
    counter_count++;
    return counter;
}

static struct counter *add_for_reason(map_key key, const struct routine_call *call,
                                      const char *reason)
{
    struct summary_entry entry = { .library = SUMMARY_CLBLAST };

    snprintf(entry.outcome, sizeof(entry.outcome), "%s", reason ? "left alone" : "served");
    snprintf(entry.detail, sizeof(entry.detail), "%s", reason ?: "");
    if (counter_count < MAX_NAMED_CALLS)
        routine_call_format(call, entry.subject);
    else
        snprintf(entry.subject, sizeof(entry.subject), "other calls of %s",
                 call->kind.routine->name);
    return add_counter(key, &entry);
}

static struct counter *get_counter(const struct routine_call *call, const char *reason)
{
    map_key key = key_add_number(routine_call_key(call), (uintptr_t)reason);
    struct counter *counter = find_counter(key);

    if (!counter && counter_count >= MAX_NAMED_CALLS) {
        key = key_add_number(key_add_text(KEY_START, call->kind.routine->name), (uintptr_t)reason);
        counter = find_counter(key);
    }
    return counter ?: add_for_reason(key, call, reason);
}

static struct counter *add_to_tune(map_key key, const struct tally *tally)
{
    struct summary_entry entry = { .library = SUMMARY_CLBLAST, .outcome = SUMMARY_TO_TUNE };
    char call[CALL_TEXT_BYTES];

    if (counter_count >= MAX_CALLS_TO_TUNE)
        return get_counter(&tally->call, "a process made over 8,192 different calls");
    if (snprintf(entry.detail, sizeof(entry.detail), "%s", clblast_found()->path) >=
            (int)sizeof(entry.detail) ||
        snprintf(entry.subject, sizeof(entry.subject), "%s" SUMMARY_BEFORE_DEVICE "%s",
                 routine_call_format(&tally->call, call),
                 tally->device->name) >= (int)sizeof(entry.subject))
        return get_counter(&tally->call, "the library's path or the device's name is too long");
    return add_counter(key, &entry);
}

void summary_count_to_tune(const struct tally *tally)
{
    const map_key key = tally_key(tally->device, &tally->call);
    const struct counter *counter;

    devices_lock();
    counter = find_counter(key) ?: add_to_tune(key, tally);
    devices_unlock();
    if (counter && counter->entry)
        counter->entry->count++;
}

void summary_count(const struct tally *tally, const char *reason)
{
    const struct decision *decision = &tally->decision;
    const struct counter *counter;

    devices_lock();
    counter = get_counter(&tally->call, reason);
    devices_unlock();
    if (!counter || !counter->entry)
        return;
    counter->entry->count++;
    if (!reason && decision->gain > 0)
        counter->entry->saved_ns += (int64_t)(1e6 * (decision->ms - decision->ms / decision->gain));
}

void summary_note_bypass(void)
{
    static const struct summary_entry entry = {
        .count = 1,
        .library = SUMMARY_CLBLAST,
        .outcome = "not seen",
        .detail = "a process calls it without passing through the adapter",
    };
    static atomic_bool is_noted;

    if (!atomic_exchange(&is_noted, true))
        summary_file_add(settings()->summary, &entry, NULL);
}
