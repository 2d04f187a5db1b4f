#include "kernels/trial/team/lead.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/base/clock.h"
#include "kernels/base/event.h"
#include "kernels/trial/team/lines.h"
#include "kernels/trial/team/tasks.h"
#include "tables/base/document.h"

enum {
    SILENT_SECONDS = 10, /* a task's relay speaks every second */
    STOP_SECONDS = 10,
    HASTY_STOP_SECONDS = 2,
    MOST_NOTES = 32,
};

struct seat {
    double heard_at;     /* on clock_seconds; 0 if its task has not spoken, or has gone */
    struct buffer event; /* the pieces so far */
    size_t in_flight;
    bool is_dismissed;
};

struct lead {
    const struct lead_setup *setup;
    struct tasks tasks;
    struct seat seats[TEAM_MAX_MEMBERS];
    struct map holders; /* of each candidate in flight */
    struct map gpus;    /* that members have */

    struct team_candidate next; /* drawn, but not yet given out */
    bool is_exhausted;
    bool has_silent; /* a task that hangs, and will not end by itself */
    size_t concluded, notes;
    struct fault first_problem;
};

bool lead_is_wanted(void)
{
    return getenv(TEAM_VARIABLE) != NULL;
}

static struct team_share *share_of(const struct lead *lead, size_t rank)
{
    struct team_shares *shares = lead->setup->shares;

    for (; shares->count <= rank; shares->count++) {
        shares->items = memory_grow(shares->items, shares->count, sizeof(*shares->items));
        shares->items[shares->count] = (struct team_share){ .task = (int64_t)shares->count };
    }
    return &shares->items[rank];
}

static bool may_add_note(struct lead *lead)
{
    if (lead->notes == MOST_NOTES)
        event_say(WORKER_EVENT_NOTE, "further notes about workers are left out");
    return lead->notes++ < MOST_NOTES;
}

static void tell(struct lead *lead, size_t rank, const char *message)
{
    if (may_add_note(lead))
        event_say(WORKER_EVENT_NOTE, "worker %zu on %s: %s", rank,
                  share_of(lead, rank)->node ?: "an unknown node", message);
}

static void remember_problem(struct lead *lead, const char *message)
{
    if (!lead->first_problem.message[0])
        fault_describe(&lead->first_problem, FAULT_SYSTEM, "%s", message);
}

static void lose(struct lead *lead, size_t rank, const char *reason)
{
    struct seat *seat = &lead->seats[rank];
    struct fault message;

    if (!seat->is_dismissed || seat->in_flight > 0) {
        fault_describe(&message, FAULT_SYSTEM, "%s; the search goes on without it", reason);
        tell(lead, rank, message.message);
        remember_problem(lead, reason);
        share_of(lead, rank)->lost = true;
    }
    seat->heard_at = 0;
    seat->in_flight = 0;
    seat->is_dismissed = true;
}

static void dismiss(struct lead *lead, size_t rank)
{
    lead->seats[rank].is_dismissed = true;
    tasks_send(&lead->tasks, rank, json_null());
}

static bool draw(struct lead *lead)
{
    size_t id = 0;

    if (!lead->next.variant && !lead->is_exhausted) {
        lead->next.variant = lead->setup->source->next(lead->setup->context, &id);
        lead->next.id = (int64_t)id;
        lead->is_exhausted = !lead->next.variant;
    }
    return !lead->is_exhausted;
}

static map_key key_of_candidate(int64_t id)
{
    return key_add_number(KEY_START, (uint64_t)id);
}

static void give_candidate(struct lead *lead, size_t rank)
{
    if (lead->seats[rank].is_dismissed || !draw(lead)) {
        dismiss(lead, rank);
        return;
    }
    tasks_send(&lead->tasks, rank, team_candidate_encode(&lead->next));
    map_put(&lead->holders, key_of_candidate(lead->next.id), &lead->seats[rank]);
    lead->seats[rank].in_flight++;
    json_decref(lead->next.variant);
    lead->next.variant = NULL;
}

static int take_joined(struct lead *lead, size_t rank, json_t *event, struct fault *fault)
{
    struct team_joined joined;

    if (team_joined_decode(&joined, event, NULL, fault) < 0)
        return -1;
    share_of(lead, rank)->node = arena_string(lead->setup->arena, joined.node);
    if (joined.gpu && map_put(&lead->gpus, key_add_text(KEY_START, joined.gpu), lead)) {
        tell(lead, rank, "left out, as another has the same GPU; ask for one task for each GPU");
        dismiss(lead, rank);
    } else {
        tasks_send(&lead->tasks, rank, json_true());
    }
    return 0;
}

static int take_outcome(struct lead *lead, size_t rank, json_t *event, struct fault *fault)
{
    struct seat *seat = &lead->seats[rank];
    struct team_outcome outcome;
    struct arena arena = { 0 };
    int r = team_outcome_decode(&outcome, event, &arena, fault);

    if (r == 0 && map_put(&lead->holders, key_of_candidate(outcome.id), lead) != seat)
        r = fault_set(fault, FAULT_SYSTEM, "it was not given that variant");
    if (r == 0)
        r = lead->setup->source->conclude(lead->setup->context, &outcome, fault);
    if (r == 0) {
        seat->in_flight -= seat->in_flight > 0;
        share_of(lead, rank)->trials++;
        lead->concluded++;
    }
    arena_free(&arena);
    return r;
}

static int take_event(struct lead *lead, size_t rank, json_t *event, struct fault *fault)
{
    const char *name = document_text(event, "event") ?: "";
    const char *message = document_text(event, "message") ?: "";

    if (strcmp(name, TEAM_EVENT_JOINED) == 0)
        return take_joined(lead, rank, event, fault);
    if (strcmp(name, TEAM_EVENT_OUTCOME) == 0)
        return take_outcome(lead, rank, event, fault);
    if (strcmp(name, TEAM_EVENT_WANT) == 0)
        give_candidate(lead, rank);
    else if (strcmp(name, WORKER_EVENT_NOTE) == 0)
        tell(lead, rank, message);
    else if (strcmp(name, WORKER_EVENT_ERROR) == 0)
        return fault_set(fault, FAULT_SYSTEM, "%s", message);
    return event ? 0 : fault_set(fault, FAULT_SYSTEM, "it sent a garbled event");
}

static void take_piece(struct lead *lead, size_t rank, enum line_mark mark, const char *piece)
{
    struct seat *seat = &lead->seats[rank];
    json_auto_t *event = NULL;
    struct fault fault;

    seat->heard_at = clock_seconds();
    if (mark == LINE_GONE) {
        lose(lead, rank, "it has ended");
        tasks_send(&lead->tasks, rank, json_false());
        return;
    }
    buffer_append(&seat->event, piece, strlen(piece));
    if (mark == LINE_MORE)
        return;
    event = json_loadb(seat->event.data ?: "", seat->event.size, 0, NULL);
    buffer_free(&seat->event);
    if (take_event(lead, rank, event, &fault) < 0)
        lose(lead, rank, fault.message);
}

/* Slurm's own messages are for the user. What drivers print goes to the log. */
static void take_other_line(struct lead *lead, const char *line)
{
    if (strncmp(line, "srun: ", 6) != 0 && strncmp(line, "slurmstepd", 10) != 0) {
        fprintf(stderr, "%s\n", line);
        return;
    }
    remember_problem(lead, line);
    if (may_add_note(lead))
        event_say(WORKER_EVENT_NOTE, "%s", line);
}

static void take_line(void *lead, char *line)
{
    char *mark = line;
    const size_t rank = *line == '@' ? strtoul(line + 1, &mark, 10) : 0;

    if (mark > line + 1 && rank < TEAM_MAX_MEMBERS &&
        (*mark == LINE_MORE || *mark == LINE_LAST || *mark == LINE_GONE))
        take_piece(lead, rank, *mark, mark + 1);
    else
        take_other_line(lead, line);
}

struct attendance {
    size_t present, in_flight;
};

/* Gives up on the members that have not been heard since `silent_since`, and counts the others. */
static struct attendance review_seats(struct lead *lead, double silent_since)
{
    struct attendance attendance = { 0 };

    for (size_t rank = 0; rank < TEAM_MAX_MEMBERS; rank++) {
        if (lead->seats[rank].heard_at > 0 && lead->seats[rank].heard_at < silent_since) {
            lose(lead, rank, "it has stopped answering");
            lead->has_silent = true;
        }
        attendance.present += lead->seats[rank].heard_at > 0;
        attendance.in_flight += lead->seats[rank].in_flight;
    }
    return attendance;
}

/* False if the members were all lost while there was more to do. */
static bool serve(struct lead *lead, double end)
{
    while (clock_seconds() < end) {
        /* Taken first, so that the lead's own slowness is not held against a member. */
        const double silent_since = clock_seconds() - SILENT_SECONDS;
        const bool has_tasks =
            tasks_receive(&lead->tasks, fmin(end - clock_seconds(), 1), take_line, lead);
        const struct attendance attendance =
            review_seats(lead, has_tasks ? silent_since : INFINITY);

        if (attendance.in_flight == 0 && lead->is_exhausted)
            break;
        if (!has_tasks || (lead->has_silent && attendance.present == 0))
            return false;
    }
    return true;
}

static int run_team(struct lead *lead, double end, struct fault *fault)
{
    if (tasks_start(&lead->tasks, &lead->setup->order, fault) < 0)
        return -1;
    if (serve(lead, end)) {
        if (lead->concluded == 0)
            event_say(WORKER_EVENT_NOTE, "the budget ended before any worker finished a trial");
        return 0;
    }
    if (lead->concluded == 0)
        return fault_set(fault, FAULT_SYSTEM, "no worker could run trials: %s",
                         lead->first_problem.message[0] ? lead->first_problem.message
                                                        : "they ended without a word");
    event_say(WORKER_EVENT_NOTE, "every worker is lost, so the search goes on with one device");
    return 1;
}

int lead_run(const struct lead_setup *setup, double end, struct fault *fault)
{
    struct lead *lead = memory_new(1, sizeof(*lead));
    int r = 0;

    lead->setup = setup;
    if (clock_seconds() < end && draw(lead)) {
        r = run_team(lead, end, fault);
        tasks_stop(&lead->tasks, lead->has_silent ? HASTY_STOP_SECONDS : STOP_SECONDS);
    }
    for (size_t rank = 0; rank < TEAM_MAX_MEMBERS; rank++)
        buffer_free(&lead->seats[rank].event);
    json_decref(lead->next.variant);
    map_free(&lead->holders);
    map_free(&lead->gpus);
    free(lead);
    return r;
}
