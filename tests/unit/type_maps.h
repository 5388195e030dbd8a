// Random layouts, each with the standard's definition of it: a type map, written out entry by entry.
#pragma once
#include "base/memory.h"
#include "data/span.h"
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { MOST_ENTRIES = 3000, MOST_BLOCKS = 40 };

struct entry {
    int64_t displacement;
    enum element element;
};

// A layout and the type map that it should have.
struct type {
    struct layout *layout;
    int count;
    struct entry entries[MOST_ENTRIES];
    bool marked;
    int64_t lower_marker, upper_marker;
    int64_t padded_end; // of the elements that it was made of
};

static int64_t between(int64_t low, int64_t high)
{
    return low + lrand48() % (high - low + 1);
}

static int64_t size_of(struct entry entry)
{
    return element_layouts[entry.element].size;
}

struct bounds {
    int64_t size, low, extent, true_low, true_extent;
};

static struct bounds bounds_of(const struct type *type)
{
    int64_t size = 0, low = 0, high = 0, alignment = 1;
    for (int i = 0; i < type->count; i++) {
        struct entry entry = type->entries[i];
        if (i == 0 || entry.displacement < low) low = entry.displacement;
        if (i == 0 || entry.displacement + size_of(entry) > high) high = entry.displacement + size_of(entry);
        alignment = MAX(alignment, element_layouts[entry.element].alignment);
        size += size_of(entry);
    }
    if (!type->marked)
        return (struct bounds){size, low, roundup(MAX(high, type->padded_end) - low, alignment), low,
                               high - low};
    return (struct bounds){size, type->lower_marker, type->upper_marker - type->lower_marker, low,
                           high - low};
}

static void mark(struct type *type, int64_t lower, int64_t upper)
{
    type->lower_marker = type->marked ? MIN(type->lower_marker, lower) : lower;
    type->upper_marker = type->marked ? MAX(type->upper_marker, upper) : upper;
    type->marked = true;
}

static void append(struct type *type, const struct type *old, int64_t displacement, int64_t length)
{
    struct bounds bounds = bounds_of(old);
    for (; length > 0; length--, displacement += bounds.extent) {
        if (old->count) type->padded_end = MAX(type->padded_end, displacement + bounds.low + bounds.extent);
        assert_true(type->count + old->count <= MOST_ENTRIES);
        for (int i = 0; i < old->count; i++)
            type->entries[type->count++] =
                (struct entry){displacement + old->entries[i].displacement, old->entries[i].element};
        if (old->marked) mark(type, displacement + old->lower_marker, displacement + old->upper_marker);
    }
}

static void discard(struct type *type)
{
    layout_release(type->layout);
    free(type);
}

static struct type *random_type(int depth, int budget);

static void make_predefined(struct type *type, int budget)
{
    static const enum element basics[] = {ELEMENT_BYTE, ELEMENT_INT16, ELEMENT_INT32, ELEMENT_DOUBLE,
                                          ELEMENT_LONG_DOUBLE};
    enum element element = basics[between(0, LENGTH(basics) - 1)];
    type->entries[type->count++] = (struct entry){0, element};
    if (budget > 1 && between(0, 3) == 0 && element != ELEMENT_BYTE && element != ELEMENT_LONG_DOUBLE) {
        type->entries[type->count++] = (struct entry){element == ELEMENT_DOUBLE ? 8 : 4, ELEMENT_INT32};
        element = element == ELEMENT_INT16   ? ELEMENT_SHORT_INT
                  : element == ELEMENT_INT32 ? ELEMENT_INT_INT
                                             : ELEMENT_DOUBLE_INT;
    }
    layout_retain(type->layout = &element_layouts[element]);
}

// Mostly at least 1.
static int random_count(int most)
{
    return between(0, 30) ? (int)between(1, between(1, MAX(most, 1))) : 0;
}

static void make_vector(struct type *type, int depth, int budget)
{
    int count = random_count(MIN(budget, 40)), length = random_count(MIN(budget / MAX(count, 1), 40));
    if (between(0, 2) == 0) length = 1;
    struct type *old = random_type(depth - 1, budget / MAX(count * length, 1));
    int64_t stride = bounds_of(old).extent * (length + between(0, 2)) + (between(0, 3) ? 0 : between(0, 70));
    if (between(0, 4) == 0) stride = -stride;
    for (int i = 0; i < count; i++) append(type, old, i * stride, length);
    type->layout = layout_vector(count, length, stride, old->layout);
    discard(old);
}

static void make_blocks(struct type *type, int depth, int budget)
{
    int count = random_count(MIN(budget, MOST_BLOCKS)), share = budget / MAX(count, 1);
    int longest = (int)between(1, MAX(MIN(share, 9), 1));
    bool one_type = between(0, 1), one_length = between(0, 1), even = between(0, 5) == 0;
    struct type *olds[2] = {random_type(depth - 1, share / longest), random_type(depth - 1, share / longest)};
    struct layout_block blocks[MOST_BLOCKS];
    int64_t at = between(-50, 50);
    for (int i = 0; i < count; i++) {
        const struct type *old = olds[one_type ? 0 : between(0, 1)];
        blocks[i] = (struct layout_block){at, one_length ? longest : between(0, longest), old->layout};
        append(type, old, at, blocks[i].length);
        at += blocks[i].length * bounds_of(old).extent + (even ? 8 : between(0, 1) * between(-20, 60));
    }
    int64_t displacements[MOST_BLOCKS], lengths[MOST_BLOCKS];
    for (int i = 0; i < count; i++) displacements[i] = blocks[i].displacement, lengths[i] = blocks[i].length;
    struct layout_index index = {count, 1, displacements, lengths, one_length};
    type->layout =
        one_type && between(0, 2) ? layout_indexed(&index, olds[0]->layout) : layout_of_blocks(count, blocks);
    discard(olds[0]), discard(olds[1]);
}

static void make_resized(struct type *type, int depth, int budget)
{
    struct type *old = random_type(depth - 1, budget);
    int64_t lower = between(-20, 20), extent = between(0, 1) ? between(-16, 16) : bounds_of(old).extent + 8;
    append(type, old, 0, 1);
    type->marked = false;
    mark(type, lower, lower + extent);
    type->layout = layout_resized(old->layout, lower, extent);
    discard(old);
}

static bool is_chosen(const struct layout_dimension *dimensions, int count, int64_t index)
{
    for (int i = 0; i < count; index /= dimensions[i++].size) {
        int64_t from_start = index % dimensions[i].size - dimensions[i].start;
        if (from_start < 0) return false;
        if ((dimensions[i].period ? from_start % dimensions[i].period : from_start) >= dimensions[i].length)
            return false;
    }
    return true;
}

static void make_array(struct type *type, int depth, int budget)
{
    struct layout_dimension dimensions[3];
    int count = (int)between(1, 3), total = 1;
    for (int i = 0; i < count; i++) {
        int size = (int)between(1, MIN(MAX(budget / total, 1), 14)), length = random_count(size + 1);
        dimensions[i] =
            (struct layout_dimension){size, between(0, between(0, size + 1)), length, length * between(0, 3)};
        total *= size;
    }
    struct type *old = random_type(depth - 1, budget / total);
    int64_t extent = bounds_of(old).extent;
    for (int index = 0; index < total; index++)
        if (is_chosen(dimensions, count, index)) append(type, old, index * extent, 1);
    type->marked = false;
    mark(type, 0, total * extent);
    type->layout = layout_of_array(count, dimensions, old->layout);
    discard(old);
}

// With at most `budget` entries.
static struct type *random_type(int depth, int budget)
{
    static void (*const makers[])(struct type *, int, int) = {make_vector, make_vector,  make_blocks,
                                                              make_blocks, make_resized, make_array};
    struct type *type = allocate(sizeof *type);
    type->count = 0, type->marked = false, type->padded_end = INT64_MIN;
    if (depth == 0)
        make_predefined(type, budget);
    else
        makers[between(0, LENGTH(makers) - 1)](type, depth, budget);
    assert_non_null(type->layout);
    return type;
}

static void for_random_types(void (*check)(const struct type *))
{
    srand48(1);
    for (int trial = 0; trial < 4000; trial++) {
        struct type *type = random_type((int)between(0, 4), (int)between(1, between(1, MOST_ENTRIES)));
        check(type);
        discard(type);
    }
}
