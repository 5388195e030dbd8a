// An array that lasts for one call: on the stack unless it is long.
#pragma once
#include "base/borrow.h"

struct scratch {
    void *heap;
    union {
        int64_t number;
        void *pointer;
    } local[256];
};

// An initialiser would clear all of it.
#define SCRATCH(name)                                                                                        \
    struct scratch name;                                                                                     \
    (name).heap = NULL

// Room for `count` numbers or pointers. Once for each scratch.
static inline void *scratch_take(struct scratch *scratch, int64_t count)
{
    if (likely(count <= (int64_t)LENGTH(scratch->local))) return scratch->local;
    return scratch->heap = borrow((size_t)count, sizeof *scratch->local);
}

static inline void scratch_release(struct scratch *scratch)
{
    if (unlikely(scratch->heap)) give_back(scratch->heap);
}
