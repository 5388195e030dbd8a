// Deals out offsets in a range, as blocks whose lengths are powers of two and which are aligned to their
// lengths (Knowlton, 1965). It never touches the memory, so free pages can go back to the kernel.
#pragma once
#include "base/compiler.h"

enum { BUDDY_KEPT_LENGTHS = 12, BUDDY_KEPT_EACH = 7 };

struct buddy {
    int order;     // the range has 2^order bytes
    uint8_t *tree; // to free()
    // The last short blocks that were given back, by length from a cache line up. They are taken again with
    // no walk of the tree.
    struct buddy_shelf {
        size_t count, nodes[BUDDY_KEPT_EACH];
    } kept[BUDDY_KEPT_LENGTHS];
};

// The length of the block that would hold `bytes`, from 1 to 2^63.
static inline size_t buddy_length(size_t bytes)
{
    return bytes <= CACHE_LINE ? CACHE_LINE : (size_t)2 << (63 - __builtin_clzl(bytes - 1));
}

// Lengths are those of buddy_length().
struct buddy buddy_create(size_t length);
// A block that was kept, or else the lowest free one, or SIZE_MAX.
size_t buddy_take(struct buddy *buddy, size_t length);
// Returns the block's length, or 0 if no block that is taken starts there.
size_t buddy_give(struct buddy *buddy, size_t offset);
// Visits the free blocks of at least `shortest` bytes.
void buddy_each_free(struct buddy *buddy, size_t shortest, void (*visit)(size_t offset, size_t length));
