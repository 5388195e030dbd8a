#include "boot/boot.h"
#include "engine/pieces.h"
#include "engine/receive.h"
#include "engine/rendezvous.h"
#include "transports/shm/heap.h"

// From this length on, one plain copy can gain more than the wait for its receive costs.
static ALWAYS_INLINE bool is_better_offered(const struct peer *peer, const struct span *data)
{
    enum { SHORTEST = 64 << 10 };
    return data->bytes >= SHORTEST && peer->local && !data->layout && !engine.crowded &&
           data->bytes >= peer->endpoint->direct_from && heap_holds(data->base, data->bytes);
}

static NO_INLINE bool send_whole(int process, uint32_t note, uint64_t context, uint64_t tag,
                                 const struct span *data)
{
    struct peer *peer = peer_of(process);
    if (unlikely(process == job.rank) &&
        receive_from_self(peer, (struct envelope){context, tag, process, note}, data))
        return true;
    return likely(data->bytes < peer->whole_below && list_empty(&peer->backlog)) &&
           !is_better_offered(peer, data) &&
           send_eager(peer, peer->local, &(struct envelope){context, tag, process, note}, data);
}

_Static_assert((int)ONE_LINE <= DRAFT_BYTES, "one test of the length serves both");

static ALWAYS_INLINE bool send_draft(const struct peer *peer, const struct envelope *to, struct span data)
{
    size_t bytes = write_eager(NULL, peer->draft, to, &data);
    return engine.network->send_draft(peer->endpoint, wire_label(WIRE_EAGER, to->note), bytes);
}

static ALWAYS_INLINE void send_into_ring(struct channel *channel, struct envelope to, struct span data)
{
    channel_commit(channel, wire_label(WIRE_EAGER, to.note),
                   write_eager(NULL, ring_next_message(channel), &to, &data));
}

enum { LONGEST_IN_A_LINE = ONE_LINE - sizeof(struct wire_envelope) };

static NO_INLINE void send_lines(struct channel *channel, uint32_t note, uint64_t context, uint64_t tag,
                                 const char *data, size_t bytes)
{
    if (bytes <= LONGEST_IN_A_LINE || bytes >= WIRE_LONG_DATA) __builtin_unreachable();
    send_into_ring(channel, (struct envelope){context, tag, 0, note}, span_of_bytes(data, bytes));
}

static NO_INLINE void send_in_stream(struct channel *channel, uint32_t note, uint64_t context, uint64_t tag,
                                     const char *data, size_t bytes)
{
    if (bytes <= WIRE_LONG_DATA || bytes >= SHORTEST_TRICKLE) __builtin_unreachable();
    channel->filling = &channel->ring_filling;
    channel_commit_in_ring(channel, wire_label(WIRE_EAGER, note),
                           write_eager(channel, ring_next_message(channel),
                                       &(struct envelope){context, tag, 0, note},
                                       &(struct span){.base = (char *)data, .bytes = bytes}));
}

// A message to this process may have a way with one copy.
static ALWAYS_INLINE bool joins_stream(const struct peer *peer, size_t bytes)
{
    const struct channel *channel = channel_of(peer->endpoint);
    return bytes > WIRE_LONG_DATA && bytes < SHORTEST_TRICKLE && bytes < peer->whole_below &&
           peer->process != job.rank && channel_is_streaming(channel, WIRE_LONG_OFFSET + bytes) &&
           ring_has_room(channel, WIRE_LONG_OFFSET + bytes);
}

// What fits in one line of shared memory is sent in line, where the compiler can drop most of the checks.
ALWAYS_INLINE bool send_short(struct envelope to, const struct span *data)
{
    const struct peer *peer = engine.peers[to.process];
    if (unlikely(data->layout || !peer || !peer->clear)) return false;
    struct channel *channel = channel_of(peer->endpoint);
    if (unlikely(!ring_has_room(channel, FEW_LINES))) return false;
    if (likely(data->bytes <= LONGEST_IN_A_LINE))
        send_into_ring(channel, to, span_again(data));
    else if (data->bytes < WIRE_LONG_DATA)
        send_lines(channel, to.note, to.context, to.tag, data->base, data->bytes);
    else if (joins_stream(peer, data->bytes))
        send_in_stream(channel, to.note, to.context, to.tag, data->base, data->bytes);
    else
        return false;
    return true;
}

ALWAYS_INLINE bool send_otherwise(struct envelope to, const struct span *data)
{
    const struct peer *peer = engine.peers[to.process];
    if (data->bytes <= LONGEST_IN_A_LINE && !data->layout && peer && peer->draft)
        return send_draft(peer, &to, *data);
    struct span copy = span_again(data); // the caller's can then stay in registers
    return send_whole(to.process, to.note, to.context, to.tag, &copy);
}

ALWAYS_INLINE void *send_in_place_begin(struct envelope to, size_t bytes)
{
    struct peer *peer = engine.peers[to.process];
    if (unlikely(!peer || !peer->clear || bytes >= peer->whole_below)) return NULL;
    char *message = peer_reserve(peer, true, wire_eager_offset(bytes) + bytes);
    return likely(message) ? message + wire_eager_offset(bytes) : NULL;
}

ALWAYS_INLINE void send_in_place_end(struct envelope to, size_t bytes, void *data)
{
    size_t offset = wire_eager_offset(bytes);
    write_envelope((char *)data - offset, &to);
    peer_commit(engine.peers[to.process], true, wire_label(WIRE_EAGER, to.note), offset + bytes);
}

static ALWAYS_INLINE struct peer *begin_send(struct transfer *send)
{
    transfer_begin(send, STAGE_MOVING);
    struct peer *peer = peer_of(send->entry.envelope.process);
    count_traffic(peer->endpoint, send->data.bytes);
    return peer;
}

void send_start(struct transfer *send, bool synchronous)
{
    struct peer *peer = begin_send(send);
    bool eager = send->data.bytes < peer->eager_below && !is_better_offered(peer, &send->data);
    if (synchronous || !eager)
        rendezvous_offer(peer, send, eager);
    else
        peer_push(peer, send);
}

// If only some pieces find room, the rest follow from the copy, which then may not be offered.
void send_start_or_copy(struct transfer *send, char *room)
{
    struct peer *peer = begin_send(send);
    size_t bytes = send->data.bytes;
    bool eager = bytes < peer->eager_below;
    if (eager && peer->local && list_empty(&peer->backlog) && pieces_push(peer, send)) {
        complete(&send->completion);
        return;
    }
    span_pack(&send->data, 0, bytes, room);
    send->data = span_of_bytes(room, bytes);
    if (eager)
        peer_push(peer, send);
    else
        rendezvous_offer(peer, send, false);
}
