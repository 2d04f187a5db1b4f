#include "daemon/fleet/errand.h"

#include <sys/param.h>

#include "daemon/fleet/waits.h"
#include "daemon/log.h"
#include "tables/base/text.h"

enum {
    FIRST_BACKOFF_MS = 500,
    LAST_BACKOFF_MS = 60 * 1000,
};

struct errand *errand_new(struct fleet *fleet, const char *name)
{
    struct errand *errand = memory_new(1, sizeof(*errand));

    *errand = (struct errand){ .fleet = fleet, .id = ++fleet->last_id };
    errand->began_ms = uv_now(fleet->link.loop);
    snprintf(errand->name, sizeof(errand->name), "%s", name);
    snprintf(errand->owner, sizeof(errand->owner), "%.*s", (int)strcspn(name, "/"), name);
    LIST_INSERT_HEAD(&fleet->errands, errand, link);
    return errand;
}

struct errand *errand_find(const struct fleet *fleet, const char *name)
{
    struct errand *errand;

    LIST_FOREACH(errand, &fleet->errands, link)
        if (strcmp(errand->name, name) == 0)
            return errand;
    return NULL;
}

void errand_end(struct errand *errand)
{
    struct fleet *fleet = errand->fleet;

    LIST_REMOVE(errand, link);
    waits_end(fleet, errand, errand->saved_seconds);
    free(errand);
    if (json_object_size(fleet->backlog.unsent) > 0) {
        uv_async_send(&fleet->has_work);
    } else {
        fleet->write_fault.message[0] = '\0';
        fleet->backoff_ms = 0;
    }
}

void errands_note_problem(struct fault *fault, const char *problem)
{
    struct fault new;

    fault_describe(&new, FAULT_STORAGE, "%s", problem);
    if (strcmp(text_make_printable(new.message), fault->message) != 0)
        log_limited("the fleet store: %s", new.message);
    *fault = new;
}

void errand_fail(struct errand *errand, const char *problem)
{
    struct fleet *fleet = errand->fleet;
    const uint64_t now = uv_now(fleet->link.loop);
    const bool has_result = errand->is_writing || errand->is_from_backlog;

    fleet->errors++;
    if (!fleet->disk->server->is_stopping)
        errands_note_problem(has_result ? &fleet->write_fault : &fleet->read_fault, problem);
    fleet->is_down |= errand->is_probe;
    if (has_result)
        backlog_add(&fleet->backlog, errand->name);
    if (has_result && now >= fleet->retry_ms) {
        fleet->backoff_ms = MIN(2 * fleet->backoff_ms ?: FIRST_BACKOFF_MS, LAST_BACKOFF_MS);
        fleet->retry_ms = now + fleet->backoff_ms;
    }
    errand_end(errand);
}

void errand_ask(struct errand *errand, struct fleet_message request, int value, errand_step *next)
{
    struct link *link = &errand->fleet->link;
    struct fault fault;

    request.id = errand->id;
    request.limit = link->options->bytes;
    if (!request.name[0])
        memcpy(request.name, errand->name, sizeof(request.name));
    errand->next = next;
    errand->is_writing = request.verb != FLEET_GET;
    errand->writes += errand->is_writing;
    if (link_send(link, &request, value, &fault) < 0)
        errand_fail(errand, fault.message);
}

void errands_take_reply(void *context, const struct fleet_message *reply, int value)
{
    struct fleet *fleet = context;
    struct errand *errand = LIST_FIRST(&fleet->errands);
    errand_step *step;

    while (errand && errand->id != reply->id)
        errand = LIST_NEXT(errand, link);
    if (!errand || !errand->next)
        return;
    if (reply->outcome == FLEET_FAILED) {
        errand_fail(errand, reply->problem);
        return;
    }
    if (reply->outcome == FLEET_REJECTED) {
        fleet->rejected++;
        log_limited("ignored %s in the fleet store: it is damaged, or has another key",
                    reply->name);
    }
    fleet->sent += errand->is_writing;
    step = errand->next;
    errand->next = NULL;
    step(errand, reply, value);
}

/* Those that wait for the kernel cache's threads end when those have done. */
void errands_lose(void *context)
{
    static const char ended[] = "paramd-fleet has ended";
    struct fleet *fleet = context;

    fleet->is_down = true;
    if (!fleet->disk->server->is_stopping)
        errands_note_problem(&fleet->read_fault, ended);
    for (struct errand *errand = LIST_FIRST(&fleet->errands), *next; errand; errand = next) {
        next = LIST_NEXT(errand, link);
        if (errand->next)
            errand_fail(errand, ended);
    }
}
