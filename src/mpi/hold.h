// A call that waits, or runs a callback, lets other threads into MPI, and they may free its arguments. So
// where the gate takes threads, such a call holds a reference to the objects that it was given. Few calls
// come to that, so the references are taken only then.
#pragma once
#include "mpi/handle.h"

enum { MOST_HELD = 4 };

// In two registers. A number that names no object of the program's making is ignored.
struct handles_given {
    uint32_t at[MOST_HELD];
};

struct holds {
    struct handles_given given;
    struct holds *outer;
    int count;
    void *objects[MOST_HELD];
};

// Of the innermost call of the thread that is inside the gate, unless they have been taken.
extern INTERNAL struct holds *holds_deferred;

static inline void holds_defer(struct holds *holds, struct handles_given given)
{
    holds->given = given;
    holds->outer = holds_deferred;
    holds_deferred = holds;
}

// At the call's end. If this is false, holds_release() is due.
static inline bool holds_drop_deferred(const struct holds *holds)
{
    if (unlikely(holds_deferred != holds)) return false;
    holds_deferred = holds->outer;
    return true;
}

void holds_take(void);
void holds_release(struct holds *holds);
