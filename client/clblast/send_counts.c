#include "client/clblast/send_counts.h"

#include <errno.h>
#include <stdlib.h>

#include "client/clblast/tallies.h"

enum {
    /* Leaves room for the device's fields and for the tally that goes over the limit. */
    BATCH_BYTES = FRAME_REQUEST_BYTES - 4096,
};

static void pack_real(struct buffer *out, const char *field, float number)
{
    pack_word(out, field);
    msgpack_pack_double(PACKER(out), number);
}

/* Returns how many entries it packed. */
static size_t pack_entry(struct buffer *out, const struct tally *tally, uint64_t count,
                         const struct token *token)
{
    const bool has_gain = token && tally->decision.gain > 0, has_ms = tally->decision.ms > 0;
    char text[CALL_TEXT_BYTES];

    if (count == 0)
        return 0;
    pack_map(out, 2 + (token != NULL) + has_gain + has_ms);
    pack_word(out, "call");
    pack_word(out, routine_call_format(&tally->call, text));
    pack_word(out, "count");
    pack_integer(out, (int64_t)count);
    if (token) {
        pack_word(out, "applied");
        pack_text(out, token->text);
    }
    if (has_gain)
        pack_real(out, "gain", tally->decision.gain);
    if (has_ms)
        pack_real(out, "ms", tally->decision.ms);
    return 1;
}

/* Packs a request with the first tallies, which share a device. Returns how many it took. */
static size_t pack_request(struct buffer *out, const struct tally *tallies, size_t count)
{
    struct buffer entries = { 0 };
    size_t taken = 0, entry_count = 0;

    while (taken < count && tallies[taken].device == tallies->device &&
           entries.size < BATCH_BYTES) {
        const struct tally *tally = &tallies[taken++];

        entry_count += pack_entry(&entries, tally, tally->with_own_rows, NULL);
        entry_count += pack_entry(&entries, tally, tally->with_token, tally->decision.token);
    }
    message_begin_request(out, 1, "record");
    pack_map(out, DEVICE_FIELD_COUNT + 2);
    device_pack_fields(tallies->device, out);
    pack_word(out, "program");
    pack_text(out, *program_invocation_short_name ? program_invocation_short_name : "unknown");
    pack_word(out, "calls");
    pack_array(out, entry_count);
    buffer_append(out, entries.data, entries.size);
    out->failed |= entries.failed;
    buffer_free(&entries);
    return taken;
}

static int compare_devices(const void *left, const void *right)
{
    const uintptr_t a = (uintptr_t)((const struct tally *)left)->device;
    const uintptr_t b = (uintptr_t)((const struct tally *)right)->device;

    return (a > b) - (a < b);
}

int send_counts(struct exchange *exchange)
{
    const struct tally_list all = tally_take_all();
    size_t done = 0;
    int r = 0;

    if (!all.items)
        return 0;
    qsort(all.items, all.count, sizeof(*all.items), compare_devices);
    while (done < all.count && (r == 0 || r == PARAMD_EINVAL)) {
        struct buffer request = { 0 };
        const size_t taken = pack_request(&request, all.items + done, all.count - done);
        const msgpack_object *result;

        r = exchange_ask(exchange, &request, &result);
        if (r == 0)
            plans_note_policy(object_field(result, "policy"));
        buffer_free(&request);
        /* A daemon that is slow to reply still reads the request, so it must not be sent twice. */
        if (exchange->was_sent && r != PARAMD_EBUSY)
            done += taken;
    }
    tally_give_back(all.items + done, all.count - done);
    free(all.items);
    return r == PARAMD_EINVAL ? 0 : r;
}
