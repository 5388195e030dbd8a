// Polls the transports, and hands each message to the protocol that it belongs to.
#include "base/log.h"
#include "engine/drain.h"
#include "engine/early.h"
#include "engine/local_copy.h"
#include "engine/meeting.h"
#include "engine/notice.h"
#include "engine/plain.h"
#include "engine/receive.h"
#include "engine/rendezvous.h"
#include "engine/share.h"
#include "engine/turns.h"
#include <poll.h>

// Transports drop what comes from outside the job. To drop a rank's message would leave both ends waiting.
static COLD _Noreturn void refuse(int process, uint32_t kind, size_t bytes)
{
    fatal("rank %d sent a malformed message, of kind %u and %zu bytes", process, kind, bytes);
}

static bool has_window(size_t bytes, size_t header_bytes)
{
    return bytes >= header_bytes && bytes <= header_bytes + KEY_LIMIT;
}

static bool is_well_formed(const struct peer *peer, enum wire_kind kind, uint32_t number,
                           const struct wire_first *first, size_t bytes)
{
    bool flowing = peer->inflow.missing;
    switch (kind) {
    case WIRE_FIRST: return bytes >= WIRE_LONG_OFFSET && !flowing && first->length <= WIRE_LONGEST_EAGER;
    case WIRE_NEXT: return bytes >= WIRE_LONG_OFFSET && flowing;
    case WIRE_FRAGMENT: return bytes >= WIRE_LONG_OFFSET;
    case WIRE_OFFER: return has_window(bytes, sizeof(struct wire_offer));
    case WIRE_SAMPLE:
        return peer->local && bytes >= WIRE_LONG_OFFSET && bytes - WIRE_LONG_OFFSET < first->length;
    case WIRE_GRANT: return has_window(bytes, sizeof(struct wire_grant));
    case WIRE_CANCEL: return bytes >= sizeof(struct wire_envelope);
    case WIRE_DRAIN:
        return (number != DRAIN_SUBTOTAL && number != DRAIN_TOTAL) || bytes >= sizeof(struct tally);
    default: return true;
    }
}

static NO_INLINE void deliver_control(struct peer *peer, enum wire_kind kind, uint32_t number,
                                      const void *message, size_t bytes)
{
    if (!is_well_formed(peer, kind, number, message, bytes)) refuse(peer->process, kind, bytes);
    switch (kind) {
    case WIRE_FIRST: receive_first(peer, number, message, bytes); break;
    case WIRE_NEXT: receive_next(peer, message, bytes); break;
    case WIRE_OFFER: receive_offer(peer, number, message, bytes); break;
    case WIRE_SAMPLE: receive_sample(peer, number, message, bytes); break;
    case WIRE_CANCEL: early_cancel(peer, message, number); break;
    case WIRE_THROTTLE: peer_obey_throttle(peer, number); break;
    case WIRE_DRAIN: drain_hear(peer, number, message); break;
    case WIRE_NOTICE: notice_hear(peer->process, number, message, bytes); break;
    default: rendezvous_hear(peer, kind, number, message, bytes);
    }
}

static ALWAYS_INLINE void deliver(struct endpoint *from, uint32_t label, const void *message, size_t bytes)
{
    struct peer *peer = likely(from->user) ? from->user : peer_adopt(from);
    uint32_t kind = label >> NOTE_BITS, number = label & ((1U << NOTE_BITS) - 1);
    if (likely(kind == WIRE_EAGER))
        receive_eager(peer, number, message, bytes);
    else
        deliver_control(peer, kind, number, message, bytes);
}

// The ranks of a node can write anywhere in each other's rings, so their short messages skip this test.
void engine_deliver(struct endpoint *from, uint32_t label, const void *message, size_t bytes)
{
    if (unlikely(bytes < sizeof(struct wire_envelope)) && label >> NOTE_BITS == WIRE_EAGER)
        refuse(from->process, WIRE_EAGER, bytes);
    deliver(from, label, message, bytes);
}

// On a crowded node a longer one may be best left where it is; see turns.h.
static ALWAYS_INLINE bool joins_run(uint64_t word)
{
    return likely(is_short(word)) || (is_in_ring(word) && !engine.crowded);
}

static ALWAYS_INLINE void take_any_run(struct channel *channel, uint64_t word)
{
    uint64_t end = channel->in.position + RUN_BYTES;
    do {
        run_fetch_ahead(&channel->in);
        if (word & ON_TRAY) __builtin_unreachable();
        channel_take(channel, word, deliver);
    } while (run_goes_on(&channel->in, &end) && likely(joins_run(word = ring_peek(&channel->in))));
}

// The writer learns of the room only afterwards, so two ranks that have filled each other's rings do not go
// on message by message.
static ALWAYS_INLINE void take_run(struct channel *channel, uint64_t word)
{
    channel_begin_run(channel, word);
    if (!plain_take_run(channel, word)) take_any_run(channel, word);
    channel_end_run(channel);
}

NO_INLINE bool engine_take_streams(void)
{
    bool busy = false;
    for (int i = 0; i < shm.watched_count && engine.posted.count; i++) {
        uint64_t word = ring_peek(&shm.watched[i]->in);
        if (!joins_run(word)) continue;
        take_run(shm.watched[i], word);
        busy = true;
    }
    return busy;
}

// The fair turn is left to engine_advance(), so that quick answers starve nothing.
static ALWAYS_INLINE bool takes_quick_turn(void)
{
    if ((shm.turn + 1) % FAIR_TURN == 0) return false;
    shm.turn++;
    return true;
}

void engine_take_bursts(void)
{
    if (takes_quick_turn()) engine_take_streams();
}

static ALWAYS_INLINE uint64_t spin_for_answer(const struct channel *channel)
{
    enum { MOST_SPINS = 16 * BLINKS_PER_RELAX };
    if (!takes_quick_turn()) return 0;
    uint64_t word = 0;
    for (int spins = 0; spins < MOST_SPINS && unlikely(!(word = channel_look(channel))); spins++) cpu_blink();
    return word;
}

static NO_INLINE void take_any_answer(struct channel *channel, uint64_t word)
{
    channel_take(channel, word, deliver);
}

ALWAYS_INLINE void engine_take_answer(struct channel *channel, bool plain)
{
    uint64_t word = spin_for_answer(channel);
    if (unlikely(!word)) return;
    channel_begin_run(channel, word);
    if (!plain)
        channel_take(channel, word, deliver);
    else if (unlikely(!plain_take_answer(channel, word)))
        take_any_answer(channel, word);
    channel_end_run(channel);
}

ALWAYS_INLINE bool engine_advance(void)
{
    bool busy = unlikely(engine.crowded) ? turns_poll() : shm_poll(deliver);
    if (engine.network) busy |= engine.network->progress();
    bool sent = !list_empty(&engine.busy_peers) && peers_advance();
    // A local copy keeps pace with this rank's sends, and otherwise lets most of the peers' messages go
    // first.
    if (unlikely(!list_empty(&engine.local_copies)) && (sent || !busy || shm.turn % FAIR_TURN == 0)) {
        local_copies_advance();
        return true;
    }
    busy |= sent;
    if (unlikely(!list_empty(&engine.shared_sends))) busy |= shared_sends_advance();
    return busy;
}

int engine_arm(struct pollfd *descriptors)
{
    if (meeting_end()) return 0;
    const struct transport *transports[TRANSPORT_LIMIT] = {&shm_transport, engine.network};
    int count = 0;
    for (; count < TRANSPORT_LIMIT && transports[count]; count++) {
        descriptors[count] = (struct pollfd){.fd = transports[count]->arm(), .events = POLLIN};
        if (descriptors[count].fd < 0) return 0;
    }
    return count;
}
