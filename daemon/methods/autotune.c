/* Serving Triton's autotuner: which config to use, and what a process found when it had to tune. */
#include <stdlib.h>
#include <sys/param.h>

#include "daemon/daemon.h"
#include "daemon/methods/triton_request.h"
#include "daemon/rpc/methods.h"
#include "tables/base/document.h"
#include "tables/base/text.h"
#include "tables/triton/choose.h"
#include "tables/triton/draft.h"

enum {
    MAX_WAIT_SECONDS = 24 * 60 * 60,
};

static void choose(const struct call *call, const struct triton_question *question,
                   struct triton_choice *choice)
{
    struct daemon *daemon = call->daemon;

    triton_choose(&daemon->snapshot->catalog.triton,
                  own_records_use(&daemon->disk.own, call->user->uid, question->id), question,
                  choice);
}

/* `entry` has the count and the seconds. `chosen` is the config's index, or -1. */
static void add_usage(const struct call *call, const json_t *request, int chosen,
                      struct usage_entry entry)
{
    json_auto_t *config = chosen < 0 ? NULL : triton_config(request, (size_t)chosen);
    char *applied = config ? triton_values_format(config) : NULL;
    char *launch = usage_describe_launch(request);

    entry.user = call->user->uid;
    entry.program = document_text(request, "program") ?: "";
    entry.device = document_text(request, "device");
    entry.launch = launch;
    entry.applied = applied;
    entry.last_seen = time(NULL);
    usage_batch_add(&call->daemon->disk.recorded, &entry);
    free(launch);
    free(applied);
}

static json_t *describe_choice(const struct triton_choice *choice, size_t count)
{
    json_t *allowed;

    if (choice->index >= 0)
        return json_pack("{si ss sb}", "choice", choice->index, "origin",
                         triton_choice_origin(choice), "checked", choice->is_checked);
    allowed = json_array();
    for (size_t i = 0; i < count; i++)
        if (choice->standings[i] == TRITON_ALLOWED)
            json_array_append_new(allowed, json_integer((json_int_t)i));
    return json_pack("{so}", "tune", allowed);
}

/* NULL if the caller may wait, and another process is tuning. */
static json_t *decide(struct call *call, const struct triton_question *question,
                      enum claim_turn turn)
{
    struct usage_entry usage = { .count = 1 };
    struct triton_choice choice;

    choose(call, question, &choice);
    if (choice.index < 0 && !claims_take(&call->daemon->claims, call, question->id) &&
        turn == CLAIM_MAY_WAIT)
        return NULL;
    if (choice.answer.record)
        usage.saved_seconds = document_number(choice.answer.record->head, "seconds");
    add_usage(call, question->json, choice.index, usage);
    return describe_choice(&choice, question->count);
}

static json_t *decide_for_waiter(struct call *call, json_t *request, enum claim_turn turn)
{
    struct triton_question question = { 0 };
    struct fault checked_before;
    json_t *result;

    triton_question_read(&question, request, &checked_before);
    result = decide(call, &question, turn);
    triton_question_free(&question);
    return result;
}

static void answer(struct call *call, const struct triton_question *question, double timeout)
{
    json_t *result = decide(call, question, timeout > 0 ? CLAIM_MAY_WAIT : CLAIM_OUT_OF_TIME);

    if (!result && claims_wait(&call->daemon->claims, call, question->id, question->json,
                               MIN(timeout, MAX_WAIT_SECONDS), decide_for_waiter))
        return;
    call_reply(call, result ?: decide(call, question, CLAIM_OUT_OF_TIME));
}

static int read_question(const struct call *call, struct triton_question *question,
                         struct fault *fault)
{
    json_auto_t *request = NULL;

    if (triton_request_read(call, &request, fault) < 0)
        return -1;
    return triton_question_read(question, request, fault);
}

int method_autotune(struct call *call, struct fault *fault)
{
    const double timeout = arguments_number(call->arguments, ARG_TIMEOUT, 0);
    const bool observes = arguments_flag(call->arguments, ARG_OBSERVE, false);
    struct triton_question question;
    int r;

    if (!(timeout >= 0))
        return fault_set(fault, FAULT_BAD_REQUEST, "'timeout' must be 0 or more seconds");
    if (read_question(call, &question, fault) < 0)
        return -1;
    r = observes ? 0 : catalog_check_delivery(&call->daemon->snapshot->catalog, fault);
    if (observes || r < 0)
        add_usage(call, question.json, -1, (struct usage_entry){ .count = 1 });
    if (observes)
        call_reply(call, json_pack("{s[]}", "tune"));
    else if (r == 0)
        answer(call, &question, timeout);
    triton_question_free(&question);
    return r;
}

/* A note is often an exception's text. Its length is no reason to lose a record. */
static void shorten_note(json_t *json)
{
    char note[TRITON_MAX_TEXT_BYTES + 1];

    if (!document_text(json, "note"))
        return;
    snprintf(note, sizeof(note), "%s", document_text(json, "note"));
    json_object_set_new(json, "note", json_string(text_scrub(note)));
}

static void keep_record(const struct call *call, const struct triton_question *question)
{
    struct own_records *records = &call->daemon->disk.own;
    json_auto_t *json = json_copy(question->json);
    struct triton_question tuned = *question;
    const uid_t uid = call->user->uid;
    struct triton_record *record;

    tuned.json = json;
    shorten_note(json);
    json_object_del(json, "program");
    triton_request_sign(call, json);
    record = triton_record_update(own_records_find(records, uid, question->id), &tuned);
    if (record)
        own_records_put(records, uid, record);
    disk_save_own_records(&call->daemon->disk);
}

static void accept_outcomes(struct call *call, const struct triton_question *question)
{
    const struct usage_entry usage = { .spent_seconds =
                                           document_number(question->json, "seconds") };
    struct triton_choice choice;

    /* If another process finished first, its record stands: all must get the same config. */
    choose(call, question, &choice);
    if (!choice.answer.record) {
        keep_record(call, question);
        choose(call, question, &choice);
    }
    add_usage(call, question->json, choice.index, usage);
    call_reply(call, describe_choice(&choice, question->count));
    claims_settle(&call->daemon->claims, call, question->id);
}

int method_autotuned(struct call *call, struct fault *fault)
{
    struct triton_question question;
    int r;

    if (read_question(call, &question, fault) < 0)
        return -1;
    r = triton_outcomes_check(&question, fault);
    if (r == 0)
        accept_outcomes(call, &question);
    triton_question_free(&question);
    return r;
}
