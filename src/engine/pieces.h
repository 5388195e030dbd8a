// How a message that is too long for its transport is cut up. The pieces go from the last to the first. A
// program that has just written its buffer has the end of it in its cache, and one that is about to read it
// wants the beginning there.
#pragma once
#include "engine/peer.h"

static inline size_t piece_limit(const struct peer *peer)
{
    return peer->endpoint->message_limit - WIRE_LONG_OFFSET;
}

static inline size_t longest_cut(const struct peer *peer)
{
    return piece_limit(peer) / WIRE_CUT * WIRE_CUT;
}

// Where the next piece begins, of the `left` bytes that are not yet sent. All but the last are as long as
// they can be.
static inline size_t next_cut(const struct peer *peer, size_t left)
{
    return left > piece_limit(peer) ? roundup(left - longest_cut(peer), WIRE_CUT) : 0;
}

// Sends the next piece of the first `length` bytes of `data`, behind `header` unless that is NULL. Returns
// its length, or 0 if there is no room.
size_t pieces_send_next(struct peer *peer, uint32_t label, const struct wire_first *header,
                        const struct span *data, size_t length, size_t sent);

// Sends all as an eager message that is to be answered, if it can go now and in one piece.
bool pieces_send_synchronous(struct peer *peer, const struct transfer *send, uint32_t ticket);

// Sends as much of an eager message as there is room for, and says whether that was all.
bool pieces_push(struct peer *peer, const struct transfer *send);
