#include "kernels/trial/lead.h"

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

struct assignment {
    struct trial trial;
    const struct seat *seat; /* NULL until it is given out */
};

struct lead {
    struct rig *rig;
    const struct trial_source *source;
    struct tasks tasks;
    struct seat seats[TEAM_MAX_MEMBERS];
    struct map gpus; /* that members have */

    struct assignment **assignments; /* by id; each is NULL once it has its outcome */
    size_t drawn, given;
    bool is_exhausted;
    bool has_silent; /* a task that hangs, and will not end by itself */
    size_t concluded, notes;
    struct fault first_problem;
};

static struct team_share *share_of(const struct lead *lead, size_t rank)
{
    struct team_shares *shares = &lead->rig->shares;

    if (!shares->items)
        shares->items = arena_new(lead->rig->arena, TEAM_MAX_MEMBERS, sizeof(*shares->items));
    for (; shares->count <= rank; shares->count++)
        shares->items[shares->count].task = (int64_t)shares->count;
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

/* Makes sure that a trial is ready to be given out. False if there are no more. */
static bool draw(struct lead *lead)
{
    if (lead->given == lead->drawn && !lead->is_exhausted) {
        struct assignment *next = memory_new(1, sizeof(*next));

        lead->assignments =
            memory_grow(lead->assignments, lead->drawn, sizeof(struct assignment *));
        lead->assignments[lead->drawn++] = next;
        lead->is_exhausted = !lead->source->next(lead->source->context, &next->trial);
    }
    return !lead->is_exhausted;
}

static json_t *encode_trial(const struct lead *lead, struct trial *trial, size_t id)
{
    struct team_case cases[TRIAL_MAX_CASES];
    const struct team_trial told = { (int64_t)id, trial->rows, { cases, trial->case_count } };

    lead->source->set_best(lead->source->context, trial);
    for (size_t i = 0; i < trial->case_count; i++) {
        const struct trial_case *each = &trial->cases[i];

        cases[i] = (struct team_case){ each->call, each->best_ms / rig_unit_ms(lead->rig, each) };
    }
    return team_trial_encode(&told);
}

static void give_trial(struct lead *lead, size_t rank)
{
    const size_t id = lead->given;

    if (lead->seats[rank].is_dismissed || !draw(lead)) {
        dismiss(lead, rank);
        return;
    }
    tasks_send(&lead->tasks, rank, encode_trial(lead, &lead->assignments[id]->trial, id));
    lead->assignments[id]->seat = &lead->seats[rank];
    lead->seats[rank].in_flight++;
    lead->given++;
}

static int take_joined(struct lead *lead, size_t rank, json_t *event, struct fault *fault)
{
    struct team_joined joined;

    if (team_joined_decode(&joined, event, NULL, fault) < 0)
        return -1;
    share_of(lead, rank)->node = arena_string(lead->rig->arena, joined.node);
    if (joined.gpu && map_put(&lead->gpus, key_add_text(KEY_START, joined.gpu), lead)) {
        tell(lead, rank, "left out, as another has the same GPU; ask for one task for each GPU");
        dismiss(lead, rank);
    } else {
        tasks_send(&lead->tasks, rank, json_true());
    }
    return 0;
}

static int conclude(struct lead *lead, const struct seat *seat, const struct team_outcome *told,
                    struct fault *fault)
{
    const size_t id = (size_t)told->id;
    struct assignment *assignment = id < lead->given ? lead->assignments[id] : NULL;
    struct trial_reply reply = { .verdict = told->verdict };
    struct trial *trial;

    if (!assignment || assignment->seat != seat)
        return fault_set(fault, FAULT_SYSTEM, "it was not given that variant");
    trial = &assignment->trial;
    for (size_t i = 0; told->verdict == VERDICT_PASSED && i < trial->case_count; i++) {
        if (told->times.count != trial->case_count || told->times.items[i] <= 0)
            return fault_set(fault, FAULT_SYSTEM, "it passed a variant without timing it");
        reply.ms[i] = told->times.items[i] * rig_unit_ms(lead->rig, &trial->cases[i]);
    }
    fault_describe(&reply.fault, FAULT_INVALID, "%s", told->detail ?: "");
    trial->build_seconds = told->build_seconds;
    trial->run_seconds = told->run_seconds;
    rig_conclude(lead->rig, lead->source, trial, &reply);
    free(assignment);
    lead->assignments[id] = NULL;
    return 0;
}

static int take_outcome(struct lead *lead, size_t rank, json_t *event, struct fault *fault)
{
    struct seat *seat = &lead->seats[rank];
    struct team_outcome outcome;
    struct arena arena = { 0 };
    const int r = team_outcome_decode(&outcome, event, &arena, fault)
                      ?: conclude(lead, seat, &outcome, fault);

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
        give_trial(lead, rank);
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
        /* Read before waiting, so that a slow lead does not take its members for silent. */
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
    const struct rig *rig = lead->rig;
    json_auto_t *work = rig->kind->write_order(rig->context);
    const struct team_order order = { rig->kind->command, work,         *rig->device,
                                      rig->backend,       rig->setting, rig->calibration };

    if (tasks_start(&lead->tasks, &order, fault) < 0)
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

int lead_run(struct rig *rig, const struct trial_source *source, double end, struct fault *fault)
{
    AUTO_FREE struct lead *lead = memory_new(1, sizeof(*lead));
    int r = 0;

    lead->rig = rig;
    lead->source = source;
    rig_stop(rig); /* a member has this device too */
    if (clock_seconds() < end && draw(lead)) {
        r = run_team(lead, end, fault);
        tasks_stop(&lead->tasks, lead->has_silent ? HASTY_STOP_SECONDS : STOP_SECONDS);
    }
    for (size_t rank = 0; rank < TEAM_MAX_MEMBERS; rank++)
        buffer_free(&lead->seats[rank].event);
    for (size_t id = 0; id < lead->drawn; id++)
        free(lead->assignments[id]);
    free(lead->assignments);
    map_free(&lead->gpus);
    return r;
}
