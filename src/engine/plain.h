// Most receives take a short message as it is, and their end sets nothing going. Within a node such a plain
// one is served straight from the ring, by code that calls nothing which could look at a transport.
#pragma once
#include "engine/peer.h"

static ALWAYS_INLINE bool receive_is_plain(const struct transfer *receive)
{
    return !((uintptr_t)receive->data.layout | (uintptr_t)receive->combine.kernel |
             (uintptr_t)receive->completion.then);
}

// These come after channel_begin_run(), and are given the next message's word. They do nothing and return
// false unless that is for a plain receive. The first takes it if that is lone, and the second goes on to
// others.
bool plain_take_answer(struct channel *channel, uint64_t word);
bool plain_take_run(struct channel *channel, uint64_t word);

// For runs of any kind.
enum { RUN_MESSAGES = 128, RUN_BYTES = 128 << 10 };

// Not past the messages that are expected, since the writer may have claimed those lines.
static ALWAYS_INLINE void run_fetch_ahead(const struct ring_end *in)
{
    enum { LINES_AHEAD = 4 };
    if (likely(engine.posted.count > LINES_AHEAD))
        __builtin_prefetch((const char *)in->word + LINES_AHEAD * CACHE_LINE);
}

// A run's budget is in bytes, and each message is charged a share of it besides.
static ALWAYS_INLINE bool run_goes_on(const struct ring_end *in, uint64_t *end)
{
    *end -= RUN_BYTES / RUN_MESSAGES;
    return likely(engine.posted.count) && likely(in->position < *end);
}
