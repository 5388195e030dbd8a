// The order in which an allreduce combines the ranks' terms, as data. Whoever follows it gets the same bits.
#pragma once
#include <stdbool.h>
#include <stddef.h>

// Each rank's term starts as its input. Rank `sum`'s becomes the reduction of the two.
struct addition {
    int sum, term;
    bool term_on_left;
};

enum { FEW_RANKS = 32 };

// Of the data. The result is the last addition's sum.
struct bracketed_slice {
    size_t start, bytes;
    struct addition additions[FEW_RANKS - 1]; // one fewer than there are ranks
};

struct brackets {
    int slice_count;
    struct bracketed_slice slices[];
};

static inline size_t brackets_bytes(int slice_count)
{
    return sizeof(struct brackets) + slice_count * sizeof(struct bracketed_slice);
}
