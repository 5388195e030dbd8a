// Finds the simplest shape for a repetition or a sequence of pieces.
#include "data/shape.h"
#include "base/memory.h"
#include <string.h>

static struct pool shape_pool = {.bytes = sizeof(struct shape)};

static stencil stencil_of(const struct shape *shape)
{
    stencil all = 0;
    for (int64_t i = 0; i < shape->count; i++) {
        struct piece part = shape_part(shape, i);
        stencil one = piece_stencil(part);
        if (!one || part.offset < 0 || part.offset >= STENCIL_BYTES) return 0;
        if (all >> part.offset || one << part.offset >> part.offset != one) return 0;
        all |= one << part.offset;
    }
    return all;
}

static struct shape *own(struct shape *shape, int64_t reach, struct shape **owned)
{
    shape->reach = reach;
    if (reach && reach <= STENCIL_BYTES) shape->stencil = stencil_of(shape);
    shape->next = *owned;
    return *owned = shape;
}

void shapes_free(struct shape *owned)
{
    for (struct shape *next; owned; owned = next) {
        next = owned->next;
        if (owned->kind == SHAPE_INDEX) free(owned->offsets);
        if (owned->kind == SHAPE_LIST) free(owned->parts); // and `starts` with them
        pool_give(&shape_pool, owned);
    }
}

static bool continues_stride(const struct shape *shape, int64_t stride)
{
    int64_t period;
    return shape && shape->kind == SHAPE_STRIDE &&
           !__builtin_mul_overflow(shape->count, shape->stride, &period) && period == stride;
}

struct piece piece_repeat(struct piece piece, int64_t count, int64_t stride, struct shape *room)
{
    struct piece all = {piece.offset, piece.bytes * count, piece.shape};
    if (all.bytes == 0) return (struct piece){0};
    if (count == 1 || (!piece.shape && stride == piece.bytes)) return all;
    if (continues_stride(piece.shape, stride)) {
        count *= piece.shape->count;
        stride = piece.shape->stride;
        piece = piece.shape->item;
    }
    *room = (struct shape){.kind = SHAPE_STRIDE,
                           .count = count,
                           .runs = count * piece_runs(piece),
                           .item = {0, piece.bytes, piece.shape},
                           .stride = stride};
    all.shape = room;
    return all;
}

struct piece piece_repeat_owned(struct piece piece, int64_t count, int64_t stride, struct shape **owned)
{
    struct shape *shape = pool_take(&shape_pool);
    struct piece all = piece_repeat(piece, count, stride, shape);
    if (!all.shape || all.shape != shape) {
        pool_give(&shape_pool, shape);
        return all;
    }
    int64_t each = piece_reach(shape->item);
    own(shape, each && shape->stride >= each ? (shape->count - 1) * shape->stride + each : 0, owned);
    return all;
}

static bool evenly_spaced_copies(const struct piece *parts, int64_t count)
{
    for (int64_t i = 1; i < count; i++)
        if (parts[i].shape != parts->shape || parts[i].bytes != parts->bytes ||
            parts[i].offset - parts[i - 1].offset != parts[1].offset - parts->offset)
            return false;
    return true;
}

enum { ITEMS_PER_PART = 4 };

static int64_t common_divisor(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b, b = rest;
    }
    return a;
}

// The size of the equal items that the parts can be cut into, or 0 if a list serves better. Short runs of
// several lengths are cut up, because a few fixed-size copies cost less than one mispredicted branch.
static int64_t index_item_bytes(const struct sequence *sequence, int64_t total)
{
    enum { LONG_LIST = 16 };
    const struct piece *parts = sequence->parts;
    int64_t count = sequence->next - parts, item = parts->bytes;
    int64_t least = sequence->length_bits & -sequence->length_bits; // divides them all
    for (int64_t i = 1; i < count && item > least; i++)
        if (parts[i].bytes != item) item = common_divisor(parts[i].bytes, item);
    return total / item <= count * (count >= LONG_LIST ? ITEMS_PER_PART : 1) ? item : 0;
}

// Most parts take one store, whatever their length. The next part overwrites what was too much.
static void make_index(struct shape *shape, const struct sequence *sequence, int64_t total, int64_t item)
{
    typedef uint32_t offsets __attribute__((vector_size(ITEMS_PER_PART * sizeof(uint32_t))));
    const struct piece *parts = sequence->parts, *end = sequence->next;
    *shape = (struct shape){.kind = SHAPE_INDEX, .count = total / item, .item = {0, item, parts->shape}};
    shape->runs = shape->count * piece_runs(shape->item);
    int32_t *next = shape->offsets = reallocate(NULL, (size_t)shape->count + ITEMS_PER_PART, sizeof *next);
    const offsets steps = (offsets){0, 1, 2, 3} * (uint32_t)item - (uint32_t)parts->offset;
    const int shift = __builtin_ctzl(item);
    const bool shifts = powerof2(item);
    for (const struct piece *part = parts; part < end; part++) {
        int64_t items = likely(shifts) ? part->bytes >> shift : part->bytes / item;
        offsets first = steps + (uint32_t)part->offset;
        memcpy(next, &first, sizeof first);
        for (int64_t i = ITEMS_PER_PART; unlikely(i < items); i += ITEMS_PER_PART) {
            first += (uint32_t)item * ITEMS_PER_PART;
            memcpy(next + i, &first, sizeof first);
        }
        next += items;
    }
}

// A few runs are sooner copied one by one than their shape is gone into.
static bool is_worth_spelling_out(struct piece piece)
{
    enum { FEW_RUNS = 4 };
    return piece.shape && piece.shape->runs <= FEW_RUNS;
}

// Returns the end of what it has written.
static struct piece *spell_out(struct piece piece, struct piece *next)
{
    if (!is_worth_spelling_out(piece)) {
        *next = piece;
        return next + 1;
    }
    for (int64_t i = 0; i < piece.shape->count; i++) {
        struct piece part = shape_part(piece.shape, i);
        part.offset += piece.offset;
        next = spell_out(part, next);
    }
    return next;
}

static void make_list(struct shape *shape, const struct sequence *sequence)
{
    int64_t count = 0, origin = sequence->parts->offset;
    for (const struct piece *part = sequence->parts; part < sequence->next; part++)
        count += is_worth_spelling_out(*part) ? part->shape->runs : 1;
    struct piece *parts = reallocate(NULL, (size_t)count, sizeof *parts + sizeof(int64_t)), *next = parts;
    int64_t *starts = (int64_t *)(parts + count), runs = 0;
    for (const struct piece *part = sequence->parts; part < sequence->next; part++)
        if (is_worth_spelling_out(*part))
            next = spell_out(*part, next);
        else
            *next++ = *part;
    for (int64_t i = 0, start = 0; i < count; start += parts[i++].bytes) {
        parts[i].offset -= origin;
        starts[i] = start;
        runs += piece_runs(parts[i]);
    }
    *shape =
        (struct shape){.kind = SHAPE_LIST, .count = count, .runs = runs, .parts = parts, .starts = starts};
}

struct piece piece_join(struct sequence sequence, int64_t bytes, int64_t extent, struct shape **owned)
{
    const struct piece *parts = sequence.parts;
    if (sequence.next == parts) return sequence.last;
    sequence_end_part(&sequence);
    if (evenly_spaced_copies(parts, sequence.next - parts))
        return piece_repeat_owned(*parts, sequence.next - parts, parts[1].offset - parts->offset, owned);

    int64_t item = sequence.mixed || extent > INT32_MAX ? 0 : index_item_bytes(&sequence, bytes);
    struct shape *shape = pool_take(&shape_pool);
    if (item)
        make_index(shape, &sequence, bytes, item);
    else
        make_list(shape, &sequence);
    own(shape, sequence.descends ? 0 : sequence.end - parts->offset, owned);
    return (struct piece){parts->offset, bytes, shape};
}
