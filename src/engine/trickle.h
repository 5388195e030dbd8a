// A reader that is waiting need not wait for all of a piece. The piece is announced once its first chunk is
// on the tray, and each later chunk has a mark, which gives its length once it is there. The chunks grow, and
// go from the piece's end to its start, as pieces do. They lie back to back with the marks behind them, since
// any gap upsets the processor's own fetching ahead.
//
// The writer waits for nothing between chunks, so the reader can simply spin for them.
#pragma once
#include "engine/state.h"
#include "engine/wire.h"
#include "transports/shm/channel.h"

enum { SHORTEST_TRICKLE = 8 * WIRE_CUT };

// What opens a piece between two ranks of a node.
struct trickle_head {
    union {
        struct wire_first first;
        struct wire_offer offer;
    };
    size_t chunk; // the first one's length
};

// Into the message that is reserved on the channel; or, for NULL, into any other.
static ALWAYS_INLINE void pack_for(struct channel *channel, const struct span *data, size_t at, size_t bytes,
                                   char *to)
{
    // Contiguous data is given the layout of bytes to keep it from a direct copy.
    if (bytes > LONGEST_CLAIMED && channel && channel->filling &&
        (!data->layout || data->layout == &element_layouts[ELEMENT_BYTE]))
        filling_copy(channel->filling, to, data->base + data->offset + at, bytes);
    else
        span_pack(data, at, bytes, to);
}

// When messages go both ways, or trays are still on their way back, the reader has enough to do. Where ranks
// wait for cores, it could spin for a writer that is not running.
static inline bool trickle_pays(struct channel *channel, size_t bytes)
{
    return bytes >= SHORTEST_TRICKLE && !channel->crossed && !engine.crowded &&
           channel_takes_tray(channel, WIRE_LONG_OFFSET + bytes) &&
           trays_collect(&channel->trays) >= TRAYS_ASSURED;
}

// Where that holds. Sends `bytes` of `data` from `at` on, as one piece; false if there is no room. More
// `trays` than one are the row that has just been chosen.
bool trickle_send(struct channel *channel, uint32_t label, const struct trickle_head *head,
                  const struct span *data, size_t at, size_t bytes, int trays);

struct trickle_mark {
    _Alignas(CACHE_LINE) atomic_size_t length;
};

// Of a piece whose first chunk is at `data`. Each chunk begins a line.
static inline struct trickle_mark *trickle_marks(const char *data, size_t bytes)
{
    return (struct trickle_mark *)(data + roundup(bytes, CACHE_LINE));
}

// Returns the chunk's length.
size_t trickle_await(const struct trickle_mark *mark);
