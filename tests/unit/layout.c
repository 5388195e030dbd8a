// A layout's bounds, values and shape.
#include "data/shape.h"
#include "type_maps.h"

static void check_bounds(const struct type *type)
{
    const struct layout *layout = type->layout;
    struct bounds got = {layout->size, layout->lower_bound, layout->extent, layout->true_lower_bound,
                         layout->true_extent};
    struct bounds wanted = bounds_of(type);
    assert_memory_equal(&got, &wanted, sizeof got);
    assert_int_equal(layout->values, type->count);
}

static void bounds_follow_the_type_map(void **state)
{
    (void)state;
    for_random_types(check_bounds);
}

static void check_signature(const struct type *type)
{
    int64_t bytes = 0;
    for (int value = 0; value < 2 * type->count; value++) {
        struct entry entry = type->entries[value % type->count];
        struct value_place by_value = layout_find_value(type->layout, IN_VALUES, value);
        struct value_place by_byte = layout_find_value(type->layout, IN_BYTES, bytes + size_of(entry) - 1);
        assert_int_equal(by_value.start[IN_BYTES], bytes);
        assert_int_equal(by_byte.start[IN_VALUES], value);
        assert_int_equal(by_byte.element, entry.element);
        assert_true(by_byte.alike > 0);
        int64_t last_alike = value + between(0, MIN(by_byte.alike, type->count) - 1);
        assert_int_equal(type->entries[last_alike % type->count].element, entry.element);
        bytes += size_of(entry);
    }
}

static void values_are_found_by_byte_and_by_number(void **state)
{
    (void)state;
    for_random_types(check_signature);
}

static void overflow_is_refused(void **state)
{
    (void)state;
    struct layout *number = &element_layouts[ELEMENT_DOUBLE];
    assert_null(layout_vector(1, INT64_MAX / 8 + 1, 0, number));
    assert_null(layout_vector(1L << 31, 1L << 31, 0, number));
    assert_null(layout_vector(3, 1, INT64_MAX / 2, number));
    assert_null(layout_vector(INT64_MAX, 1, INT64_MIN, number));
    assert_null(layout_resized(number, INT64_MAX, 1));
    assert_null(layout_of_blocks(1, &(struct layout_block){INT64_MAX - 7, 1, number}));
    assert_null(layout_of_blocks(2, (struct layout_block[]){{INT64_MIN, 1, number}, {0, 1, number}}));
    int64_t ones[] = {1, 1}, halves[] = {INT64_MAX / 16 + 1, INT64_MAX / 16 + 1};
    assert_null(layout_indexed(&(struct layout_index){1, 16, halves, ones, false}, number));
    assert_null(layout_indexed(&(struct layout_index){2, 8, ones, halves, false}, number));
    assert_null(layout_indexed(&(struct layout_index){2, 1, (int64_t[]){INT64_MIN, 0}, ones, true}, number));
    assert_null(layout_vector(2, 1, INT64_MAX - 9, number)); // only the padding overflows
    assert_null(
        layout_of_array(2, (struct layout_dimension[]){{1L << 30, 0, 1, 0}, {1L << 30, 0, 1, 0}}, number));
    assert_int_equal(number->references, element_layouts[ELEMENT_QUAD].references);
}

static void nested_strides_collapse_whatever_their_counts(void **state)
{
    (void)state;
    struct layout *row = layout_vector(1L << 25, 3, 32, &element_layouts[ELEMENT_DOUBLE]);
    struct layout *plane = layout_vector(1L << 25, 1, 32L << 25, row);
    assert_int_equal(plane->piece.shape->count, 1L << 50);
    assert_int_equal(plane->piece.shape->item.bytes, 24);
    assert_null(plane->piece.shape->item.shape);
    layout_release(row), layout_release(plane);

    struct layout *number = &element_layouts[ELEMENT_INT32], *letter = &element_layouts[ELEMENT_BYTE];
    struct layout *record = layout_of_blocks(2, (struct layout_block[]){{8, 2, number}, {16, 4, letter}});
    assert_true(record->dense);
    layout_release(record);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_follow_the_type_map),
        cmocka_unit_test(values_are_found_by_byte_and_by_number),
        cmocka_unit_test(overflow_is_refused),
        cmocka_unit_test(nested_strides_collapse_whatever_their_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
