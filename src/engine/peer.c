#include "engine/peer.h"
#include "base/counters.h"
#include "base/profile.h"
#include "boot/boot.h"
#include "engine/engine.h"
#include "engine/pending.h"
#include "engine/rendezvous.h"
#include "engine/stream.h"

// A message that found no room: an eager send, or a copy of something that the engine had to say.
struct parcel {
    struct link link;
    struct transfer *send;
    uint32_t label;
    size_t bytes;
    char message[];
};

// Only an offer with a long key needs more.
enum { POOLED_MESSAGE = 64 };

void peers_init(void)
{
    engine.parcel_pool.bytes = sizeof(struct parcel) + POOLED_MESSAGE;
}

static void note_whether_clear(struct peer *peer)
{
    bool clear = peer->whole_below >= WIRE_LONG_DATA && list_empty(&peer->backlog);
    peer->clear = clear && peer->local;
    peer->draft = clear ? peer->endpoint->transport->draft : NULL;
}

// Past one piece, only as much as every process could send unasked at once without overrunning this one.
static size_t network_eager_limit(const struct peer *peer)
{
    size_t share = (size_t)settings.unexpected_limit / job.size;
    return MIN((size_t)settings.network_eager_limit, MAX(piece_limit(peer), MIN(share, WIRE_LONGEST_EAGER)));
}

static void set_eager_limits(struct peer *peer, bool throttled)
{
    // Within a node, a message is eager if a send can finish with the receiver away. Where waiting for it
    // costs a round of turns, it is enough that it usually can.
    size_t trays = engine.crowded ? TRAY_COUNT / 2 : TRAYS_ASSURED;
    size_t limit = peer->local ? MIN((size_t)settings.eager_limit, trays * longest_cut(peer))
                               : network_eager_limit(peer);
    // So that a send which throttling turns into an offer has no key, and cannot pass the one that brings it.
    if (!peer->local) limit = MIN(limit, peer->endpoint->direct_from - 1);
    peer->eager_below = throttled ? 0 : limit + 1;
    peer->whole_below = profiling ? 0 : MIN(peer->eager_below, piece_limit(peer) + 1);
    note_whether_clear(peer);
}

void engine_count_every_send(void)
{
    for (int process = 0; process < job.size; process++)
        if (engine.peers[process])
            set_eager_limits(engine.peers[process], !engine.peers[process]->eager_below);
}

COLD struct peer *peer_adopt(struct endpoint *endpoint)
{
    struct peer *peer = allocate_aligned(sizeof *peer);
    *peer = (struct peer){
        .endpoint = endpoint, .process = endpoint->process, .local = endpoint->transport == &shm_transport};
    counters.peers++;
    list_init(&peer->backlog);
    list_init(&peer->movers);
    set_eager_limits(peer, false);
    return engine.peers[endpoint->process] = endpoint->user = peer;
}

static struct endpoint *endpoint_of(int process)
{
    return (node_index_of(process) >= 0 ? &shm_transport : engine.network)->connect(process);
}

COLD struct peer *peer_connect(int process)
{
    return peer_adopt(endpoint_of(process));
}

COLD void peer_reconnect(struct peer *peer)
{
    peer->endpoint = endpoint_of(peer->process);
    peer->endpoint->user = peer;
    set_eager_limits(peer, !peer->eager_below);
}

static void mark_busy(struct peer *peer)
{
    if (!peer->busy) list_append(&engine.busy_peers, &peer->busy_link);
    peer->busy = true;
}

static struct parcel *queue_parcel(struct peer *peer, size_t bytes)
{
    struct parcel *parcel =
        bytes <= POOLED_MESSAGE ? pool_take(&engine.parcel_pool) : allocate(sizeof *parcel + bytes);
    *parcel = (struct parcel){.bytes = bytes};
    list_append(&peer->backlog, &parcel->link);
    note_whether_clear(peer);
    mark_busy(peer);
    count_unfinished(1);
    return parcel;
}

static void free_parcel(struct parcel *parcel)
{
    count_unfinished(-1);
    if (parcel->bytes <= POOLED_MESSAGE)
        pool_give(&engine.parcel_pool, parcel);
    else
        free(parcel);
}

static bool try_to_tell(struct peer *peer, uint32_t label, const void *message, size_t bytes)
{
    void *room = peer_reserve(peer, peer->local, bytes);
    if (!room) return false;
    copy_bytes(room, message, bytes);
    peer_commit(peer, peer->local, label, bytes);
    return true;
}

void peer_tell(struct peer *peer, uint32_t label, const void *message, size_t bytes)
{
    if (list_empty(&peer->backlog) && try_to_tell(peer, label, message, bytes)) return;
    struct parcel *parcel = queue_parcel(peer, bytes);
    parcel->label = label;
    copy_bytes(parcel->message, message, bytes);
}

void peer_push(struct peer *peer, struct transfer *send)
{
    if (list_empty(&peer->backlog) && stream_push(peer, send))
        complete(&send->completion);
    else
        queue_parcel(peer, 0)->send = send;
}

// Sends that were still waiting for room become offers too, in the same order.
void peer_obey_throttle(struct peer *peer, bool throttled)
{
    set_eager_limits(peer, throttled);
    if (!throttled || list_empty(&peer->backlog)) return;
    // The first may be partly sent. It stays, and so makes the others queue again behind it.
    struct link *at = peer->backlog.next->next, *last = peer->backlog.previous;
    for (bool more = at != &peer->backlog; more;) {
        struct parcel *parcel = CONTAINER_OF(at, struct parcel, link);
        more = at != last;
        at = at->next;
        list_remove(&parcel->link);
        if (!parcel->send) {
            list_append(&peer->backlog, &parcel->link);
            continue;
        }
        bool cancelled = parcel->send->stage == STAGE_UNWANTED;
        rendezvous_offer(peer, parcel->send, false);
        if (cancelled) rendezvous_cancel(parcel->send);
        free_parcel(parcel);
    }
}

void peer_queue_mover(struct peer *peer, struct link *mover)
{
    list_append(&peer->movers, mover);
    mark_busy(peer);
}

static bool send_parcel(struct peer *peer, struct parcel *parcel)
{
    struct transfer *send = parcel->send;
    if (send ? !stream_push(peer, send) : !try_to_tell(peer, parcel->label, parcel->message, parcel->bytes))
        return false;
    list_remove(&parcel->link);
    note_whether_clear(peer);
    free_parcel(parcel);
    if (send) complete(&send->completion);
    return true;
}

// One piece at a time, so that copying out alternates with copying in.
static bool peer_advance(struct peer *peer)
{
    if (!list_empty(&peer->backlog))
        return send_parcel(peer, CONTAINER_OF(peer->backlog.next, struct parcel, link));
    return rendezvous_move(peer->movers.next);
}

bool peers_advance(void)
{
    bool moved = false;
    LIST_EACH_SAFE (at, &engine.busy_peers) {
        struct peer *peer = CONTAINER_OF(at, struct peer, busy_link);
        moved |= peer_advance(peer);
        peer->busy = !list_empty(&peer->backlog) || !list_empty(&peer->movers);
        if (!peer->busy) list_remove(at);
    }
    return moved;
}

void pendings_add_backlog(struct pendings *list, const struct peer *peer)
{
    LIST_EACH (at, &peer->backlog) {
        struct transfer *send = CONTAINER_OF(at, struct parcel, link)->send;
        if (send) pendings_add(list, send, true);
    }
}
