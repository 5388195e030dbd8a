// A new layout's size and bounds as MPI defines them, in arithmetic that notes overflow. Private to layout.c.
#pragma once
#include "data/layout.h"

struct layout_range {
    int64_t low, high;
};

// What is known of a layout before it is certain to fit.
struct layout_draft {
    int64_t size;
    struct layout_range data, elements; // an element includes its padding
    struct layout_range lower, upper;   // the bounds that were given
    uint8_t sticky;
    bool overflowed;
};

#define NO_RANGE                                                                                             \
    {                                                                                                        \
        INT64_MAX, INT64_MIN                                                                                 \
    }
static const struct layout_draft EMPTY_DRAFT = {0, NO_RANGE, NO_RANGE, NO_RANGE, NO_RANGE, 0, false};

// Elements of one layout: their bytes, and the lowest and highest of their origins.
struct spread {
    int64_t size;
    struct layout_range origins;
};

static ALWAYS_INLINE int64_t sum(struct layout_draft *draft, int64_t a, int64_t b)
{
    if (unlikely(__builtin_add_overflow(a, b, &a))) draft->overflowed = true;
    return a;
}

static ALWAYS_INLINE int64_t product(struct layout_draft *draft, int64_t a, int64_t b)
{
    if (unlikely(__builtin_mul_overflow(a, b, &a))) draft->overflowed = true;
    return a;
}

static ALWAYS_INLINE void widen(struct layout_range *range, int64_t low, int64_t high)
{
    *range = (struct layout_range){MIN(range->low, low), MAX(range->high, high)};
}

// At least one copy of the elements, `stride` bytes apart.
static ALWAYS_INLINE struct spread spread_repeat(struct layout_draft *draft, struct spread one, int64_t count,
                                                 int64_t stride)
{
    int64_t reach = product(draft, count - 1, stride);
    return (struct spread){
        product(draft, one.size, count),
        {sum(draft, one.origins.low, MIN(reach, 0)), sum(draft, one.origins.high, MAX(reach, 0))}};
}

static ALWAYS_INLINE void draft_add(struct layout_draft *draft, const struct layout *old,
                                    struct spread spread)
{
    if (!old->size && !old->sticky) return;
    int64_t low = spread.origins.low, high = spread.origins.high;
    int64_t lower = old->lower_bound, upper = lower + old->extent;
    if (old->size) {
        widen(&draft->data, sum(draft, low, old->true_lower_bound),
              sum(draft, high, old->true_lower_bound + old->true_extent));
        widen(&draft->elements, sum(draft, low, lower), sum(draft, high, upper));
        draft->size = sum(draft, draft->size, spread.size);
    }
    if (likely(!old->sticky)) return;
    if (old->sticky & STICKY_LOWER) widen(&draft->lower, sum(draft, low, lower), sum(draft, high, lower));
    if (old->sticky & STICKY_UPPER) widen(&draft->upper, sum(draft, low, upper), sum(draft, high, upper));
    draft->sticky |= old->sticky;
}

static ALWAYS_INLINE void draft_resize(struct layout_draft *draft, int64_t lower_bound, int64_t extent)
{
    draft->lower.low = lower_bound;
    draft->upper.high = sum(draft, lower_bound, extent);
    draft->sticky = STICKY_LOWER | STICKY_UPPER;
}

// A bound that was not given encloses the elements and the other bound's markers.
static ALWAYS_INLINE struct layout_range bounds_of(const struct layout_draft *draft)
{
    if (!draft->sticky) return draft->size ? draft->elements : (struct layout_range){0};
    return (struct layout_range){
        draft->sticky & STICKY_LOWER ? draft->lower.low : MIN(draft->elements.low, draft->upper.low),
        draft->sticky & STICKY_UPPER ? draft->upper.high : MAX(draft->elements.high, draft->lower.high)};
}
