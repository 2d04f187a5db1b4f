/* Serving Triton's autotuner: which config to use, and what a process found when it had to tune. */
#include <math.h>
#include <sys/param.h>

#include "daemon/daemon.h"
#include "daemon/fleet/sharing.h"
#include "daemon/methods/autotune_request.h"
#include "daemon/rpc/methods.h"
#include "tables/autotune/choose.h"
#include "tables/autotune/draft.h"
#include "tables/base/document.h"

enum {
    MAX_WAIT_SECONDS = 24 * 60 * 60,
};

static void choose(const struct rpc *rpc, const struct autotune_question *question,
                   struct autotune_choice *choice)
{
    struct daemon *daemon = rpc->daemon;

    autotune_choose(&daemon->snapshot->catalog.autotune,
                    own_records_use(&daemon->disk.own, rpc->user->owner, question->id), question,
                    choice);
}

/* `entry` has the count and the seconds. `chosen` is the config's index, or -1. */
static void add_usage(const struct rpc *rpc, const json_t *request, int chosen,
                      struct usage_entry entry)
{
    json_auto_t *config = chosen < 0 ? NULL : autotune_config(request, (size_t)chosen);
    AUTO_FREE char *applied = config ? typed_values_format(config) : NULL;
    AUTO_FREE char *launch = usage_describe_launch(request);

    entry.user = rpc->user->name;
    entry.program = document_text(request, "program") ?: "";
    entry.device = document_text(request, "device");
    entry.launch = launch;
    entry.applied = applied;
    entry.last_seen = time(NULL);
    usage_batch_add(&rpc->daemon->disk.new_usage, &entry);
}

/* Only a process that started after the record was made is likely to have other inputs. */
static bool needs_recheck(const struct autotune_question *question,
                          const struct autotune_choice *choice)
{
    const struct autotune_record *record = choice->answer.record;

    if (!record || choice->answer.set || choice->is_pinned ||
        document_number(question->json, "started") <= document_number(record->head, "time"))
        return false;
    return document_integer(record->head, "rechecks") > 0 ||
           (document_flag(question->json, "thorough") && !autotune_record_is_checked(record) &&
            !autotune_record_is_disputed(record));
}

/* `standings` has a bit for each standing that is wanted. */
static json_t *list_configs(const struct autotune_question *question,
                            const struct autotune_choice *choice, unsigned standings)
{
    json_t *list = json_array();

    for (size_t i = 0; i < question->count; i++)
        if (standings & 1U << choice->standings[i])
            json_array_append_new(list, json_integer((json_int_t)i));
    return list;
}

static json_t *list_times(const struct autotune_question *question,
                          const struct autotune_choice *choice)
{
    json_t *times = json_array();

    for (size_t i = 0; i < question->count; i++) {
        const struct autotune_outcome *outcome =
            autotune_record_find(choice->answer.record, question->configs[i]);
        const bool has_time =
            outcome && isfinite(outcome->ms) && choice->standings[i] != AUTOTUNE_FOUND_WRONG;

        json_array_append_new(times, has_time ? json_real(outcome->ms) : json_null());
    }
    return times;
}

/* Adds to `result`, if the question asks for that, and returns it. */
static json_t *explain(json_t *result, const struct autotune_question *question,
                       const struct autotune_choice *choice)
{
    if (!document_flag(question->json, "explain"))
        return result;
    json_object_set_new(
        result, "forbidden",
        list_configs(question, choice, 1U << AUTOTUNE_BANNED | 1U << AUTOTUNE_NOT_PINNED));
    if (!choice->answer.record)
        return result;
    json_object_set_new(result, "times", list_times(question, choice));
    if (document_flag(choice->answer.record->head, "scalar"))
        json_object_set_new(result, "scalar", json_true());
    return result;
}

static json_t *describe_choice(const struct autotune_question *question,
                               const struct autotune_choice *choice)
{
    json_t *result;

    if (choice->index < 0)
        result = json_pack("{so}", "tune", list_configs(question, choice, 1U << AUTOTUNE_ALLOWED));
    else
        result = json_pack("{si ss sb}", "choice", choice->index, "origin",
                           autotune_choice_origin(choice), "checked", choice->is_checked);
    return explain(result, question, choice);
}

/* NULL if the caller may wait, and another process is tuning. */
static json_t *decide(struct rpc *rpc, const struct autotune_question *question,
                      enum claim_turn turn)
{
    const double lease = MIN(document_number(question->json, "lease"), MAX_WAIT_SECONDS);
    struct usage_entry usage = { .count = 1 };
    struct autotune_choice choice;

    choose(rpc, question, &choice);
    if (needs_recheck(question, &choice))
        choice.index = -1;
    /* A guest leaves no record, so there would be nothing to wait for. */
    if (choice.index < 0 && !user_is_guest(rpc->user) &&
        !claims_take(&rpc->daemon->claims, rpc, question->id, lease) && turn == CLAIM_MAY_WAIT)
        return NULL;
    if (choice.index >= 0 && choice.answer.record)
        usage.saved_seconds = document_number(choice.answer.record->head, "seconds");
    rpc->daemon->keys_served += choice.index >= 0;
    add_usage(rpc, question->json, choice.index, usage);
    return describe_choice(question, &choice);
}

static json_t *decide_for_waiter(struct rpc *rpc, json_t *request, enum claim_turn turn)
{
    AUTO(autotune_question_free) struct autotune_question question = { 0 };
    struct fault checked_before;

    autotune_question_read(&question, request, &checked_before);
    return decide(rpc, &question, turn);
}

static void answer(struct rpc *rpc, const struct autotune_question *question, double timeout)
{
    json_t *result = decide(rpc, question, timeout > 0 ? CLAIM_MAY_WAIT : CLAIM_OUT_OF_TIME);

    if (!result && claims_wait(&rpc->daemon->claims, rpc, question->id, question->json,
                               MIN(timeout, MAX_WAIT_SECONDS), decide_for_waiter))
        return;
    rpc_reply(rpc, result ?: decide(rpc, question, CLAIM_OUT_OF_TIME));
}

static int read_question(const struct rpc *rpc, struct autotune_question *question,
                         struct fault *fault)
{
    json_auto_t *request = NULL;

    if (autotune_request_read(rpc, &request, fault) < 0)
        return -1;
    return autotune_question_read(question, request, fault);
}

/* While delivery is off, no rule forbids anything. */
static void observe(struct rpc *rpc, const struct autotune_question *question, bool is_delivering)
{
    json_t *result = json_pack("{s[]}", "tune");
    struct autotune_choice choice;

    if (is_delivering) {
        autotune_choose(&rpc->daemon->snapshot->catalog.autotune, NULL, question, &choice);
        explain(result, question, &choice);
    }
    rpc_reply(rpc, result);
}

int method_autotune(struct rpc *rpc, struct fault *fault)
{
    const double timeout = arguments_number(rpc->arguments, ARG_TIMEOUT, 0);
    const bool observes = arguments_flag(rpc->arguments, ARG_OBSERVE, false);
    AUTO(autotune_question_free) struct autotune_question question = { 0 };
    bool is_delivering;

    if (!(timeout >= 0 && arguments_number(rpc->arguments, ARG_LEASE, 0) >= 0))
        return fault_set(fault, FAULT_BAD_REQUEST,
                         "'timeout' and 'lease' must be 0 or more seconds");
    if (read_question(rpc, &question, fault) < 0)
        return -1;
    is_delivering = catalog_check_delivery(&rpc->daemon->snapshot->catalog, fault) == 0;
    if (observes || !is_delivering)
        add_usage(rpc, question.json, -1, (struct usage_entry){ .count = 1 });
    if (observes)
        observe(rpc, &question, is_delivering);
    else if (is_delivering &&
             !fleet_await_records(&rpc->daemon->fleet, rpc, BUNDLE_QUESTION, question.id))
        answer(rpc, &question, timeout);
    return observes || is_delivering ? 0 : -1;
}

int method_autotuning(struct rpc *rpc, UNUSED struct fault *fault)
{
    claims_renew(&rpc->daemon->claims, rpc);
    return rpc_reply(rpc, json_object());
}

/* The fields of the new record. `rechecked` is the one that it checks again, or NULL. */
static json_t *describe_tuning(const struct rpc *rpc, const struct autotune_question *question,
                               const struct autotune_record *rechecked)
{
    const json_int_t rechecks =
        rechecked ? document_integer(rechecked->head, "rechecks") - 1 : AUTOTUNE_RECHECKS;
    json_t *json = json_copy(question->json);

    autotune_request_shorten(json, "note");
    json_object_del(json, "program");
    json_object_del(json, "explain");
    json_object_del(json, "started");
    json_object_del(json, "thorough");
    if (rechecked) /* what the record saves is still the whole tuning */
        json_object_set(json, "seconds", json_object_get(rechecked->head, "seconds"));
    if (rechecks > 0 && arguments_flag(rpc->arguments, ARG_INCONCLUSIVE, false))
        json_object_set_new(json, "rechecks", json_integer(rechecks));
    autotune_request_sign(rpc, json);
    return json;
}

/* NULL if there is nothing to record. */
static struct autotune_record *make_record(const struct rpc *rpc,
                                           const struct autotune_question *question,
                                           const struct autotune_record *rechecked)
{
    json_auto_t *json = describe_tuning(rpc, question, rechecked);
    struct autotune_question tuned = *question;

    tuned.json = json;
    return autotune_record_update(
        own_records_find(&rpc->daemon->disk.own, rpc->user->owner, question->id), &tuned);
}

/* If another process finished first, its record stands: all must get the same config. */
static void keep_outcomes(const struct rpc *rpc, const struct autotune_question *question)
{
    struct autotune_choice choice;

    choose(rpc, question, &choice);
    if (user_is_guest(rpc->user) || (choice.answer.record && !needs_recheck(question, &choice)))
        return;
    autotune_request_keep(rpc, make_record(rpc, question, choice.answer.record));
    fleet_share_records(&rpc->daemon->fleet, rpc, BUNDLE_QUESTION, question->id);
}

static void confirm_outcomes(struct rpc *rpc, const struct autotune_question *question)
{
    const struct usage_entry usage = { .spent_seconds =
                                           document_number(question->json, "seconds") };
    struct autotune_record *unkept = NULL;
    struct autotune_choice choice;

    choose(rpc, question, &choice);
    if (!choice.answer.record && user_is_guest(rpc->user)) {
        unkept = make_record(rpc, question, NULL);
        autotune_choose(&rpc->daemon->snapshot->catalog.autotune, unkept, question, &choice);
    }
    rpc->daemon->keys_tuned++;
    add_usage(rpc, question->json, choice.index, usage);
    rpc_reply(rpc, describe_choice(question, &choice));
    claims_settle(&rpc->daemon->claims, rpc, question->id);
    autotune_record_free(unkept);
}

int method_autotuned(struct rpc *rpc, struct fault *fault)
{
    AUTO(autotune_question_free) struct autotune_question question = { 0 };

    if (read_question(rpc, &question, fault) < 0 || autotune_outcomes_check(&question, fault) < 0)
        return -1;
    if (!rpc->peer->is_resumed)
        keep_outcomes(rpc, &question);
    if (!fleet_await_records(&rpc->daemon->fleet, rpc, BUNDLE_QUESTION, question.id))
        confirm_outcomes(rpc, &question);
    return 0;
}
