#include "engine/local_copy.h"
#include "base/pages.h"
#include "engine/peer.h"
#include "transports/shm/rhythm.h"

enum { LONGEST_AT_ONCE = 512 << 10, PIECE = 128 << 10 }; // in step with a message's pieces

bool local_copy_suits(const struct span *target, const struct span *source)
{
    return source->bytes > LONGEST_AT_ONCE && !source->layout && !target->layout;
}

// Ranks that exchange long messages are fastest in step: to read from a core slows the copy that it is
// making.
static void fetch_expected(const struct channel *channel, size_t bytes)
{
    enum { SHORTEST_IN_STEP = 32 << 10, BYTES_A_SPIN = 1 << 10 };
    size_t spins = channel->crossed && bytes >= SHORTEST_IN_STEP ? bytes / BYTES_A_SPIN : 0;
    for (; spins && !ring_peek(&channel->in); spins--) cpu_relax();
    const char *message = channel_message_at(channel, &channel->in, OPENING);
    if (message) prefetch_lines(message, OPENING);
}

// The first part gives the peer's announcement time to cross, and the second its message's opening.
void local_copy_now(const struct span *target, const struct span *source)
{
    enum { LONGEST_FIRST_PART = 24 << 10 };
    size_t bytes = source->bytes;
    if (!target->layout) pages_prepare(target->base, bytes);
    const struct peer *peer = bytes >= FETCHED_IN_COPY && !engine.crowded ? peer_of_lone_receive() : NULL;
    if (!peer || source->layout || target->layout) {
        span_copy(target, source);
        return;
    }
    size_t at = roundup(bytes - MIN(2 * bytes / 3, LONGEST_FIRST_PART), CACHE_LINE);
    memcpy(target->base + at, source->base + at, bytes - at);
    fetch_expected(channel_of(peer->endpoint), bytes);
    memcpy(target->base, source->base, at);
}

void local_copy_start(struct local_copy *copy, const struct span *target, const struct span *source)
{
    copy->completion.done = false;
    copy->target = target->base;
    copy->source = source->base;
    copy->bytes = copy->left = source->bytes;
    list_append(&engine.local_copies, &copy->link);
    count_unfinished(1);
}

// From the end, as a message goes that may well be of the same bytes; see pieces.h.
NO_INLINE void local_copies_advance(void)
{
    struct local_copy *copy = CONTAINER_OF(engine.local_copies.next, struct local_copy, link);
    size_t at = (copy->left - 1) / PIECE * PIECE;
    pages_prepare(copy->target + at, copy->left - at);
    if (is_best_streamed(at, copy->bytes) && copy->left - at == PIECE)
        reduction_kernels->stream(copy->target + at, copy->source + at, PIECE);
    else
        memcpy(copy->target + at, copy->source + at, copy->left - at);
    copy->left = at;
    if (at) return;
    list_remove(&copy->link);
    count_unfinished(-1);
    complete(&copy->completion);
}
