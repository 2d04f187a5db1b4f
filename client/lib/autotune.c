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
    autotune_question_pack(exchange->question, 1, out);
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
    autotune_question_pack(exchange->question, exchange->note ? 3 : 2, out);
    pack_word(out, argument_name(ARG_OUTCOMES));
    autotune_question_pack_outcomes(exchange->question, out);
    pack_word(out, argument_name(ARG_SECONDS));
    msgpack_pack_double(PACKER(out), exchange->seconds);
    if (exchange->note) {
        pack_word(out, argument_name(ARG_NOTE));
        pack_text(out, exchange->note);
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

static int read_decision(void *context, const struct message *reply, uint64_t generation)
{
    paramd_autotune *question = ((struct exchange *)context)->question;
    const msgpack_object *tune;
    int config;

    (void)generation;
    if (reply->error_code)
        return params_error_code(reply->error_code);
    tune = object_field(reply->body, "tune");
    if (!tune || tune->type != MSGPACK_OBJECT_ARRAY) {
        config = read_config(question, object_field(reply->body, "choice"));
        if (config < 0)
            return config;
        question->choice = config;
        return 0;
    }
    for (size_t i = 0; i < tune->via.array.size; i++) {
        config = read_config(question, &tune->via.array.ptr[i]);
        if (config < 0)
            return config;
        question->configs[config].should_try = true;
    }
    return 0;
}

static int send_question(paramd *client, const struct handle_request *request)
{
    paramd_autotune *question = ((struct exchange *)request->context)->question;

    if (!client || !question || request->wait_ms < 0)
        return PARAMD_EINVAL;
    question->choice = -1;
    for (int i = 0; i < question->config_count; i++)
        question->configs[i].should_try = false;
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

int paramd_autotune_should_try(const paramd_autotune *question, int config)
{
    return config >= 0 && config < question->config_count && question->configs[config].should_try;
}
