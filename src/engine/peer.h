// The way out to one process, and what waits for room on it.
#pragma once
#include "engine/state.h"
#include "engine/trickle.h"
#include "engine/wire.h"
#include "transports/shm/shm.h"

struct peer {
    struct endpoint *endpoint;
    int process;
    bool local; // over shm
    bool clear; // and the shortest messages may go at once: there is no backlog and no throttle
    bool throttled_by_us, busy, wants_sample;
    char *draft;                     // the network's, while the same holds of a peer elsewhere; or NULL
    size_t whole_below, eager_below; // eager in one piece, and eager at all; 0 while throttled
    struct link backlog;             // parcels, in order
    struct link movers;              // rendezvous with data to move, in order
    struct link busy_link, throttle_link;
    struct keyring *keyring; // NULL until a key is kept at either end

    // The eager messages that are under way in pieces, one in each direction.
    size_t sent;
    struct duels *duels; // NULL until a long message comes from within the node; see intake.h
    size_t last_awaited; // the length of the receive
    struct {
        struct transfer *receive; // or, if none matched,
        struct arrival *arrival;
        size_t missing, accepted;
    } inflow;
    bool placed; // the data of its next message is already where it belongs
};

void peers_init(void);
struct peer *peer_connect(int process);
// After the transports have been reopened.
void peer_reconnect(struct peer *peer);
struct peer *peer_adopt(struct endpoint *endpoint);
void peer_obey_throttle(struct peer *peer, bool throttled);

static ALWAYS_INLINE struct peer *peer_of(int process)
{
    struct peer *peer = engine.peers[process];
    return likely(peer) ? peer : peer_connect(process);
}

// NULL unless that is a rank of this node which has been met.
static ALWAYS_INLINE struct peer *local_peer(int process)
{
    struct peer *peer = process == ANY_PROCESS ? NULL : engine.peers[process];
    return peer && peer->local ? peer : NULL;
}

// If only one receive is posted, and for a rank of this node.
static ALWAYS_INLINE struct peer *peer_of_lone_receive(void)
{
    return engine.lone ? local_peer(engine.lone->entry.envelope.process) : NULL;
}

// `local` is the peer's, given apart so that it can be a constant.
static ALWAYS_INLINE void *peer_reserve(struct peer *peer, bool local, size_t bytes)
{
    struct endpoint *to = peer->endpoint;
    return local ? channel_reserve(channel_of(to), bytes) : to->transport->reserve(to, bytes);
}

static ALWAYS_INLINE void peer_commit(struct peer *peer, bool local, uint32_t label, size_t bytes)
{
    struct endpoint *to = peer->endpoint;
    if (local)
        channel_commit(channel_of(to), label, bytes);
    else
        to->transport->commit(to, label, bytes);
}

// NULL unless it is `local`.
static ALWAYS_INLINE struct channel *peer_channel(const struct peer *peer, bool local)
{
    return local ? channel_of(peer->endpoint) : NULL;
}

// It is written last, since a reader may be polling its line.
static ALWAYS_INLINE void write_envelope(char *message, const struct envelope *to)
{
    *(struct wire_envelope *)message = (struct wire_envelope){to->context, to->tag};
}

// Returns the message's length.
static ALWAYS_INLINE size_t write_eager(struct channel *channel, char *message, const struct envelope *to,
                                        const struct span *data)
{
    size_t offset = wire_eager_offset(data->bytes);
    pack_for(channel, data, 0, data->bytes, message + offset);
    write_envelope(message, to);
    return offset + data->bytes;
}

// Where the network can send long data from where it lies, behind `head`. After false, a copy may still go.
bool peer_send_uncopied(struct peer *peer, uint32_t label, struct wire_first head, const char *data,
                        size_t bytes);

static ALWAYS_INLINE bool may_go_uncopied(bool local, const struct span *data, size_t bytes)
{
    enum { WORTH_NOT_COPYING = 4 << 10 };
    return !local && bytes >= WORTH_NOT_COPYING && !data->layout && engine.network->send_parts;
}

static ALWAYS_INLINE bool send_eager(struct peer *peer, bool local, const struct envelope *to,
                                     const struct span *given)
{
    struct span data =
        span_again(given); // which the stores into the message cannot then be thought to change
    if (local && trickle_pays(channel_of(peer->endpoint), data.bytes))
        return trickle_send(channel_of(peer->endpoint), wire_label(WIRE_FIRST, to->note),
                            &(struct trickle_head){.first = first_of(to, data.bytes)}, given, 0, data.bytes,
                            1);
    if (may_go_uncopied(local, &data, data.bytes) &&
        peer_send_uncopied(peer, wire_label(WIRE_EAGER, to->note), first_of(to, 0), data.base, data.bytes))
        return true;
    char *message = peer_reserve(peer, local, wire_eager_offset(data.bytes) + data.bytes);
    if (unlikely(!message)) return false;
    peer_commit(peer, local, wire_label(WIRE_EAGER, to->note),
                write_eager(peer_channel(peer, local), message, to, &data));
    return true;
}

// These go out in the order of the calls, now or when there is room.
void peer_tell(struct peer *peer, uint32_t label, const void *message, size_t bytes);
void peer_push(struct peer *peer, struct transfer *send);

void peer_queue_mover(struct peer *peer, struct link *mover);
bool peers_advance(void);
