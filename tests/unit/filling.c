// The choice between plain and streaming stores, on made-up costs; and that both give the same bytes.
#include "transports/shm/filling.h"
#include "data/reduction.h"
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { MESSAGE = 64 << 10, MEGABYTE = 1 << 20 };

// Returns the share of the messages that were streamed, in percent. One in `interrupted` takes far too long.
static int percent_streamed(struct filling *filling, int megabytes, float plain_cost, int interrupted)
{
    int streamed = 0, messages = megabytes * (MEGABYTE / MESSAGE);
    for (int i = 0; i < messages; i++) {
        bool streams = filling_streams(filling);
        float cost = (streams ? 1 : plain_cost) + (lrand48() % interrupted ? 0 : 100);
        streamed += streams;
        filling_count(filling, MESSAGE, (int64_t)(cost * MESSAGE));
    }
    return 100 * streamed / messages;
}

static void the_way_follows_the_cores(void **state)
{
    (void)state;
    struct filling filling = {0};
    assert_in_range(percent_streamed(&filling, 30, 2, INT32_MAX), 85, 100);
    for (int moves = 0; moves < 3; moves++) {
        assert_in_range(percent_streamed(&filling, 2000, 2, INT32_MAX), 95, 100);
        percent_streamed(&filling, 150, 0.5F, INT32_MAX);
        assert_int_equal(percent_streamed(&filling, 2000, 0.5F, INT32_MAX), 0);
    }
}

static void a_small_lead_is_not_enough(void **state)
{
    (void)state;
    assert_int_equal(percent_streamed(&(struct filling){0}, 2000, 1.2F, INT32_MAX), 0);
}

static void a_tie_is_enough_for_streams(void **state)
{
    (void)state;
    assert_in_range(percent_streamed(&(struct filling){.for_streams = true}, 2000, 1, INT32_MAX), 95, 100);
    assert_int_equal(percent_streamed(&(struct filling){.for_streams = true}, 2000, 0.7F, INT32_MAX), 0);
}

static void streaming_that_cannot_win_is_seldom_tried(void **state)
{
    (void)state;
    struct filling filling = {0};
    int streamed = 0;
    for (int i = 0; i < 250 * (MEGABYTE / MESSAGE); i++) {
        streamed += filling_streams(&filling);
        filling_count(&filling, MESSAGE, filling_streams(&filling) ? 3 * MESSAGE : MESSAGE);
    }
    assert_int_equal(streamed, 2); // one sample
}

static void a_slow_first_sample_does_not_rule_streaming_out(void **state)
{
    (void)state;
    struct filling filling = {.least_streaming_cost = 100};
    percent_streamed(&filling, 400, 2, INT32_MAX);
    assert_in_range(percent_streamed(&filling, 2000, 2, INT32_MAX), 95, 100);
}

static void interruptions_do_not_turn_the_choice(void **state)
{
    (void)state;
    srand48(1);
    for (int every = 50; every < 100; every++) {
        assert_in_range(percent_streamed(&(struct filling){0}, 2000, 0.5F, every), 0, 1);
        assert_in_range(percent_streamed(&(struct filling){0}, 2000, 2, every), 90, 100);
    }
}

static void every_stage_copies_exactly(void **state)
{
    (void)state;
    enum { ROOM = 5 * CACHE_LINE };
    _Alignas(CACHE_LINE) char from[ROOM], to[ROOM], wanted[ROOM];
    assert_true(reduction_choose_kernels());
    for (size_t i = 0; i < ROOM; i++) from[i] = (char)(i % 251 + 1);
    for (size_t i = 0; i < 1000; i++) {
        struct filling filling = {.rest = MESSAGE, .stage = i % (FILLING_STREAM + 1)};
        size_t at = i % 67, bytes = CACHE_LINE + i % 131;
        memset(to, 0, ROOM), memset(wanted, 0, ROOM);
        memcpy(wanted + at, from + i % 7, bytes);
        filling_copy(&filling, to + at, from + i % 7, bytes);
        assert_int_equal(memcmp(to, wanted, ROOM), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_way_follows_the_cores),
        cmocka_unit_test(a_small_lead_is_not_enough),
        cmocka_unit_test(a_tie_is_enough_for_streams),
        cmocka_unit_test(streaming_that_cannot_win_is_seldom_tried),
        cmocka_unit_test(a_slow_first_sample_does_not_rule_streaming_out),
        cmocka_unit_test(interruptions_do_not_turn_the_choice),
        cmocka_unit_test(every_stage_copies_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
