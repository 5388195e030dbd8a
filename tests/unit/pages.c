// New memory is brought in before a long copy, and nothing else about it changes.
#include "base/pages.h"
#include "../mpi/paging.h"
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

enum { PIECE = 1 << 20, PIECES = 40 };

static void only_the_pages_of_the_range_come_in_and_keep_their_bytes(void **state)
{
    (void)state;
    if (!kernel_populates()) skip();
    size_t page = getpagesize();
    char *memory = new_memory(PIECE + 3 * page), *start = memory + page + 100;
    start[-1] = start[0] = 7;
    pages_prepare(start, PIECE);
    for (size_t at = 0; at < PIECE + 3 * page; at += page)
        assert_int_equal(is_present(memory + at), at >= page && at <= PIECE + page);
    assert_int_equal(start[-1] + start[0] + start[PIECE - 1], 14);
}

static void new_memory_is_noticed_after_any_amount_of_old(void **state)
{
    (void)state;
    if (!kernel_populates()) skip();
    char *old = memset(new_memory(PIECE), 1, PIECE), *memory = new_memory((size_t)PIECES * PIECE);
    for (int i = 0; i < 1000; i++) pages_prepare(old, PIECE);
    for (size_t i = 0; i < PIECES; i++) pages_prepare(memory + i * PIECE, PIECE);
    for (size_t i = 33; i < PIECES; i++) assert_true(is_present(memory + i * PIECE));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_pages_of_the_range_come_in_and_keep_their_bytes),
        cmocka_unit_test(new_memory_is_noticed_after_any_amount_of_old),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
