// A long copy within this process, made a piece at a time between looks at the transports. Peers are then not
// kept waiting for it, and a non-blocking call returns before it is made.
#pragma once
#include "engine/transfer.h"

struct local_copy {
    struct completion completion; // the caller sets `then`
    struct link link;
    char *target;
    const char *source;
    size_t bytes, left;
};

// Whether copying `source` to `target` is worth starting, and can be.
bool local_copy_suits(const struct span *target, const struct span *source);
void local_copy_start(struct local_copy *copy, const struct span *target, const struct span *source);
// Any other. It is made at once, while the message that this rank expects is fetched.
void local_copy_now(const struct span *target, const struct span *source);
// For the engine: a piece of the oldest.
void local_copies_advance(void);
