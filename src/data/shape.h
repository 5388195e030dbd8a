// The program that a layout compiles to: a graph of shapes, with runs of bytes as its leaves. Private to
// this room. A piece's offset is always that of its first byte, so offsets inside a shape stay small.
#pragma once
#include "data/layout.h"
#include "data/sieve.h"

enum shape_kind {
    SHAPE_STRIDE, // `item`, every `stride` bytes
    SHAPE_INDEX,  // `item`, at each of `offsets`
    SHAPE_LIST,   // `parts`, which begin at `starts` in the stream
};

struct shape {
    enum shape_kind kind;
    int64_t count; // of parts: at least 2, and none is empty
    int64_t runs;
    int64_t reach;      // where it ends; 0 if a run begins before the last has ended
    struct shape *next; // of the same owner
    stencil stencil;    // 0 unless its runs ascend, and end within STENCIL_BYTES
    union {
        struct {
            struct piece item; // its offset is 0
            union {
                int64_t stride;
                int32_t *offsets;
            };
        };
        struct {
            struct piece *parts;
            int64_t *starts;
        };
    };
};

static inline int64_t piece_runs(struct piece piece)
{
    return piece.shape ? piece.shape->runs : 1;
}

static inline int64_t piece_reach(struct piece piece)
{
    return piece.shape ? piece.shape->reach : piece.bytes;
}

static inline stencil piece_stencil(struct piece piece)
{
    if (piece.shape) return piece.shape->stencil;
    return piece.bytes < STENCIL_BYTES ? ((stencil)1 << piece.bytes) - 1 : 0;
}

static inline struct piece shape_part(const struct shape *shape, int64_t index)
{
    if (shape->kind == SHAPE_LIST) return shape->parts[index];
    struct piece part = shape->item;
    part.offset = shape->kind == SHAPE_STRIDE ? index * shape->stride : shape->offsets[index];
    return part;
}

// The part that holds byte `start` of a list's stream.
static inline int64_t list_part_at(const struct shape *list, int64_t start)
{
    int64_t index = 0;
    for (int64_t count = list->count; start && count > 1; count -= count / 2)
        if (list->starts[index + count / 2] <= start) index += count / 2;
    return index;
}

// `count` copies of a piece. If that takes a new shape, it is written to `room`.
struct piece piece_repeat(struct piece piece, int64_t count, int64_t stride, struct shape *room);

// Pieces that follow each other in a stream. The caller rules out overflow.
struct sequence {
    struct piece *parts, *next; // with room for all that are added
    struct piece last;          // not among `parts` yet, because it may still grow
    int64_t end;                // of `last`, in memory
    int64_t length_bits;        // those that are set in any part's length
    bool descends, mixed;       // a run begins before the last has ended; the parts differ in shape
};

static ALWAYS_INLINE void sequence_end_part(struct sequence *sequence)
{
    *sequence->next++ = (struct piece){sequence->last.offset, sequence->last.bytes, sequence->last.shape};
    sequence->length_bits |= sequence->last.bytes;
}

// For a part that is not empty. Runs that touch are joined.
static ALWAYS_INLINE void sequence_add(struct sequence *sequence, struct piece part)
{
    if (likely(sequence->last.bytes)) {
        if (part.offset == sequence->end && !part.shape && !sequence->last.shape) {
            sequence->last.bytes += part.bytes;
            sequence->end += part.bytes;
            return;
        }
        if (part.offset < sequence->end) sequence->descends = true;
        if (part.shape != sequence->last.shape) sequence->mixed = true;
        sequence_end_part(sequence);
    }
    if (part.shape && !part.shape->reach) sequence->descends = true;
    sequence->last = part;
    sequence->end = part.offset + piece_reach(part);
}

// These two add the shapes that they make to the list `*owned`. The caller has ruled out overflow.
struct piece piece_repeat_owned(struct piece piece, int64_t count, int64_t stride, struct shape **owned);
// All the parts have `bytes`, and lie within `extent`.
struct piece piece_join(struct sequence sequence, int64_t bytes, int64_t extent, struct shape **owned);

void shapes_free(struct shape *owned);
