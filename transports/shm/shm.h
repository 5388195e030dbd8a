// The transport between the ranks of one node, and from a process to itself. Beyond the common interface, it
// lets the engine inline its short path and call on the helper thread of a rank that is outside MPI.
#pragma once
#include "base/list.h"
#include "transports/shm/channel.h"

enum { WATCH_LIMIT = 8 };
// However busy the watched rings are, all else gets one turn in so many.
enum { FAIR_TURN = 16 };

extern INTERNAL const struct transport shm_transport;

extern INTERNAL struct shm {
    // Only a few rings are polled, whatever the node's size. The other senders knock.
    struct channel *watched[WATCH_LIMIT];
    int watched_count;
    unsigned turn;
    bool chores; // a nap to end, or copies to make

    const struct transport_host *host;
    struct channel **channels;  // [node.size], NULL until used
    struct channel **connected; // those that are not NULL
    int connected_count;
    unsigned char *knocks_answered; // [node.size]
    unsigned knock_count, nap_count, sweep;

} shm;

// Comes between the job's fence and all other use, and waits for the node's other ranks to call it.
void shm_join(void);

bool shm_poll_rest(void);

static ALWAYS_INLINE bool shm_poll(deliver_function *deliver)
{
    bool busy = false;
    for (int i = 0; i < shm.watched_count; i++) busy |= channel_poll(shm.watched[i], deliver);
    // A small node soon has no other rings but the rank's own.
    if (unlikely(shm.chores) || ++shm.turn % FAIR_TURN == 0 || (!busy && shm.watched_count < node.size - 1))
        busy |= shm_poll_rest();
    return busy;
}

// Rings for the helper of each rank that has unfinished operations and is not reading what it was sent.
void shm_summon_helpers(void);

static inline struct channel *channel_of(struct endpoint *endpoint)
{
    return CONTAINER_OF(endpoint, struct channel, endpoint);
}
