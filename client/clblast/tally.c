#include "client/clblast/tally.h"

#include <stdlib.h>
#include <sys/queue.h>

enum {
    TABLE_CALLS = 4096,
    TABLE_SLOTS = 2 * TABLE_CALLS,
    BACKLOG_CALLS = 32 * TABLE_CALLS,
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
static struct tally_list backlog;
static atomic_bool is_pressing;

static _Thread_local struct tally_table *own_table;
static pthread_key_t thread_end;
static bool has_thread_end;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
    pthread_mutex_unlock(&lock);
}

static bool grow_backlog(void)
{
    const size_t capacity = backlog.capacity ? 2 * backlog.capacity : 16;
    struct tally *items;

    if (capacity > BACKLOG_CALLS)
        return false;
    items = realloc(backlog.items, capacity * sizeof(*items));
    if (items)
        backlog = (struct tally_list){ items, backlog.count, capacity };
    return items;
}

static void move_to_backlog(struct tally *tallies, size_t count)
{
    for (struct tally *tally = tallies; tally < tallies + count; tally++) {
        if (!tally->with_own_rows && !tally->with_token)
            continue;
        if (backlog.count == backlog.capacity && !grow_backlog())
            break;
        backlog.items[backlog.count++] = (struct tally){
            .device = tally->device,
            .call = tally->call,
            .decision = tally->decision,
            .with_own_rows = atomic_exchange(&tally->with_own_rows, 0),
            .with_token = atomic_exchange(&tally->with_token, 0),
        };
    }
}

static void empty_table(struct tally_table *table)
{
    take_lock();
    move_to_backlog(table->tallies, table->count);
    is_pressing = backlog.count >= TABLE_CALLS;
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
    release_lock();
    free(table);
    own_table = NULL;
}

/* The parent reports what was counted before the fork. */
static void forget_in_child(void)
{
    struct tally_table *table;

    LIST_FOREACH(table, &tables, link)
        for (size_t i = 0; i < table->count; i++)
            table->tallies[i].with_own_rows = table->tallies[i].with_token = 0;
    backlog.count = 0;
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

static bool is_tally_of(const struct tally *tally, const struct adapted_device *device,
                        const struct routine_call *call)
{
    const struct call_kind *a = &tally->call.kind, *b = &call->kind;

    return tally->device == device && a->routine == b->routine && a->precision == b->precision &&
           a->is_row_major == b->is_row_major &&
           memcmp(a->flags, b->flags, sizeof(a->flags)) == 0 &&
           memcmp(tally->call.sizes, call->sizes, sizeof(call->sizes)) == 0;
}

/* The call's slot, or the free one where it belongs. */
static uint16_t *find_slot(struct tally_table *table, const struct adapted_device *device,
                           const struct routine_call *call)
{
    size_t at = key_add_number(routine_call_key(call), (uintptr_t)device) % TABLE_SLOTS;

    while (table->slots[at] && !is_tally_of(&table->tallies[table->slots[at] - 1], device, call))
        at = (at + 1) % TABLE_SLOTS;
    return &table->slots[at];
}

static struct tally *add_tally(struct tally_table *table, struct adapted_device *device,
                               const struct routine_call *call)
{
    struct tally *tally;

    if (table->count == TABLE_CALLS)
        empty_table(table);
    tally = &table->tallies[table->count];
    *tally = (struct tally){ device, *call, plans_decide(device, call), 0, 0 };
    take_lock();
    table->count++;
    release_lock();
    *find_slot(table, device, call) = (uint16_t)table->count;
    return tally;
}

struct tally *tally_get(struct adapted_device *device, const struct routine_call *call)
{
    struct tally_table *table = own_table ?: (own_table = new_table());
    const unsigned generation = plans_generation;
    uint16_t slot;

    if (!table)
        return NULL;
    if (table->generation != generation) {
        empty_table(table);
        table->generation = generation;
    }
    slot = *find_slot(table, device, call);
    return slot ? &table->tallies[slot - 1] : add_tally(table, device, call);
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
    all = backlog;
    backlog = (struct tally_list){ 0 };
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
