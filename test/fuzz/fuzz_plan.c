/* A daemon's reply to `plan`, as an adapter reads it inside a user's program and chooses by it. */
#include "client/lib/connection.h"
#include "proto/plan_message.h"
#include "test/fuzz/fuzz.h"

/* An adapter pairs whatever plan it is sent with the calls that its program makes. */
static void choose_for_calls(const struct plan *plan)
{
    static const char *const texts[] = {
        "axpy s 1000",
        "axpy s 2147483647",
        "gemv d col N 1 1",
        "gemm s row NT 64 512 512",
        "gemm s row NT 100 500 500",
        "gbmv s col N 64 64 0 0",
        "gemm_strided_batched z col NN 64 64 64 100",
    };
    struct routine_call call;
    struct fault fault;

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        require(routine_call_parse(&call, texts[i], &fault) == 0);
        fuzz_choose(plan, &call);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct connection connection = CONNECTION_CLOSED;
    struct message message;
    struct plan plan;
    msgpack_zone zone;

    require(msgpack_zone_init(&zone, MSGPACK_ZONE_CHUNK_SIZE));
    /* The deadline has passed, so nothing more is read once these bytes run out. */
    buffer_append(&connection.input, data, size);
    if (connection_receive(&connection, &message, 0) == 0 && message.kind == MESSAGE_REPLY &&
        plan_unpack(&plan, message.body, &zone))
        choose_for_calls(&plan);
    msgpack_zone_destroy(&zone);
    connection_close(&connection);
    return 0;
}
