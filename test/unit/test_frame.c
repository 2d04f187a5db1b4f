#include "proto/frame.h"
#include "proto/pack.h"
#include "test/unit/unit.h"

static enum frame_state scan(struct frame_scanner *scanner, const char *bytes, size_t size)
{
    return frame_scan(scanner, bytes, size, FRAME_REQUEST_BYTES, FRAME_REQUEST_DEPTH);
}

/* msgpack-c's own reader is the judge of where a value ends. */
TEST(every_type_ends_where_msgpack_says)
{
    for (int first = 0; first < 256; first++) {
        char bytes[600] = { (char)first };
        struct frame_scanner scanner = { 0 };
        msgpack_unpacked unpacked;
        size_t end = 0, size = 1;

        if (first == 0xc1)
            continue;
        /* Makes a count 1 in each of its widths: 8, 16 or 32 bits. */
        for (size_t width = 1; width <= 4; width *= 2) {
            memset(bytes + 1, 0, 4);
            bytes[width] = 1;
            msgpack_unpacked_init(&unpacked);
            end = 0;
            if (scan(&(struct frame_scanner){ 0 }, bytes, sizeof(bytes)) != FRAME_COMPLETE)
                continue;
            assert_int_equal(msgpack_unpack_next(&unpacked, bytes, sizeof(bytes), &end),
                             MSGPACK_UNPACK_SUCCESS);
            msgpack_unpacked_destroy(&unpacked);
            for (size = 1; scan(&scanner, bytes, size) == FRAME_PARTIAL;)
                size++;
            assert_int_equal(size, end);
            assert_int_equal(frame_take(&scanner), end);
        }
        assert_true(end > 0);
    }
}

TEST(the_size_limit_is_exact)
{
    for (size_t extra = 0; extra < 2; extra++) {
        const size_t items = FRAME_REQUEST_BYTES - 3 + extra;
        struct buffer frame = { 0 };

        pack_array(&frame, items);
        assert_int_equal(scan(&(struct frame_scanner){ 0 }, frame.data, frame.size),
                         extra ? FRAME_TOO_BIG : FRAME_PARTIAL);
        for (size_t i = 0; i < items; i++)
            pack_nil(&frame);
        assert_int_equal(scan(&(struct frame_scanner){ 0 }, frame.data, frame.size),
                         extra ? FRAME_TOO_BIG : FRAME_COMPLETE);
        buffer_free(&frame);
    }
}

TEST(the_depth_limit_is_exact)
{
    static const char nine_deep[] = "\x91\x91\x91\x91\x91\x91\x91\x91\x90";

    assert_int_equal(scan(&(struct frame_scanner){ 0 }, nine_deep + 1, 8), FRAME_COMPLETE);
    assert_int_equal(scan(&(struct frame_scanner){ 0 }, nine_deep, 9), FRAME_TOO_DEEP);
}

TEST(only_utf8_is_text)
{
    char mixed[] =
        "plain ascii \xc3\xa9 \xf0\x9f\x98\x80 | \xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x82";

    assert_false(text_is_valid("eight by\0es and more", 20));
    assert_string_equal(text_scrub(mixed),
                        "plain ascii \xc3\xa9 \xf0\x9f\x98\x80 | ?? ??? ???? ??");
    assert_true(text_is_valid(mixed, strlen(mixed)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_ends_where_msgpack_says),
        cmocka_unit_test(the_size_limit_is_exact),
        cmocka_unit_test(the_depth_limit_is_exact),
        cmocka_unit_test(only_utf8_is_text),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
