/* Sends an autotuner's question, and reads the daemon's decision. */
#include "client/lib/autotune_question.h"
#include "client/lib/handle.h"
#include "proto/arguments.h"
#include "proto/frame.h"

enum {
    OUTCOME_BYTES = 20, /* the most that one takes when packed */
    SUBMISSION_BYTES = 640,
};

struct exchange {
    paramd_autotune *question;
    bool only_observes;
    double seconds; /* to wait, or that tuning took */
    const char *note;
};

static int pack_ask(void *context, uint32_t id, struct buffer *out)
{
    const struct exchange *exchange = context;
    const size_t outcomes = (size_t)exchange->question->config_count * OUTCOME_BYTES;

    message_begin_request(out, id, "autotune");
    autotune_question_pack(exchange->question, 2, out);
    pack_word(out, argument_name(ARG_LEASE));
    msgpack_pack_double(PACKER(out), exchange->question->lease_seconds);
    if (exchange->only_observes) {
        pack_word(out, argument_name(ARG_OBSERVE));
        pack_true(out);
    } else {
        pack_word(out, argument_name(ARG_TIMEOUT));
        msgpack_pack_double(PACKER(out), exchange->seconds);
    }
    /* Refuse now what could not be submitted after all the work of tuning. */
    return out->size + outcomes + SUBMISSION_BYTES > FRAME_REQUEST_BYTES ? PARAMD_EINVAL : 0;
}

static int pack_submission(void *context, uint32_t id, struct buffer *out)
{
    const struct exchange *exchange = context;

    message_begin_request(out, id, "autotuned");
    autotune_question_pack(exchange->question,
                           2 + !!exchange->note + exchange->question->is_inconclusive +
                               exchange->question->is_scalar,
                           out);
    pack_word(out, argument_name(ARG_OUTCOMES));
    autotune_question_pack_outcomes(exchange->question, out);
    pack_word(out, argument_name(ARG_SECONDS));
    msgpack_pack_double(PACKER(out), exchange->seconds);
    if (exchange->note) {
        pack_word(out, argument_name(ARG_NOTE));
        pack_text(out, exchange->note);
    }
    if (exchange->question->is_inconclusive) {
        pack_word(out, argument_name(ARG_INCONCLUSIVE));
        pack_true(out);
    }
    if (exchange->question->is_scalar) {
        pack_word(out, argument_name(ARG_SCALAR));
        pack_true(out);
    }
    return 0;
}

/* Returns the number of a config of the question, or an error. */
static int read_config(const paramd_autotune *question, const msgpack_object *object)
{
    int64_t number;

    if (!object_integer(object, &number) || number < 0 || number >= question->config_count)
        return PARAMD_EPROTOCOL;
    return (int)number;
}

/* Empty if the reply has no such list. */
static msgpack_object_array list_in(const struct message *reply, const char *name)
{
    const msgpack_object *list = object_field(reply->body, name);

    return list && list->type == MSGPACK_OBJECT_ARRAY ? list->via.array
                                                      : (msgpack_object_array){ 0 };
}

static int read_lists(paramd_autotune *question, const struct message *reply)
{
    const msgpack_object_array tune = list_in(reply, "tune"), times = list_in(reply, "times");
    const msgpack_object_array forbidden = list_in(reply, "forbidden");

    for (size_t i = 0; i < tune.size; i++) {
        const int config = read_config(question, &tune.ptr[i]);

        if (config < 0)
            return config;
        question->configs[config].should_try = true;
    }
    for (size_t i = 0; i < forbidden.size; i++) {
        const int config = read_config(question, &forbidden.ptr[i]);

        if (config < 0)
            return config;
        question->configs[config].is_forbidden = true;
    }
    for (size_t i = 0; i < times.size && i < (size_t)question->config_count; i++)
        if (times.ptr[i].type == MSGPACK_OBJECT_FLOAT64)
            question->configs[i].ms = times.ptr[i].via.f64;
    return 0;
}

static int read_decision(void *context, const struct message *reply, uint64_t generation)
{
    paramd_autotune *question = ((struct exchange *)context)->question;

    (void)generation;
    if (reply->error_code)
        return params_error_code(reply->error_code);
    if (!object_field(reply->body, "tune")) {
        const int config = read_config(question, object_field(reply->body, "choice"));

        if (config < 0)
            return config;
        question->choice = config;
    }
    question->is_scalar = object_field(reply->body, "scalar");
    return read_lists(question, reply);
}

static int send_question(paramd *client, const struct handle_request *request)
{
    paramd_autotune *question = ((struct exchange *)request->context)->question;

    if (!client || !question || request->wait_ms < 0)
        return PARAMD_EINVAL;
    question->choice = -1;
    for (int i = 0; i < question->config_count; i++) {
        question->configs[i].should_try = question->configs[i].is_forbidden = false;
        question->configs[i].ms = -1;
    }
    return question->error ?: handle_ask(client, request);
}

int paramd_autotune_ask(paramd *client, paramd_autotune *question, int wait_ms)
{
    struct exchange exchange = { .question = question, .seconds = wait_ms / 1000.0 };

    return send_question(client,
                         &(struct handle_request){ pack_ask, read_decision, &exchange, wait_ms });
}

int paramd_autotune_observe(paramd *client, paramd_autotune *question)
{
    struct exchange exchange = { .question = question, .only_observes = true };

    return send_question(client, &(struct handle_request){ pack_ask, read_decision, &exchange, 0 });
}

static int pack_renewal(void *context, uint32_t id, struct buffer *out)
{
    (void)context;
    message_begin_request(out, id, "autotuning");
    pack_map(out, 0);
    return 0;
}

static int read_renewal(void *context, const struct message *reply, uint64_t generation)
{
    (void)context;
    (void)generation;
    return reply->error_code ? params_error_code(reply->error_code) : 0;
}

int paramd_autotune_renew(paramd *client)
{
    if (!client)
        return PARAMD_EINVAL;
    return handle_ask(client, &(struct handle_request){ pack_renewal, read_renewal, NULL, 0 });
}

int paramd_autotune_submit(paramd *client, paramd_autotune *question, double seconds,
                           const char *note)
{
    struct exchange exchange = { .question = question, .seconds = seconds, .note = note };

    return send_question(client,
                         &(struct handle_request){ pack_submission, read_decision, &exchange, 0 });
}

int paramd_autotune_choice(const paramd_autotune *question)
{
    return question->choice;
}

static bool has_config(const paramd_autotune *question, int config)
{
    return config >= 0 && config < question->config_count;
}

int paramd_autotune_should_try(const paramd_autotune *question, int config)
{
    return has_config(question, config) && question->configs[config].should_try;
}

int paramd_autotune_is_forbidden(const paramd_autotune *question, int config)
{
    return has_config(question, config) && question->configs[config].is_forbidden;
}

int paramd_autotune_is_scalar(const paramd_autotune *question)
{
    return question->is_scalar;
}

double paramd_autotune_time(const paramd_autotune *question, int config)
{
    return has_config(question, config) ? question->configs[config].ms : -1;
}
