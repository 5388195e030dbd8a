// Between two uses of a receive buffer, a program's computation has usually pushed it out of the caches. A
// rank that has to wait for the message spends that time on fetching the buffer, and on bringing in its pages
// if it is new. The copy would otherwise stop for both.
//
// Only a collective is sure to fill its buffer. Any other may be far longer than its message, and to warm it
// would waste both cache and memory. So those are judged by the receives before them.
#pragma once
#include "base/pages.h"
#include "engine/state.h"

// Goes a little further in the posted receives, which it passes over once. False if there was nothing to do.
bool warming_step(void);

static inline bool is_sure_to_be_filled(const struct transfer *receive)
{
    return receive->entry.envelope.context & CONTEXT_EXACT;
}

// Whether a wait has seen to the pages of the receive's first `bytes`.
static inline bool warming_brought_in(const struct transfer *receive, size_t bytes)
{
    return (int64_t)bytes <= receive->warmed && receive->has_pages;
}

// For a receive that gets `length` bytes, and so not its whole buffer.
static inline void warming_note_unfilled(const struct transfer *receive, size_t length)
{
    enum { DOUBTED_RECEIVES = 64 };
    if (receive->warmed > 0 && length < receive->data.bytes / 2) engine.doubted_receives = DOUBTED_RECEIVES;
}

static inline void warming_note_long(const struct transfer *receive, size_t length)
{
    if (length >= SHORTEST_PREPARED && !is_sure_to_be_filled(receive)) engine.last_long = length;
}
