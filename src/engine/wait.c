// How a program's thread waits: it spins, then yields, then sleeps.
#include "engine/wait.h"
#include "base/clock.h"
#include "base/counters.h"
#include "engine/control.h"
#include "engine/peer.h"
#include "engine/plain.h"
#include "engine/stall.h"
#include "engine/state.h"
#include "engine/turns.h"
#include "engine/warming.h"
#include "transports/shm/bursts.h"
#include "transports/shm/rhythm.h"
#include <poll.h>

enum {
    TURNS_PER_CLOCK_READ = 128, // or half as many of a network's, which are longer
    STREAM_RECEIVES = 8,
    SPIN_TIME = 20 * MICROSECOND,
    SUMMON_AFTER = 50 * MICROSECOND,
    // Waking costs tens of microseconds, which after this long is lost in the wait itself.
    YIELD_TIME = 5 * MILLISECOND,
    CROWDED_YIELD_TIME = 500 * MICROSECOND,
    LONGEST_NAP = 100 * MILLISECOND,
};

static struct {
    void (*watch)(const struct stall *);
    const struct stall *interrupted;
    int sleepers;
} stalls;

void stall_watch(void (*watch)(const struct stall *))
{
    stalls.watch = watch;
}

const struct stall *stall_now(void)
{
    return stalls.interrupted;
}

bool stall_has_sleepers(void)
{
    return stalls.sleepers;
}

static ALWAYS_INLINE bool work(void)
{
    // A look at a ring takes the line that its writer has claimed, so what is at hand comes first.
    if (unlikely(!list_empty(&engine.chores)) && chores_do()) return true;
    bool busy = unlikely(engine.posted.count >= STREAM_RECEIVES) && engine_take_streams();
    return engine_advance() || busy;
}

// False if the time ran out.
static bool sleep_for(int64_t nanoseconds)
{
    struct pollfd descriptors[TRANSPORT_LIMIT + 1];
    int count = engine_arm(descriptors);
    if (!count) return true;
    counters.sleeps++;
    return gate_sleep(descriptors, count, nanoseconds);
}

// A poll tells senders that this rank is awake, so a long sleep must follow a short one with no poll between.
static void nap(struct patience *patience)
{
    if (sleep_for(FIRST_NAP) || (patience->naps++ && sleep_for(LONGEST_NAP))) patience->naps = 0;
}

int64_t idle_time(struct patience *patience)
{
    int64_t now = clock_now();
    if (!patience->idle_since) patience->idle_since = now;
    int64_t idle = now - patience->idle_since;
    // On a crowded node, a rank that does not answer is most likely waiting for a core.
    if (!engine.crowded && idle > (int64_t)SUMMON_AFTER << patience->summons) {
        shm_summon_helpers();
        patience->summons++;
    }
    return idle;
}

static void look_up_from_waiting(struct patience *patience, int64_t now, struct stall stall)
{
    uint32_t milliseconds = (uint32_t)(now / MILLISECOND) | 1;
    if (!patience->began) patience->began = milliseconds;
    stall.waited = (int64_t)(milliseconds - patience->began) * MILLISECOND;
    if (unlikely(gate.attention & GATE_ERRANDS)) {
        stalls.interrupted = &stall;
        control_serve();
        stalls.interrupted = NULL;
    }
    if (stall.waited >= LONGEST_NAP && stalls.watch) stalls.watch(&stall);
}

static NO_INLINE void idle(struct patience *patience, const struct completion *awaited,
                           const struct envelope *probed)
{
    int64_t time = idle_time(patience);
    if (!engine.crowded && !patience->all_warm && warming_step()) return;
    patience->all_warm = true;
    stalls.sleepers++;
    if (!engine.crowded && time < SPIN_TIME) {
        patience->idle_turns = 0;
    } else if (time < (engine.crowded ? CROWDED_YIELD_TIME : YIELD_TIME)) {
        turns_give_way(patience->idle_since + time, time);
    } else {
        nap(patience);
    }
    stalls.sleepers--;
    look_up_from_waiting(patience, patience->idle_since + time, (struct stall){0, awaited, probed});
}

static ALWAYS_INLINE void spin(const struct patience *patience)
{
    if (unlikely(engine.posted.count >= STREAM_RECEIVES) && patience->idle_turns == 1)
        rhythm_lag(engine.posted.count);
    if (patience->idle_since)
        cpu_relax(); // a longer wait leaves more to the core's other thread
    else
        cpu_blink();
}

static ALWAYS_INLINE void after_turn(struct patience *patience, bool busy, const struct completion *awaited,
                                     const struct envelope *probed)
{
    // At the start of a wait, too, for what the call has done so far.
    if (unlikely(gate.locking) && (busy || !patience->idle_turns)) gate_rouse();
    if (busy)
        *patience = (struct patience){.began = patience->began};
    else if (++patience->idle_turns < (engine.network ? TURNS_PER_CLOCK_READ / 2 : TURNS_PER_CLOCK_READ) &&
             !engine.crowded)
        spin(patience);
    else
        idle(patience, awaited, probed);
    if (unlikely(gate.locking) && gate_wanted()) gate_yield();
}

void engine_wait_turn(struct patience *patience)
{
    after_turn(patience, work(), NULL, NULL);
}

static ALWAYS_INLINE bool may_watch_one_ring(void)
{
    return !engine.crowded && list_empty(&engine.busy_peers) && list_empty(&engine.local_copies) &&
           !(unlikely(gate.locking) && gate_wanted());
}

// The one rank of the node from which a message from that process is likely to come, or NULL.
static ALWAYS_INLINE struct peer *likely_source(int process)
{
    if (unlikely(process == ANY_PROCESS))
        return !engine.network && shm.watched_count == 1 ? shm.watched[0]->endpoint.user : NULL;
    return local_peer(process);
}

// For a rank that has nothing to do but wait for an answer from its own node: where that will come.
static ALWAYS_INLINE struct peer *lone_source(const struct completion *awaited)
{
    const struct transfer *receive = engine.lone;
    if (!receive || !may_watch_one_ring()) return NULL;
    if (awaited != &receive->completion && !(receive->entry.envelope.context & CONTEXT_EXACT)) return NULL;
    return likely_source(receive->entry.envelope.process);
}

static ALWAYS_INLINE void await_answer(struct peer *peer, bool plain)
{
    struct channel *channel = channel_of(peer->endpoint);
    size_t bytes = engine.lone->data.bytes;
    // In a run of exchanges, messages of one line cross only once as it is.
    if (!channel->crossed || bytes != peer->last_awaited || bytes > ONE_LINE - sizeof(struct wire_envelope)) {
        peer->last_awaited = bytes;
        rhythm_await(channel, bytes);
    }
    engine_take_answer(channel, plain);
}

ALWAYS_INLINE bool engine_await_bursts(void)
{
    return engine.posted.count > 1 && may_watch_one_ring() && bursts_await(engine_take_bursts);
}

// `source` is NULL, or where an answer is due.
static NO_INLINE void wait_until_done(const struct completion *completion, struct peer *source)
{
    if (source)
        await_answer(source, false);
    else
        engine_await_bursts();
    struct patience patience = {0};
    while (!completion->done) {
        bool busy = work();
        if (completion->done) return;
        after_turn(&patience, busy, completion, NULL);
    }
}

// Out of line, since each instruction after the message has come is part of its latency.
static NO_INLINE void wait_for_plain_answer(const struct completion *completion, struct peer *source)
{
    await_answer(source, true);
    if (unlikely(!completion->done)) wait_until_done(completion, NULL);
}

void engine_wait(const struct completion *completion)
{
    if (completion->done) return;
    struct peer *source = lone_source(completion);
    if (source && receive_is_plain(engine.lone) && engine.lone->data.bytes < WIRE_LONG_DATA)
        wait_for_plain_answer(completion, source);
    else
        wait_until_done(completion, source);
}

struct arrival *arrival_await(const struct envelope *wanted)
{
    struct peer *source = may_watch_one_ring() ? likely_source(wanted->process) : NULL;
    if (source) {
        rhythm_await(channel_of(source->endpoint), 0);
        engine_take_answer(channel_of(source->endpoint), false);
    }
    struct patience patience = {0};
    struct arrival *arrival;
    while (!(arrival = arrival_find(wanted))) after_turn(&patience, work(), NULL, wanted);
    return arrival;
}

static NO_INLINE void give_way_to_others(void)
{
    int64_t now = clock_now();
    if (!engine.polling_since) engine.polling_since = now;
    if (!engine.crowded && now - engine.polling_since > SUMMON_AFTER) {
        shm_summon_helpers();
        engine.polling_since = now;
    }
    turns_yield();
    if (stalls.watch) stalls.watch(NULL);
}

// A program that polls seldom gets more than one message's worth each time. But one that has what it wanted
// is about to act on it, and another look would make it wait for a line of the ring.
static ALWAYS_INLINE void poll_for(const struct completion *awaited, const struct envelope *probed)
{
    enum { MOST_TURNS = 64, POLLS_PER_YIELD = 512 };
    int turns = 0;
    while (work() && ++turns < MOST_TURNS && !(awaited && awaited->done) && !(probed && arrival_find(probed)))
        continue;
    if (turns)
        engine.polling_since = engine.idle_polls = 0;
    else if (unlikely(++engine.idle_polls % POLLS_PER_YIELD == 0 || engine.crowded))
        give_way_to_others();
}

void engine_poll(void)
{
    engine_poll_for(NULL);
}

NO_INLINE void engine_poll_for(const struct completion *awaited)
{
    poll_for(awaited, NULL);
}

void engine_look_once(void)
{
    work();
}

struct arrival *arrival_poll(const struct envelope *wanted)
{
    poll_for(NULL, wanted);
    return arrival_find(wanted);
}
