#include "client/lib/autotune_question.h"

#include <stdlib.h>

#include "proto/arguments.h"

static void note_failure(paramd_autotune *question, int code)
{
    if (!question->error)
        question->error = code;
}

static void add_identity(paramd_autotune *question, enum argument argument, const char *text)
{
    if (!text)
        return;
    pack_word(&question->identity, argument_name(argument));
    pack_text(&question->identity, text);
    question->identity_count++;
}

int paramd_autotune_new(paramd_autotune **out, const char *program, const char *device,
                        const char *kernel, const char *source, const char *library_version,
                        const char *precision)
{
    paramd_autotune *question;

    if (out)
        *out = NULL;
    if (!out || !program || !device || !kernel || !source || !library_version)
        return PARAMD_EINVAL;
    question = calloc(1, sizeof(*question));
    if (!question)
        return PARAMD_ENOMEM;
    question->choice = -1;
    add_identity(question, ARG_PROGRAM, program);
    add_identity(question, ARG_DEVICE, device);
    add_identity(question, ARG_KERNEL, kernel);
    add_identity(question, ARG_SOURCE, source);
    add_identity(question, ARG_LIBRARY_VERSION, library_version);
    add_identity(question, ARG_PRECISION, precision);
    *out = question;
    return 0;
}

void paramd_autotune_free(paramd_autotune *question)
{
    if (!question)
        return;
    for (int i = 0; i < question->config_count; i++) {
        buffer_free(&question->configs[i].values);
        buffer_free(&question->configs[i].outcome);
    }
    for (size_t i = 0; i < question->name_count; i++)
        free(question->names[i]);
    free(question->configs);
    buffer_free(&question->identity);
    buffer_free(&question->key);
    free(question);
}

void paramd_autotune_add_config(paramd_autotune *question)
{
    struct autotune_config *configs;

    if (question->config_count == QUESTION_MAX_CONFIGS) {
        note_failure(question, PARAMD_EINVAL);
        return;
    }
    configs = realloc(question->configs, ((size_t)question->config_count + 1) * sizeof(*configs));
    if (!configs) {
        note_failure(question, PARAMD_ENOMEM);
        return;
    }
    question->configs = configs;
    configs[question->config_count++] = (struct autotune_config){ .ms = -1 };
}

/* Returns the name's column, which may be a new one, or an error. */
static int column_of(paramd_autotune *question, const char *name)
{
    for (size_t i = 0; i < question->name_count; i++)
        if (strcmp(question->names[i], name) == 0)
            return (int)i;
    if (question->name_count == QUESTION_MAX_NAMES)
        return PARAMD_EINVAL;
    question->names[question->name_count] = strdup(name);
    return question->names[question->name_count] ? (int)question->name_count++ : PARAMD_ENOMEM;
}

/* msgpack_pack_object would link 7 KiB of printing code into the library. */
static void pack_scalar(struct buffer *out, msgpack_object value)
{
    if (value.type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
        pack_integer(out, value.via.i64);
    else if (value.type == MSGPACK_OBJECT_FLOAT64)
        msgpack_pack_double(PACKER(out), value.via.f64);
    else if (value.type == MSGPACK_OBJECT_STR)
        pack_text(out, value.via.str.ptr);
    else if (value.type == MSGPACK_OBJECT_BOOLEAN)
        (value.via.boolean ? msgpack_pack_true : msgpack_pack_false)(PACKER(out));
    else
        pack_nil(out);
}

static int add_to_config(paramd_autotune *question, const char *name, msgpack_object value)
{
    struct autotune_config *config = &question->configs[question->config_count - 1];
    const size_t offset = config->values.size;
    const int column = column_of(question, name);

    if (column < 0)
        return column;
    pack_scalar(&config->values, value);
    if (config->values.failed)
        return PARAMD_ENOMEM;
    if (config->values.size > UINT16_MAX)
        return PARAMD_EINVAL;
    config->columns[column].offset = (uint16_t)offset;
    config->columns[column].size = (uint16_t)(config->values.size - offset);
    return 0;
}

static void add_value(paramd_autotune *question, const char *name, msgpack_object value)
{
    if (!name) {
        note_failure(question, PARAMD_EINVAL);
    } else if (question->config_count > 0) {
        note_failure(question, add_to_config(question, name, value));
    } else {
        pack_text(&question->key, name);
        pack_scalar(&question->key, value);
        question->key_count++;
    }
}

void paramd_autotune_add_integer(paramd_autotune *question, const char *name, int64_t value)
{
    /* This type stands for any signed integer. */
    add_value(question, name,
              (msgpack_object){ MSGPACK_OBJECT_NEGATIVE_INTEGER, { .i64 = value } });
}

void paramd_autotune_add_label(paramd_autotune *question, const char *name, int type, double number,
                               const char *text)
{
    msgpack_object value = { .type = MSGPACK_OBJECT_NIL };

    if (type == PARAMD_LABEL_BOOL)
        value = (msgpack_object){ MSGPACK_OBJECT_BOOLEAN, { .boolean = number != 0 } };
    else if (type == PARAMD_LABEL_REAL)
        value = (msgpack_object){ MSGPACK_OBJECT_FLOAT64, { .f64 = number } };
    else if (type == PARAMD_LABEL_TEXT && text)
        value = (msgpack_object){ MSGPACK_OBJECT_STR, { .str.ptr = text } };
    else if (type != PARAMD_LABEL_NULL)
        note_failure(question, PARAMD_EINVAL);
    add_value(question, name, value);
}

void paramd_autotune_set_outcome(paramd_autotune *question, int config, const char *verdict,
                                 double ms)
{
    struct buffer *outcome;

    if (config < 0 || config >= question->config_count || !verdict) {
        note_failure(question, PARAMD_EINVAL);
        return;
    }
    outcome = &question->configs[config].outcome;
    buffer_free(outcome);
    pack_array(outcome, 2);
    pack_text(outcome, verdict);
    if (ms >= 0)
        msgpack_pack_double(PACKER(outcome), ms);
    else
        pack_nil(outcome);
}

void paramd_autotune_set_lease(paramd_autotune *question, int lease_ms)
{
    question->lease_seconds = lease_ms / 1000.0;
}

void paramd_autotune_offer_recheck(paramd_autotune *question, double started)
{
    question->started = started;
}

void paramd_autotune_set_thorough(paramd_autotune *question)
{
    question->is_thorough = true;
}

void paramd_autotune_set_inconclusive(paramd_autotune *question)
{
    question->is_inconclusive = true;
}

void paramd_autotune_set_scalar(paramd_autotune *question)
{
    question->is_scalar = true;
}

static void append(struct buffer *out, const struct buffer *packed)
{
    buffer_append(out, packed->data, packed->size);
    out->failed |= packed->failed;
}

static void pack_config(const struct autotune_config *config, size_t columns, struct buffer *out)
{
    pack_array(out, columns);
    for (size_t i = 0; i < columns; i++) {
        if (config->columns[i].size)
            buffer_append(out, config->values.data + config->columns[i].offset,
                          config->columns[i].size);
        else
            pack_nil(out);
    }
}

void autotune_question_pack(const paramd_autotune *question, size_t more, struct buffer *out)
{
    pack_map(out, question->identity_count + 5 + question->is_thorough + more);
    append(out, &question->identity);

    pack_word(out, argument_name(ARG_EXPLAIN));
    pack_true(out);

    pack_word(out, argument_name(ARG_STARTED));
    msgpack_pack_double(PACKER(out), question->started);

    if (question->is_thorough) {
        pack_word(out, argument_name(ARG_THOROUGH));
        pack_true(out);
    }

    pack_word(out, argument_name(ARG_KEY));
    pack_map(out, question->key_count);
    append(out, &question->key);

    pack_word(out, argument_name(ARG_NAMES));
    pack_array(out, question->name_count);
    for (size_t i = 0; i < question->name_count; i++)
        pack_text(out, question->names[i]);

    pack_word(out, argument_name(ARG_CONFIGS));
    pack_array(out, (size_t)question->config_count);
    for (int i = 0; i < question->config_count; i++)
        pack_config(&question->configs[i], question->name_count, out);
}

void autotune_question_pack_outcomes(const paramd_autotune *question, struct buffer *out)
{
    pack_array(out, (size_t)question->config_count);
    for (int i = 0; i < question->config_count; i++) {
        if (question->configs[i].outcome.size)
            append(out, &question->configs[i].outcome);
        else
            pack_nil(out);
    }
}
