// A stretch of a buffer's stream: the one way in which the rooms below name the user's data.
#pragma once
#include "data/layout.h"
#include <string.h>

// With no layout, the bytes lie in one run at `base`, and `offset` is 0. A span holds no reference.
struct span {
    char *base;
    const struct layout *layout;
    size_t offset, bytes;
};

static inline struct span span_of_bytes(const void *base, size_t bytes)
{
    return (struct span){(char *)base, NULL, 0, bytes};
}

// Field by field. A plain assignment loads vectors, which wait until the stores of those fields and all
// before them are in the cache.
static ALWAYS_INLINE struct span span_again(const struct span *span)
{
    return (struct span){span->base, span->layout, span->offset, span->bytes};
}

static inline struct span span_of(const void *base, int64_t count, const struct layout *layout)
{
    size_t bytes = (size_t)(count * layout->size);
    if (likely(layout->dense) || (count == 1 && !layout->piece.shape))
        return span_of_bytes((const char *)base + layout->true_lower_bound, bytes);
    return (struct span){(char *)base, layout, 0, bytes};
}

// memcpy, without the call where the call would cost more than the copy.
static ALWAYS_INLINE void copy_bytes(void *restrict target, const void *restrict source, size_t bytes)
{
    char *to = target;
    const char *from = source;
    if (bytes > 64) {
        __asm__("" : "+r"(bytes)); // if gcc knows a bound, it makes a slower copy of its own
        memcpy(to, from, bytes);
    } else if (bytes > 32) {
        memcpy(to, from, 32), memcpy(to + bytes - 32, from + bytes - 32, 32);
    } else if (bytes >= 16) {
        memcpy(to, from, 16), memcpy(to + bytes - 16, from + bytes - 16, 16);
    } else if (bytes >= 8) {
        memcpy(to, from, 8), memcpy(to + bytes - 8, from + bytes - 8, 8);
    } else if (bytes >= 4) {
        memcpy(to, from, 4), memcpy(to + bytes - 4, from + bytes - 4, 4);
    } else if (bytes) {
        to[0] = from[0], to[bytes / 2] = from[bytes / 2], to[bytes - 1] = from[bytes - 1];
    }
}

// `at` counts from the start of the span.
static ALWAYS_INLINE void span_pack(const struct span *span, size_t at, size_t bytes, void *packed)
{
    if (likely(!span->layout))
        copy_bytes(packed, span->base + at, bytes);
    else
        layout_pack(span->layout, span->base, span->offset + at, bytes, packed);
}

static ALWAYS_INLINE void span_unpack(const struct span *span, size_t at, size_t bytes, const void *packed)
{
    if (likely(!span->layout))
        copy_bytes(span->base + at, packed, bytes);
    else
        layout_unpack(span->layout, span->base, span->offset + at, bytes, packed);
}

// Copies all of `source`, which is no longer than `target`.
void span_copy(const struct span *target, const struct span *source);
