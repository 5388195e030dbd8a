// Messages meet their receives here, whichever comes first.
#pragma once
#include "engine/peer.h"
#include "engine/warming.h"

void receive_eager(struct peer *from, uint32_t note, const void *message, size_t bytes);
// Copies straight into a posted receive of this process, if that is possible now.
bool receive_from_self(struct peer *self, struct envelope envelope, const struct span *data);
void receive_first(struct peer *from, uint32_t note, const struct wire_first *first, size_t bytes);
void receive_next(struct peer *from, const char *message, size_t bytes);
void receive_offer(struct peer *from, uint32_t note, const struct wire_offer *offer, size_t bytes);
void receive_sample(struct peer *from, uint32_t note, const struct wire_offer *offer, size_t bytes);

// Notes the message's length, and returns how much of it the receive can take.
static ALWAYS_INLINE size_t receive_accept(struct transfer *receive, size_t length)
{
    receive->length = length;
    if (likely(length == receive->data.bytes)) return length;
    if (length > receive->data.bytes) receive->completion.outcome = OUTCOME_TRUNCATED;
    warming_note_unfilled(receive, length);
    size_t bytes = MIN(length, receive->data.bytes);
    return receive->combine.kernel ? bytes - bytes % receive->combine.unit : bytes;
}

// For a message whose data is still to come. The helper learns the length of one from the node, unless its
// receive has a sequel, as those of schedules, exchanges and servers do.
static inline size_t receive_accept_long(const struct peer *from, struct transfer *receive, size_t length)
{
    if (from->local && !receive->completion.then) engine.long_arrival = length;
    warming_note_long(receive, length);
    return receive_accept(receive, length);
}

// Stores, or combines, the message's bytes from `at` on.
static ALWAYS_INLINE void receive_piece(const struct transfer *receive, size_t at, size_t bytes,
                                        const void *piece)
{
    if (!receive->combine.kernel) {
        span_unpack(&receive->data, at, bytes, piece);
        return;
    }
    const void *operand = receive->combine.operand + at;
    bool left = receive->combine.arrival_on_left;
    receive->combine.kernel(receive->data.base + at, left ? piece : operand, left ? operand : piece, bytes);
}
