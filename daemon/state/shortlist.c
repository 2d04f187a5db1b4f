#include "daemon/state/shortlist.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "daemon/state/measured.h"
#include "daemon/state/usage_table.h"
#include "daemon/unused.h"
#include "tables/base/document.h"
#include "tables/calls/offer.h"
#include "tables/values/owner.h"

#define NO_TURN SIZE_MAX

struct ranked_call {
    struct used_call used;
    size_t turn;  /* its best place among any one user's wanted calls, or NO_TURN */
    map_key user; /* that one */
    bool has_other_version;
};

struct chooser {
    struct shortlist *list;
    struct measured measured;
    const char *only_device;  /* or NULL */
    struct ranked_call **all; /* list->available of them */
    struct map by_key;

    map_key user; /* whose rows are being read */
    size_t turn;

    /* The calls from another version of the library, and one such version. */
    size_t other_count;
    const char *other_version, *installed_version;
};

static struct ranked_call *find_or_add(struct chooser *chooser, const char *device,
                                       const struct routine_call *call)
{
    const map_key key = key_add_text(routine_call_key(call), device);
    struct ranked_call *each = map_get(&chooser->by_key, key);
    struct shortlist *list = chooser->list;

    if (each)
        return each;
    each = arena_new(&list->arena, 1, sizeof(*each));
    each->used = (struct used_call){ arena_string(&list->arena, device), .call = *call };
    each->turn = NO_TURN;
    map_put(&chooser->by_key, key, each);
    chooser->all = memory_grow(chooser->all, list->available, sizeof(struct ranked_call *));
    chooser->all[list->available++] = each;
    return each;
}

static bool note_other_version(struct chooser *chooser, struct ranked_call *each,
                               const char *version)
{
    const char *installed = node_library_version(&chooser->measured.catalog->node,
                                                 each->used.call.kind.routine->library);

    if (!version || !installed || strcmp(version, installed) == 0)
        return false;
    if (!chooser->other_version) {
        chooser->other_version = arena_string(&chooser->list->arena, version);
        chooser->installed_version = installed;
    }
    chooser->other_count += !each->has_other_version;
    each->has_other_version = true;
    return true;
}

static bool needs_tuning(struct chooser *chooser, const struct used_call *used)
{
    char text[CALL_TEXT_BYTES];

    return routine_size_count(used->call.kind.routine) <= EVIDENCE_MAX_SIZES &&
           !json_object_get(chooser->list->excluded, routine_call_format(&used->call, text)) &&
           !measured_has_evidence(&chooser->measured, used->device, &used->call) &&
           !(chooser->list->takes == SHORTLIST_NEVER_RACED &&
             measured_was_raced(&chooser->measured, used->device, &used->call));
}

static enum visit add_row(void *context, json_t *row, UNUSED struct fault *fault)
{
    const map_key user = key_add_text(KEY_START, owner_of(row).text);
    struct chooser *chooser = context;
    struct ranked_call *each;
    struct routine_call call;
    struct fault ignored;
    bool is_other;

    if (routine_call_parse(&call, document_text(row, "call") ?: "", &ignored) < 0)
        return VISIT_NEXT;
    each = find_or_add(chooser, chooser->only_device ?: document_text(row, "device"), &call);
    each->used.count = MIN(each->used.count + document_integer(row, "count"), USAGE_MAX_COUNT);
    each->used.spent_seconds += document_number(row, "spent_seconds");
    is_other = note_other_version(chooser, each, document_text(row, "library_version"));

    if (user != chooser->user)
        chooser->turn = 0;
    chooser->user = user;
    if (chooser->turn < MIN(each->turn, chooser->list->most) &&
        (chooser->list->takes == SHORTLIST_ANY ||
         (!is_other && needs_tuning(chooser, &each->used)))) {
        each->turn = chooser->turn++;
        each->user = chooser->user;
    }
    return VISIT_NEXT;
}

static int compare_costs(const void *left, const void *right)
{
    const struct used_call *a = left, *b = right;

    return (a->spent_seconds < b->spent_seconds) - (a->spent_seconds > b->spent_seconds);
}

static int compare_turns(const void *left, const void *right)
{
    const struct ranked_call *a = *(void *const *)left, *b = *(void *const *)right;

    if (a->turn != b->turn)
        return a->turn < b->turn ? -1 : 1;
    return compare_costs(&a->used, &b->used);
}

static void take_first_turns(struct shortlist *list, struct ranked_call **all)
{
    const size_t most = MIN(list->most, list->available);

    qsort(all, list->available, sizeof(struct ranked_call *), compare_turns);
    list->calls = arena_new(&list->arena, most, sizeof(*list->calls));
    for (; list->count < most && all[list->count]->turn != NO_TURN; list->count++)
        list->calls[list->count] = all[list->count]->used;
    for (size_t i = 0; i < list->count; i++) {
        double of_same_user = 0;

        for (size_t j = 0; j < list->count; j++)
            of_same_user += all[j]->user == all[i]->user;
        list->calls[i].share = 1 / of_same_user;
    }
    qsort(list->calls, list->count, sizeof(*list->calls), compare_costs);
}

int shortlist_fill(struct shortlist *list, struct disk_thread *disk, const json_t *filter,
                   struct fault *fault)
{
    struct chooser chooser = {
        .list = list,
        .measured = { .catalog = &disk->latest->catalog, .store = &disk->state.store },
        .only_device = document_text(filter, "device"),
    };
    const int r = usage_table_visit_calls(&disk->state.store, filter, add_row, &chooser, fault);

    if (r == 0 && chooser.all)
        take_first_turns(list, chooser.all);
    if (chooser.other_version)
        list->warning = json_sprintf(
            "%zu of the recorded calls came from programs with another version of the library, "
            "such as %s. Those programs get no rows that were tuned with the installed %s; "
            "`paramctl usage` names them",
            chooser.other_count, chooser.other_version, chooser.installed_version);
    free(chooser.all);
    map_free(&chooser.by_key);
    measured_free(&chooser.measured);
    return r;
}

void shortlist_free(struct shortlist *list)
{
    json_decref(list->warning);
    arena_free(&list->arena);
}
