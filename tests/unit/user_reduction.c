// A user's function is given its operands as its datatype lays them out.
#include "base/memory.h"
#include "data/reduction.h"
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

// A user's datatype of two int64_t, `first` and `second` bytes from the origin.
static struct record {
    int64_t first, second, extent;
} record;
static const void *last_in, *last_inout;

static void subtract_records(const struct reduction *self, void *in, void *inout, int64_t count)
{
    last_in = in, last_inout = inout;
    assert_int_equal(((uintptr_t)in | (uintptr_t)inout) % 8, 0);
    assert_ptr_equal(self->user.datatype, &record);
    for (int64_t i = 0; i < 2 * count; i++) {
        int64_t at = i / 2 * record.extent + (i % 2 ? record.second : record.first);
        int64_t *target = (int64_t *)((char *)inout + at);
        *target = *(int64_t *)((char *)in + at) - 2 * *target;
    }
}

static struct reduction record_reduction(void)
{
    struct layout *number = &element_layouts[ELEMENT_INT64];
    struct layout *fields =
        layout_of_blocks(2, (struct layout_block[]){{record.first, 1, number}, {record.second, 1, number}});
    struct layout *layout = layout_resized(fields, 0, record.extent);
    layout_release(fields);
    return (struct reduction){.unit = 16,
                              .user = {.call = subtract_records, .datatype = &record, .layout = layout}};
}

static void check_user_reduction(const struct reduction *reduction, int64_t count, int target, int skewed)
{
    size_t bytes = (size_t)count * reduction->unit;
    char *memory[3], *operands[3];
    for (int k = 0; k < 3; k++) {
        memory[k] = allocate(bytes + 1), operands[k] = memory[k] + (k == skewed);
        for (int64_t i = 0; i < 2 * count; i++) memcpy(operands[k] + 8 * i, &(int64_t){i * (k + 3) + 1}, 8);
    }
    reduction_apply(reduction, operands[target], operands[0], operands[1], bytes);
    for (int k = 0; k < 3; k++) {
        for (int64_t i = 0; i < 2 * count; i++) {
            int64_t wanted = k == target ? -5 * i - 1 : i * (k + 3) + 1;
            assert_memory_equal(operands[k] + 8 * i, &wanted, 8);
        }
        free(memory[k]);
    }
}

static void a_user_function_sees_its_own_layout(void **state)
{
    (void)state;
    static const struct record records[] = {{0, 8, 16},  {40, 48, 16},  {8, 0, 16},      {-24, 8, 48},
                                            {0, 8, -16}, {0, 80000, 8}, {8, 24, -100000}};
    for (size_t i = 0; i < LENGTH(records); i++) {
        record = records[i];
        struct reduction reduction = record_reduction();
        for (int64_t count = 1; count < 10000; count *= 21)
            for (int form = 0; form < 12; form++) check_user_reduction(&reduction, count, form % 3, form / 3);
        layout_release(reduction.user.layout);
    }
}

static void aligned_dense_operands_are_not_copied(void **state)
{
    (void)state;
    _Alignas(16) int64_t left[4] = {0}, right[4] = {0};
    record = (struct record){0, 8, 16};
    struct reduction reduction = record_reduction();
    reduction_apply(&reduction, right, left, right, sizeof left);
    assert_ptr_equal(last_in, left);
    assert_ptr_equal(last_inout, right);
    layout_release(reduction.user.layout);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_user_function_sees_its_own_layout),
        cmocka_unit_test(aligned_dense_operands_are_not_copied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
