// The engine's state, all in one struct. Private to this room.
#pragma once
#include "base/memory.h"
#include "base/profile.h"
#include "data/cache_reach.h"
#include "engine/flood.h"
#include "engine/table.h"
#include "engine/tickets.h"
#include "transports/transport.h"
#include <stdatomic.h>

// STAGE_UNWANTED: cancelled too late, unless it is a send that has yet to become an offer.
enum stage { STAGE_MOVING, STAGE_POSTED, STAGE_LISTENING, STAGE_OFFERED, STAGE_UNWANTED };

// A receive's pattern says which parts of its envelope are wild.
enum { WILD_PROCESS = 1, WILD_TAG = 2, PATTERN_COUNT = 4 };

enum { ARRIVAL_SIZES = 26 };

extern INTERNAL struct engine {
    struct peer **peers;             // [job.size], NULL until used
    const struct transport *network; // NULL if shm reaches everyone
    struct link busy_peers, shared_sends, local_copies, chores;
    atomic_size_t *unfinished; // posted receives and rendezvous; in the mailbox, for the node's ranks to see
    bool crowded;              // more ranks than cores
    uint32_t epoch;            // how often the transports have been reopened
    unsigned idle_polls;
    int64_t polling_since; // with no work found and no helper summoned; or 0
    struct flood flood;
    size_t long_arrival; // see receive_accept_long()
    size_t last_long;    // see warming.h
    unsigned doubted_receives;

    // See posted.h. The table's count includes the queue.
    struct transfer *lone; // the only posted receive, which then is in neither
    struct link queued;
    struct table posted;
    uint64_t post_count, entered_count; // so far: that were not lone, and that went into the table
    size_t wild_posted, posted_bytes;   // of those that the table counts
    struct table listeners;             // looked at only for a message that no posted receive wants
    struct table early[PATTERN_COUNT];  // filled on demand; a wild pattern's from its first use
    unsigned early_patterns;            // one bit for each
    struct link arrivals;               // in order
    size_t arrival_count, early_bytes;
    struct pool arrival_pools[ARRIVAL_SIZES], alias_pool;
    size_t spare_bytes;                  // in the arrival pools
    size_t freed_bytes, regretted_bytes; // of arrivals, so far; and how many of those were needed again
    struct link throttled_peers;

    struct tickets tickets;
    size_t offers_open;
    struct pool rendezvous_pool, parcel_pool;
} engine;

static inline void count_unfinished(int change)
{
    atomic_store_explicit(engine.unfinished,
                          atomic_load_explicit(engine.unfinished, memory_order_relaxed) + change,
                          memory_order_relaxed);
}

// The rendezvous under way in which this rank receives.
static inline size_t offers_taken(void)
{
    return tickets_out(&engine.tickets) - engine.offers_open;
}

// For what is written from `at` on in a block of `bytes`. In an exchange, the block that this rank sends
// meanwhile takes its own length of the cache.
static inline bool is_best_streamed(size_t at, size_t bytes)
{
    return is_beyond_cache(engine.offers_open && offers_taken() ? at + bytes : at);
}

static inline void count_traffic(const struct endpoint *to, size_t bytes)
{
    if (unlikely(profiling)) profile_count(profile_row(PROFILE_TRANSPORTS, to->transport->name), bytes);
}

static inline void transfer_begin(struct transfer *transfer, enum stage stage)
{
    transfer->completion.done = false;
    transfer->completion.outcome = OUTCOME_OK;
    transfer->stage = stage;
    transfer->has_pages = transfer->warmed = 0;
}

// Collective.
void engine_open_transports(void);
void engine_close_transports(void);
// As in boot.h, for what is published anew at each opening.
void engine_publish(const char *key, const void *value, size_t bytes);
void *engine_fetch(int rank, const char *key, size_t *bytes);

extern INTERNAL struct transport_host engine_host;
void engine_deliver(struct endpoint *from, uint32_t label, const void *message, size_t bytes);
// Everything but the chores. Says whether there was work.
bool engine_advance(void);
// For a rank with many receives posted: takes runs of messages from its node's rings, with no polls
// between them.
bool engine_take_streams(void);
// The same in place of a poll, unless the fair turn is due.
void engine_take_bursts(void);
// For one that expects a message there at any moment: may take it, and looks at nothing else. `plain`
// says that it is likely to be for a plain receive; see plain.h.
struct channel;
void engine_take_answer(struct channel *channel, bool plain);
// Fills in what to sleep on, and returns how many descriptors that is; 0 if there is work already.
struct pollfd;
enum { TRANSPORT_LIMIT = 2 };
int engine_arm(struct pollfd *descriptors);
