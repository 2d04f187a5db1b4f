#include "daemon/cache/ledger.h"

#include <search.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "tables/base/memory.h"

enum {
    /* An entry costs at least this fraction of the limit, which bounds the daemon's memory. */
    MAX_ENTRIES = 250000,
    STALE_SECONDS = 7 * 24 * 3600,
};

struct line {
    struct entry_name name; /* first, so that a name can stand for its line in the tree */
    TAILQ_ENTRY(line) link;
    uint64_t bytes;
    time_t used;
};

struct tally {
    json_int_t entries, bytes, hits, misses;
    double saved_seconds;
};

struct account {
    LIST_ENTRY(account) link;
    char *owner;
    void *tree;
    TAILQ_HEAD(, line) by_use; /* the least recently used is first */
    uint64_t cost;
    struct tally tallies[ENTRY_LIBRARIES];
};

static void unlock(struct ledger **ledger)
{
    pthread_mutex_unlock(&(*ledger)->lock);
}

/* Holds the lock until the function returns. */
#define LOCK(ledger)                                                                               \
    __attribute__((unused)) AUTO(unlock) struct ledger *locked = (ledger);                         \
    pthread_mutex_lock(&(ledger)->lock)

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static struct account *open_account(struct ledger *ledger, const char *owner)
{
    struct account *account;

    LIST_FOREACH(account, &ledger->accounts, link)
        if (strcmp(account->owner, owner) == 0)
            return account;
    account = memory_new(1, sizeof(*account));
    account->owner = memory_printf("%s", owner);
    TAILQ_INIT(&account->by_use);
    LIST_INSERT_HEAD(&ledger->accounts, account, link);
    return account;
}

static struct line *find_line(const struct account *account, const struct entry_name *name)
{
    struct line **found = tfind(name, &account->tree, compare_names);

    return found ? *found : NULL;
}

static struct tally *tally_of(struct account *account, const struct entry_name *name)
{
    return &account->tallies[entry_library(name->text)];
}

/* `sign` is 1 or -1. */
static void bill(struct ledger *ledger, struct account *account, const struct line *line, int sign)
{
    const uint64_t cost = MAX(line->bytes, ledger->limit / MAX_ENTRIES);
    struct tally *tally = tally_of(account, &line->name);

    ledger->cost += sign * cost;
    account->cost += sign * cost;
    tally->entries += sign;
    tally->bytes += sign * (json_int_t)line->bytes;
}

/* The caller puts it in `by_use`. */
static struct line *add_line(struct ledger *ledger, struct account *account, struct line value)
{
    struct line *line = memory_new(1, sizeof(*line));

    *line = value;
    (void)memory_check(tsearch(line, &account->tree, compare_names));
    bill(ledger, account, line, 1);
    return line;
}

/* Takes NULL. */
static void remove_line(struct ledger *ledger, struct account *account, struct line *line)
{
    if (!line)
        return;
    bill(ledger, account, line, -1);
    tdelete(line, &account->tree, compare_names);
    TAILQ_REMOVE(&account->by_use, line, link);
    free(line);
}

void ledger_init(struct ledger *ledger, uint64_t limit)
{
    *ledger = (struct ledger){ .lock = PTHREAD_MUTEX_INITIALIZER, .limit = limit };
}

void ledger_free(struct ledger *ledger)
{
    for (struct account *account = LIST_FIRST(&ledger->accounts), *next; account; account = next) {
        next = LIST_NEXT(account, link);
        tdestroy(account->tree, free);
        free(account->owner);
        free(account);
    }
}

void ledger_add(struct ledger *ledger, const struct entry_id *id, uint64_t bytes)
{
    LOCK(ledger);
    struct account *account = open_account(ledger, id->owner);
    struct line *line;

    remove_line(ledger, account, find_line(account, &id->name));
    line = add_line(ledger, account, (struct line){ id->name, .bytes = bytes, .used = time(NULL) });
    TAILQ_INSERT_TAIL(&account->by_use, line, link);
}

void ledger_add_old(struct ledger *ledger, const struct entry_id *id, uint64_t bytes, time_t used)
{
    LOCK(ledger);
    struct account *account = open_account(ledger, id->owner);
    struct line *line;

    if (find_line(account, &id->name))
        return;
    line = add_line(ledger, account, (struct line){ id->name, .bytes = bytes, .used = used });
    TAILQ_INSERT_HEAD(&account->by_use, line, link);
}

void ledger_remove(struct ledger *ledger, const struct entry_id *id)
{
    LOCK(ledger);
    struct account *account = open_account(ledger, id->owner);

    remove_line(ledger, account, find_line(account, &id->name));
}

void ledger_clear(struct ledger *ledger, const char *owner)
{
    LOCK(ledger);
    struct account *account;

    LIST_FOREACH(account, &ledger->accounts, link) {
        if (owner && strcmp(account->owner, owner) != 0)
            continue;
        tdestroy(account->tree, free);
        account->tree = NULL;
        TAILQ_INIT(&account->by_use);
        ledger->cost -= account->cost;
        account->cost = 0;
        for (size_t i = 0; i < ENTRY_LIBRARIES; i++)
            account->tallies[i].entries = account->tallies[i].bytes = 0;
    }
}

void ledger_count(struct ledger *ledger, const struct entry_id *asked,
                  const struct entry_id *served, double seconds)
{
    LOCK(ledger);
    struct tally *tally = tally_of(open_account(ledger, asked->owner), &asked->name);
    struct account *holder;
    struct line *line;

    if (!served) {
        tally->misses++;
        return;
    }
    tally->hits++;
    tally->saved_seconds += seconds;
    holder = open_account(ledger, served->owner);
    line = find_line(holder, &served->name);
    if (line) {
        line->used = time(NULL);
        TAILQ_REMOVE(&holder->by_use, line, link);
        TAILQ_INSERT_TAIL(&holder->by_use, line, link);
    }
}

bool ledger_find_shared(struct ledger *ledger, struct entry_id *id)
{
    LOCK(ledger);
    const struct account *account;

    LIST_FOREACH(account, &ledger->accounts, link) {
        if (strncmp(account->owner, LEDGER_SHARED, strlen(LEDGER_SHARED)) == 0 &&
            find_line(account, &id->name)) {
            snprintf(id->owner, sizeof(id->owner), "%s", account->owner);
            return true;
        }
    }
    return false;
}

/* The owner who holds the most gives way, so that nobody can push another below an equal share.
 * What has not been used for long goes before that, or owners who have left would keep theirs. */
static struct account *choose_loser(const struct ledger *ledger)
{
    struct account *account, *largest = NULL, *stalest = NULL;
    time_t oldest = time(NULL) - STALE_SECONDS;

    LIST_FOREACH(account, &ledger->accounts, link) {
        const struct line *first = TAILQ_FIRST(&account->by_use);

        if (first && (!largest || account->cost > largest->cost))
            largest = account;
        if (first && first->used < oldest) {
            stalest = account;
            oldest = first->used;
        }
    }
    return stalest ?: largest;
}

uint64_t ledger_evict(struct ledger *ledger, bool is_forced, struct entry_id *victim)
{
    LOCK(ledger);
    struct account *loser = is_forced || ledger->cost > ledger->limit ? choose_loser(ledger) : NULL;
    struct line *line = loser ? TAILQ_FIRST(&loser->by_use) : NULL;
    uint64_t bytes;

    if (!line)
        return 0;
    snprintf(victim->owner, sizeof(victim->owner), "%s", loser->owner);
    victim->name = line->name;
    bytes = line->bytes;
    remove_line(ledger, loser, line);
    ledger->evicted++;
    return bytes;
}

static json_t *describe_tallies(const struct tally *tallies)
{
    json_t *list = json_array();

    for (size_t i = 0; i < ENTRY_LIBRARIES; i++)
        json_array_append_new(list,
                              json_pack("{ss sI sI sI sI sf}", "library", entry_libraries[i],
                                        "entries", tallies[i].entries, "bytes", tallies[i].bytes,
                                        "hits", tallies[i].hits, "misses", tallies[i].misses,
                                        "saved_seconds", tallies[i].saved_seconds));
    return list;
}

json_t *ledger_describe(struct ledger *ledger)
{
    LOCK(ledger);
    struct tally sums[ENTRY_LIBRARIES] = { 0 };
    const struct account *account;

    LIST_FOREACH(account, &ledger->accounts, link) {
        for (size_t i = 0; i < ENTRY_LIBRARIES; i++) {
            sums[i].entries += account->tallies[i].entries;
            sums[i].bytes += account->tallies[i].bytes;
            sums[i].hits += account->tallies[i].hits;
            sums[i].misses += account->tallies[i].misses;
            sums[i].saved_seconds += account->tallies[i].saved_seconds;
        }
    }
    return json_pack("{sI sI so}", "limit", (json_int_t)ledger->limit, "evicted",
                     (json_int_t)ledger->evicted, "libraries", describe_tallies(sums));
}

json_t *ledger_describe_owners(struct ledger *ledger, const char *only)
{
    LOCK(ledger);
    json_t *list = json_array();
    const struct account *account;

    LIST_FOREACH(account, &ledger->accounts, link)
        if (!only || strcmp(account->owner, only) == 0)
            json_array_append_new(list, json_pack("{so so}", "user", owner_to_json(account->owner),
                                                  "libraries", describe_tallies(account->tallies)));
    return list;
}
