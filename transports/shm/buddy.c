// Node n of the tree is a block, whose halves are 2n and 2n + 1. It holds how many times the block must be
// halved to find a free one. So zero is free, and the tree's own pages are touched only where blocks are.
#include "transports/shm/buddy.h"
#include "base/memory.h"

// A block is full if its halves are, and taken or kept if it was as a whole.
enum { FREE = 0, FULL = 128, KEPT = 254, TAKEN = 255 };

struct buddy buddy_create(size_t length)
{
    return (struct buddy){.order = __builtin_ctzl(length), .tree = allocate_zeroed(length / CACHE_LINE, 2)};
}

static void mark(uint8_t *tree, size_t node, int value)
{
    while (node && tree[node] != value) {
        tree[node] = (uint8_t)value;
        int sibling = tree[node ^ 1];
        value = value == FREE && sibling == FREE ? FREE : MIN(MIN(value, sibling) + 1, FULL);
        node /= 2;
    }
}

static size_t offset_of(const struct buddy *buddy, size_t node, size_t length)
{
    return node * length - ((size_t)1 << buddy->order);
}

static int shelf_for(size_t length)
{
    return __builtin_ctzl(length / CACHE_LINE);
}

static void free_kept(struct buddy *buddy)
{
    for (struct buddy_shelf *shelf = buddy->kept; shelf < buddy->kept + BUDDY_KEPT_LENGTHS; shelf++)
        while (shelf->count) mark(buddy->tree, shelf->nodes[--shelf->count], FREE);
}

size_t buddy_take(struct buddy *buddy, size_t length)
{
    int index = shelf_for(length);
    if (index < BUDDY_KEPT_LENGTHS && buddy->kept[index].count) {
        struct buddy_shelf *shelf = &buddy->kept[index];
        size_t kept = shelf->nodes[--shelf->count];
        buddy->tree[kept] = TAKEN;
        return offset_of(buddy, kept, length);
    }
    int halvings = buddy->order - __builtin_ctzl(length);
    size_t node = 1;
    if (buddy->tree[node] > halvings) free_kept(buddy);
    if (buddy->tree[node] > halvings) return SIZE_MAX;
    while (halvings--) node = 2 * node + (buddy->tree[2 * node] > halvings);
    mark(buddy->tree, node, TAKEN);
    return offset_of(buddy, node, length);
}

size_t buddy_give(struct buddy *buddy, size_t offset)
{
    size_t range = (size_t)1 << buddy->order, node = (range + offset) / CACHE_LINE;
    for (size_t length = CACHE_LINE; node && !(offset & (length - 1)); node /= 2, length *= 2) {
        if (buddy->tree[node] != TAKEN) continue;
        int index = shelf_for(length);
        if (index < BUDDY_KEPT_LENGTHS && buddy->kept[index].count < BUDDY_KEPT_EACH) {
            struct buddy_shelf *shelf = &buddy->kept[index];
            shelf->nodes[shelf->count++] = node;
            buddy->tree[node] = KEPT;
        } else {
            mark(buddy->tree, node, FREE);
        }
        return length;
    }
    return 0;
}

void buddy_each_free(struct buddy *buddy, size_t shortest, void (*visit)(size_t offset, size_t length))
{
    free_kept(buddy);
    size_t range = (size_t)1 << buddy->order;
    for (size_t offset = 0, length; offset < range; offset += length) {
        size_t node = 1;
        for (length = range; length > shortest && buddy->tree[node] != FREE && buddy->tree[node] < FULL;) {
            length /= 2;
            node = 2 * node + !!(offset & length);
        }
        if (buddy->tree[node] == FREE) visit(offset, length);
    }
}
