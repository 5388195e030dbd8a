// Where a datatype's bytes lie. Its "stream" is those bytes in type-map order, element after element.
#pragma once
#include "data/element.h"

// Bytes of the stream that start at `offset` in memory: one run, unless `shape` says how they lie.
struct piece {
    int64_t offset, bytes;
    struct shape *shape;
};

// A place in a stream can be given in bytes or in basic values.
enum measure { IN_BYTES, IN_VALUES, MEASURE_COUNT };

// Elements of one layout, which follow each other in the type signature of another.
struct term {
    struct layout *layout; // retained
    int64_t count, start[MEASURE_COUNT];
};

enum { STICKY_LOWER = 1, STICKY_UPPER = 2 };

// Immutable once built, and counted. One thread at a time may make, retain or release layouts.
struct layout {
    uint64_t id; // only layouts that were made alike ever have the same
    int64_t size, lower_bound, extent, true_lower_bound, true_extent;
    bool dense;     // any number of elements is one run of memory, in order, from true_lower_bound
    uint8_t sticky; // the bounds that were given, and pass on to whatever is built from it
    uint8_t alignment;
    enum element element; // the one kind that it is made of, or ELEMENT_MIXED
    int64_t references;
    int64_t external_size; // in external32
    int64_t values;        // basic values in one element; a pair is two
    struct piece piece;    // one element
    struct shape *shapes;  // those that it made; the others in `piece` belong to its terms' layouts
    // The type signature. Empty in a basic layout.
    int64_t term_count;
    struct term *terms, only_term; // most have one, which needs no array
    // What its maker wants to live exactly as long, if anything.
    void *owner, (*destroy_owner)(void *owner);
    struct layout *next_dead; // for layout_destroy()
};

// The predefined datatypes. They may be retained and released like any other, and are never destroyed.
extern INTERNAL struct layout element_layouts[ELEMENT_COUNT];
// MPI-1's markers, which hold no data and give one bound each.
extern INTERNAL struct layout lower_marker_layout, upper_marker_layout;

// Constructors return a new layout with one reference, or NULL if a size or bound overflows. Counts are not
// negative. The result retains what it is built from.
struct layout *layout_vector(int64_t count, int64_t length, int64_t stride_bytes, struct layout *old);
struct layout *layout_resized(struct layout *old, int64_t lower_bound, int64_t extent);

// `length` elements, the first of them `displacement` bytes from the origin.
struct layout_block {
    int64_t displacement, length;
    struct layout *layout;
};

struct layout *layout_of_blocks(int64_t count, const struct layout_block *blocks);

// The same for blocks of one layout. Displacements count in `unit` bytes.
struct layout_index {
    int64_t count, unit;
    const int64_t *displacements, *lengths;
    bool one_length; // for all blocks
};

struct layout *layout_indexed(const struct layout_index *index, struct layout *old);

// Of the indices below `size`, blocks of `length` that start at `start`, `start + period` and so on; the last
// may be cut short. With a period of 0 there is one block.
struct layout_dimension {
    int64_t size, start, length, period;
};

// Part of an array, with the whole array's bounds. The first dimension varies fastest.
struct layout *layout_of_array(int count, const struct layout_dimension *dimensions, struct layout *old);

void layout_destroy(struct layout *layout);

static inline void layout_retain(struct layout *layout)
{
    layout->references++;
}

static inline void layout_release(struct layout *layout)
{
    if (unlikely(--layout->references == 0)) layout_destroy(layout);
}

// Copy bytes [offset, offset + bytes) of the stream of the elements at `base`. Any range will do.
void layout_pack(const struct layout *layout, const char *base, size_t offset, size_t bytes, void *packed);
void layout_unpack(const struct layout *layout, char *base, size_t offset, size_t bytes, const void *packed);

// Bytes that follow each other both in a stream and where it lies.
struct stretch {
    int64_t offset, bytes;
};

// Where the stream's bytes lie from `place` on, for as long as they touch, up to `most`. Neither that nor the
// layout's size is 0. A walk over a range takes one call for each stretch, and no memory.
struct stretch layout_stretch_at(const struct layout *layout, int64_t place, int64_t most);

// Stretches of one length that ascend at one stride, with gaps between them.
struct comb {
    int64_t offset, bytes, count, stride;
};

// As layout_stretch_at(), but a regular layout takes few calls. The last stretch may touch the next comb.
struct comb layout_comb_at(const struct layout *layout, int64_t place, int64_t most);

// Whether each byte of one element lies after the byte before it in the stream.
bool layout_ascends(const struct layout *layout);

// The basic value that holds a place in the stream.
struct value_place {
    int64_t start[MEASURE_COUNT];
    enum element element;
    int64_t alike; // at least this many of its kind lie in a row from there, itself included
};

// For a layout that is not empty.
struct value_place layout_find_value(const struct layout *layout, enum measure measure, int64_t place);
