#include "client/clblast/tallies.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "client/clblast/backlog.h"
#include "client/clblast/settings.h"
#include "client/clblast/signals.h"

enum {
    TABLE_CALLS = 4096,
    TABLE_SLOTS = 2 * TABLE_CALLS,
};

/* Only its thread adds calls, and under the lock. Others only take its counts. */
struct tally_table {
    LIST_ENTRY(tally_table) link;
    unsigned generation;
    size_t count;
    uint16_t slots[TABLE_SLOTS]; /* 0 if free, or 1 more than a place in `tallies` */
    struct tally tallies[TABLE_CALLS];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, tally_table) tables;
static struct backlog backlog;
static atomic_bool is_pressing;

static _Thread_local struct tally_table *own_table;
static pthread_key_t thread_end;
static bool has_thread_end;

static void take_lock(void)
{
    lock_without_signals(&lock);
}

static void release_lock(void)
{
    unlock_with_signals(&lock);
}

static void move_to_backlog(struct tally *tallies, size_t count)
{
    static bool has_overflowed;

    for (struct tally *tally = tallies; tally < tallies + count; tally++) {
        if ((!tally->with_own_rows && !tally->with_token) || backlog_add(&backlog, tally))
            continue;
        if (!has_overflowed)
            settings_log("too many calls wait for the daemon, so some will not be recorded");
        has_overflowed = true;
    }
}

static void empty_table(struct tally_table *table)
{
    take_lock();
    move_to_backlog(table->tallies, table->count);
    is_pressing = backlog.list.count >= TABLE_CALLS;
    table->count = 0;
    release_lock();
    memset(table->slots, 0, sizeof(table->slots));
}

static void retire_table(void *context)
{
    struct tally_table *table = context;

    empty_table(table);
    take_lock();
    LIST_REMOVE(table, link);
    free(table);
    own_table = NULL;
    release_lock();
}

/* The parent reports what was counted before the fork. */
static void forget_in_child(void)
{
    struct tally_table *table;

    LIST_FOREACH(table, &tables, link)
        for (size_t i = 0; i < table->count; i++)
            table->tallies[i].with_own_rows = table->tallies[i].with_token = 0;
    free(backlog_take(&backlog).items);
    is_pressing = false;
    release_lock();
}

static void set_up(void)
{
    has_thread_end = pthread_key_create(&thread_end, retire_table) == 0;
    pthread_atfork(take_lock, release_lock, forget_in_child);
}

static struct tally_table *new_table(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct tally_table *table = calloc(1, sizeof(*table));

    if (!table)
        return NULL;
    pthread_once(&once, set_up);
    if (has_thread_end)
        pthread_setspecific(thread_end, table);
    take_lock();
    LIST_INSERT_HEAD(&tables, table, link);
    release_lock();
    return table;
}

/* The call's slot, or the free one where it belongs. */
static uint16_t *find_slot(struct tally_table *table, const struct adapted_device *device,
                           const struct routine_call *call)
{
    size_t at = tally_key(device, call) % TABLE_SLOTS;

    while (table->slots[at] && !tally_is_of(&table->tallies[table->slots[at] - 1], device, call))
        at = (at + 1) % TABLE_SLOTS;
    return &table->slots[at];
}

static struct tally *add_tally(struct tally fresh, unsigned generation)
{
    struct tally_table *table = own_table ?: (own_table = new_table());
    struct tally *tally;

    if (!table)
        return NULL;
    if (table->count == TABLE_CALLS || table->generation != generation)
        empty_table(table);
    table->generation = generation;
    tally = &table->tallies[table->count];
    *tally = fresh;
    take_lock();
    table->count++;
    release_lock();
    *find_slot(table, tally->device, &tally->call) = (uint16_t)table->count;
    return tally;
}

struct tally *tally_get(struct adapted_device *device, const struct routine_call *call)
{
    struct tally_table *table = own_table;
    const unsigned generation = plans_generation;
    const bool is_current = table && table->generation == generation;
    const uint16_t slot = is_current ? *find_slot(table, device, call) : 0;
    struct decision decision;
    struct tally *tally;

    if (slot)
        return &table->tallies[slot - 1];
    decision = plans_decide(device, call); /* may wait, so signals are not held yet */
    signals_hold();
    tally = add_tally((struct tally){ device, *call, decision, 0, 0 }, generation);
    signals_release();
    return tally;
}

bool tally_is_pressing(void)
{
    return is_pressing;
}

struct tally_list tally_take_all(void)
{
    struct tally_table *table;
    struct tally_list all;

    take_lock();
    LIST_FOREACH(table, &tables, link)
        move_to_backlog(table->tallies, table->count);
    all = backlog_take(&backlog);
    is_pressing = false;
    release_lock();
    return all;
}

void tally_give_back(struct tally *tallies, size_t count)
{
    take_lock();
    move_to_backlog(tallies, count);
    release_lock();
}
