// Builds layouts: each constructor drafts the bounds, and then adds the type signature and the shape.
#include "base/borrow.h"
#include "data/layout_draft.h"
#include "data/shape.h"
#include <string.h>

enum { LAST_PREDEFINED_ID = ELEMENT_COUNT + 2 };
#define MARKER(bound)                                                                                        \
    {                                                                                                        \
        .id = ELEMENT_COUNT + (bound), .dense = true, .sticky = (bound), .alignment = 1,                     \
        .references = INT64_MAX / 2                                                                          \
    }
struct layout lower_marker_layout = MARKER(STICKY_LOWER), upper_marker_layout = MARKER(STICKY_UPPER);

// A layout with no terms and no shape yet, or NULL.
static ALWAYS_INLINE struct layout *begin(const struct layout_draft *draft, enum element element_if_empty)
{
    static uint64_t last_id = LAST_PREDEFINED_ID;
    struct layout_range bounds = bounds_of(draft),
                        data = draft->size ? draft->data : (struct layout_range){0};
    int64_t extent, true_extent;
    if (draft->overflowed || __builtin_sub_overflow(bounds.high, bounds.low, &extent) ||
        __builtin_sub_overflow(data.high, data.low, &true_extent))
        return NULL;
    struct layout *layout = allocate(sizeof *layout);
    size_t bytes = sizeof *layout;
    __asm__("" : "+r"(bytes)); // or gcc clears it with a string instruction, which is slow to start
    memset(layout, 0, bytes);
    layout->alignment = 1, layout->references = 1;
    layout->id = ++last_id;
    layout->size = draft->size;
    layout->lower_bound = bounds.low, layout->extent = extent;
    layout->true_lower_bound = data.low, layout->true_extent = true_extent;
    layout->sticky = draft->sticky;
    layout->element = element_if_empty;
    layout->terms = &layout->only_term;
    return layout;
}

// `terms` has room for another.
static ALWAYS_INLINE void add_term(struct layout *layout, struct layout *old, int64_t count)
{
    int64_t known = layout->term_count;
    struct term *last = known ? &layout->terms[known - 1] : NULL;
    if (last && last->layout == old) {
        last->count += count;
    } else {
        int64_t start = last ? last->start[IN_BYTES] + last->count * last->layout->size : 0;
        layout->terms[layout->term_count++] = (struct term){old, count, {start, layout->values}};
        layout_retain(old);
        layout->element = !known || layout->element == old->element ? old->element : ELEMENT_MIXED;
        layout->alignment = MAX(layout->alignment, old->alignment);
    }
    layout->values += count * old->values;
    layout->external_size += count * old->external_size;
}

// An upper bound that was not given is padded, so that every element is aligned alike.
static struct layout *finish(struct layout *layout)
{
    if (!(layout->sticky & STICKY_UPPER)) {
        int64_t padding = (int64_t)(-(uint64_t)layout->extent & (layout->alignment - 1U)), upper_bound;
        if (__builtin_add_overflow(layout->extent, padding, &layout->extent) ||
            __builtin_add_overflow(layout->lower_bound, layout->extent, &upper_bound)) {
            layout_destroy(layout);
            return NULL;
        }
    }
    layout->dense = !layout->piece.shape && (layout->extent == layout->size || layout->size == 0);
    return layout;
}

// Layouts nest to any depth, so those that die meanwhile wait in a list and not on the stack.
void layout_destroy(struct layout *layout)
{
    static struct layout *dead;
    static bool destroying;
    layout->next_dead = dead;
    dead = layout;
    if (destroying) return;
    destroying = true;
    while ((layout = dead)) {
        dead = layout->next_dead;
        if (layout->owner) layout->destroy_owner(layout->owner);
        for (int64_t i = 0; i < layout->term_count; i++) layout_release(layout->terms[i].layout);
        shapes_free(layout->shapes);
        if (layout->terms != &layout->only_term) free(layout->terms);
        free(layout);
    }
    destroying = false;
}

// Programs make a vector for one call, and the same one for the next. With the same id, it finds what the
// first left in caches.
static void share_id(struct layout *vector, int64_t count, int64_t length, int64_t stride,
                     const struct layout *old)
{
    static struct recent_vector {
        int64_t count, length, stride;
        uint64_t old_id, id;
    } recent[64];
    uint64_t mixed = (((uint64_t)count * 31 + (uint64_t)length) * 31 + (uint64_t)stride) * 31 + old->id;
    struct recent_vector *known = &recent[(scramble(mixed) >> 32) % LENGTH(recent)];
    if (known->id && known->count == count && known->length == length && known->stride == stride &&
        known->old_id == old->id)
        vector->id = known->id;
    else
        *known = (struct recent_vector){count, length, stride, old->id, vector->id};
}

struct layout *layout_vector(int64_t count, int64_t length, int64_t stride_bytes, struct layout *old)
{
    struct layout_draft draft = EMPTY_DRAFT;
    if (count && length) {
        struct spread block = spread_repeat(&draft, (struct spread){.size = old->size}, length, old->extent);
        draft_add(&draft, old, spread_repeat(&draft, block, count, stride_bytes));
    }
    struct layout *layout = begin(&draft, old->element);
    if (!layout) return NULL;
    share_id(layout, count, length, stride_bytes, old);
    if (layout->size) {
        add_term(layout, old, count * length);
        struct piece block = piece_repeat_owned(old->piece, length, old->extent, &layout->shapes);
        layout->piece = piece_repeat_owned(block, count, stride_bytes, &layout->shapes);
    }
    return finish(layout);
}

struct layout *layout_resized(struct layout *old, int64_t lower_bound, int64_t extent)
{
    struct layout_draft draft = EMPTY_DRAFT;
    draft_add(&draft, old, (struct spread){.size = old->size});
    draft_resize(&draft, lower_bound, extent);
    struct layout *layout = begin(&draft, old->element);
    if (!layout) return NULL;
    if (layout->size) add_term(layout, old, 1);
    layout->piece = old->piece;
    return finish(layout);
}

enum { FEW_PARTS = 32 };

// In `few`, if that has room.
static ALWAYS_INLINE struct sequence sequence_for(int64_t count, struct piece few[FEW_PARTS])
{
    struct piece *parts = count <= FEW_PARTS ? few : borrow((size_t)count, sizeof *parts);
    return (struct sequence){.parts = parts, .next = parts};
}

static ALWAYS_INLINE void join_blocks(struct layout *layout, int64_t count, const struct layout_block *blocks)
{
    struct piece few[FEW_PARTS], piece = {0};
    struct sequence sequence = sequence_for(count, few);
    const struct layout_block *model = NULL; // of `piece`
    for (const struct layout_block *block = blocks; block < blocks + count; block++) {
        struct layout *old = block->layout;
        if (!block->length || !old->size) continue;
        add_term(layout, old, block->length);
        // Equal blocks share a shape, which also lets piece_join() see that they are equal.
        if (old->dense || block->length == 1)
            piece = (struct piece){old->piece.offset, block->length * old->size, old->piece.shape};
        else if (!model || old != model->layout || block->length != model->length)
            piece = piece_repeat_owned(old->piece, block->length, old->extent, &layout->shapes);
        model = block;
        sequence_add(&sequence, (struct piece){piece.offset + block->displacement, piece.bytes, piece.shape});
    }
    layout->piece = piece_join(sequence, layout->size, layout->true_extent, &layout->shapes);
    if (sequence.parts != few) give_back(sequence.parts);
}

struct layout *layout_of_blocks(int64_t count, const struct layout_block *blocks)
{
    struct layout_draft draft = EMPTY_DRAFT;
    int64_t most_terms = 0;
    for (int64_t i = 0; i < count;) {
        struct layout *old = blocks[i].layout;
        struct spread all = {0, NO_RANGE};
        for (; i < count && blocks[i].layout == old; i++) {
            if (!blocks[i].length) continue;
            struct spread block = {old->size, {blocks[i].displacement, blocks[i].displacement}};
            if (blocks[i].length > 1) block = spread_repeat(&draft, block, blocks[i].length, old->extent);
            widen(&all.origins, block.origins.low, block.origins.high);
            all.size = sum(&draft, all.size, block.size);
        }
        if (all.origins.low > all.origins.high) continue;
        draft_add(&draft, old, all);
        most_terms++;
    }
    struct layout *layout = begin(&draft, count ? blocks->layout->element : ELEMENT_BYTE);
    if (!layout) return NULL;
    if (most_terms > 1) layout->terms = reallocate(NULL, (size_t)most_terms, sizeof *layout->terms);
    join_blocks(layout, count, blocks);
    return finish(layout);
}

// Adds a part for each block, counting from the first byte of `element`. Returns the bytes of all, or -1 if
// they overflow.
static ALWAYS_INLINE int64_t add_parts(struct sequence *result, const struct layout_index *index,
                                       bool one_length, struct piece element)
{
    struct sequence sequence = {.parts = result->parts, .next = result->parts}; // in registers
    const int64_t *displacements = index->displacements, *lengths = index->lengths;
    int64_t total = 0, unit = index->unit, first_length = index->count ? *lengths : 0;
    for (int64_t i = 0, count = index->count; i < count; i++) {
        int64_t length = one_length ? first_length : lengths[i], end;
        struct piece part = {.shape = element.shape};
        if (unlikely(!length)) continue;
        if (unlikely(__builtin_mul_overflow(displacements[i], unit, &part.offset) ||
                     __builtin_mul_overflow(length, element.bytes, &part.bytes) ||
                     __builtin_add_overflow(part.offset, piece_reach(part), &end) ||
                     __builtin_add_overflow(total, part.bytes, &total)))
            return -1;
        sequence_add(&sequence, part);
    }
    *result = sequence;
    return total;
}

static NO_INLINE int64_t list_parts(struct sequence *sequence, const struct layout_index *index,
                                    struct piece element)
{
    struct piece run = {.bytes = element.bytes};
    if (element.shape) return add_parts(sequence, index, true, element);
    return index->one_length ? add_parts(sequence, index, true, run) : add_parts(sequence, index, false, run);
}

// Of the elements that the parts are made of, which have `size`.
static struct layout_range origins_in(const struct sequence *sequence, int64_t size)
{
    struct layout_range origins = {sequence->last.offset,
                                   sequence->last.offset + (sequence->last.bytes - size)};
    const struct piece *end = sequence->descends ? sequence->next : MIN(sequence->parts + 1, sequence->next);
    for (const struct piece *part = sequence->parts; part < end; part++)
        widen(&origins, part->offset, part->offset + (part->bytes - size));
    return origins;
}

// Where the layout is dense, or each block is one element, the blocks need no shapes of their own.
static struct layout *indexed_plainly(const struct layout_index *index, struct layout *old)
{
    struct piece few[FEW_PARTS];
    struct sequence sequence = sequence_for(index->count, few);
    struct layout_draft draft = EMPTY_DRAFT;
    int64_t size = list_parts(&sequence, index, old->piece);
    draft.overflowed = size < 0;
    if (size > 0) draft_add(&draft, old, (struct spread){size, origins_in(&sequence, old->size)});
    struct layout *layout = begin(&draft, old->element);
    if (layout && size) {
        add_term(layout, old, size / old->size);
        layout->piece = piece_join(sequence, size, layout->true_extent, &layout->shapes);
        layout->piece.offset += old->piece.offset;
    }
    if (sequence.parts != few) give_back(sequence.parts);
    return layout ? finish(layout) : NULL;
}

static bool has_single_elements(const struct layout_index *index)
{
    for (int64_t i = 0; i < (index->one_length ? 1 : index->count); i++)
        if (index->lengths[i] != 1) return false;
    return true;
}

struct layout *layout_indexed(const struct layout_index *index, struct layout *old)
{
    if (old->size && (old->dense || has_single_elements(index))) return indexed_plainly(index, old);
    struct layout_block *blocks = borrow((size_t)index->count, sizeof *blocks);
    bool overflows = false;
    for (int64_t i = 0; i < index->count; i++) {
        blocks[i] = (struct layout_block){.length = index->lengths[index->one_length ? 0 : i], .layout = old};
        if (blocks[i].length)
            overflows |=
                __builtin_mul_overflow(index->displacements[i], index->unit, &blocks[i].displacement);
    }
    struct layout *layout = overflows ? NULL : layout_of_blocks(index->count, blocks);
    give_back(blocks);
    return layout;
}

static struct layout *along_dimension(struct layout_dimension dimension, struct layout *old)
{
    int64_t extent, start = MIN(dimension.start, dimension.size), room = dimension.size - start;
    if (__builtin_mul_overflow(dimension.size, old->extent, &extent)) return NULL;
    bool repeats = dimension.period && dimension.period < room;
    int64_t period = repeats ? dimension.period : 0, whole = repeats ? room / period : 0;
    int64_t rest = MIN(dimension.length, room - whole * period);
    if (rest == dimension.length) whole++, rest = 0;

    struct layout *body = layout_vector(whole, dimension.length, period * old->extent, old);
    if (!body) return NULL;
    struct layout_block blocks[] = {{start * old->extent, 1, body},
                                    {rest ? (start + whole * period) * old->extent : 0, rest, old}};
    struct layout *chosen = layout_of_blocks(LENGTH(blocks), blocks);
    layout_release(body);
    if (!chosen) return NULL;
    struct layout *layout = layout_resized(chosen, 0, extent);
    layout_release(chosen);
    return layout;
}

// With one whole block in each dimension, no layout need stand between the array and its elements.
static struct layout *box_of_array(int count, const struct layout_dimension *dimensions, struct layout *old)
{
    struct layout_draft draft = EMPTY_DRAFT;
    struct spread all = {.size = old->size};
    int64_t extent = old->extent, corner = 0;
    for (int i = 0; i < count; extent = product(&draft, extent, dimensions[i++].size)) {
        all = spread_repeat(&draft, all, dimensions[i].length, extent);
        corner = sum(&draft, corner, product(&draft, dimensions[i].start, extent));
    }
    all.origins =
        (struct layout_range){sum(&draft, all.origins.low, corner), sum(&draft, all.origins.high, corner)};
    draft_add(&draft, old, all);
    draft_resize(&draft, 0, extent);
    struct layout *layout = begin(&draft, old->element);
    if (!layout) return NULL;
    add_term(layout, old, layout->size / old->size);
    struct piece piece = old->piece;
    extent = old->extent;
    for (int i = 0; i < count; extent *= dimensions[i++].size)
        piece = piece_repeat_owned(piece, dimensions[i].length, extent, &layout->shapes);
    layout->piece = (struct piece){piece.offset + corner, piece.bytes, piece.shape};
    return finish(layout);
}

static bool is_one_block(struct layout_dimension dimension)
{
    return !dimension.period && dimension.length && dimension.length <= dimension.size - dimension.start;
}

struct layout *layout_of_array(int count, const struct layout_dimension *dimensions, struct layout *old)
{
    bool is_box = count && old->size;
    for (int i = 0; i < count; i++) is_box &= is_one_block(dimensions[i]);
    if (is_box) return box_of_array(count, dimensions, old);
    layout_retain(old);
    for (int i = 0; old && i < count; i++) {
        struct layout *layout = along_dimension(dimensions[i], old);
        layout_release(old);
        old = layout;
    }
    return old;
}
