// Borrowed arrays are long enough and apart, and a long one is used again.
#include "base/borrow.h"
#include <malloc.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static void arrays_held_together_keep_their_contents(void **state)
{
    (void)state;
    enum { HELD = 6 };
    char *arrays[HELD] = {0};
    size_t lengths[HELD] = {0};
    srand48(1);
    for (int turn = 0; turn < 500 + HELD; turn++) {
        int i = turn < 500 ? (int)(lrand48() % HELD) : turn - 500;
        for (size_t at = 0; at < lengths[i]; at += 997) assert_int_equal(arrays[i][at], i);
        if (arrays[i]) give_back(arrays[i]);
        if (turn >= 500) continue;
        lengths[i] = (size_t)lrand48() % (8U << lrand48() % 21);
        arrays[i] = memset(borrow(lengths[i], 1), i, lengths[i]);
    }
}

static void a_long_array_comes_back_as_it_was_left(void **state)
{
    (void)state;
    enum { COUNT = 100000 };
    int64_t *array = borrow(COUNT, sizeof *array);
    array[0] = array[COUNT - 1] = 42;
    give_back(array);
    array = borrow(COUNT, sizeof *array);
    assert_int_equal(array[0] + array[COUNT - 1], 84);
    give_back(array);
}

static void nothing_is_kept_after_the_stop(void **state)
{
    (void)state;
    enum { BYTES = 3 << 20 };
    borrowing_stop();
    give_back(borrow(BYTES, 1));
    borrowing_stop();
    void *array = borrow(BYTES / 8, 1);
    assert_true(malloc_usable_size(array) < BYTES);
    give_back(array);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_held_together_keep_their_contents),
        cmocka_unit_test(a_long_array_comes_back_as_it_was_left),
        cmocka_unit_test(nothing_is_kept_after_the_stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
