#include "transports/shm/channel.h"
#include "base/pages.h"
#include <string.h>

bool channel_find_room(struct channel *channel, uint64_t until)
{
    // A pair that says this much will go on to use a whole lap each way, and pauses for its pages only once.
    // Among so few ranks that all pairs' pages are little, the pause is best had at once and not in a loop.
    enum { POPULATE_AFTER = 16 * CACHE_LINE, FEW_RANKS = 4 };
    if (unlikely(!channel->room_until)) {
        bool quiet = MAX(until, channel->in.position) < POPULATE_AFTER && !channel->stalled;
        if (quiet && node.size > FEW_RANKS) return true;
        pages_bring_in(channel->out.ring->data, node.short_lap, false);
        pages_bring_in(channel->in.ring->data, node.short_lap, false);
    }
    channel->room_until =
        atomic_load_explicit(&channel->out.ring->consumed, memory_order_acquire) + node.capacity;
    channel->stalled = until >= channel->room_until;
    return !channel->stalled;
}

// Each look takes a line from the reader. So a writer that keeps a working reader's ring full lets some room
// gather, and does not look for every message.
bool channel_gather_room(struct channel *channel, uint64_t until)
{
    enum { LITTLE = 16 * CACHE_LINE, SPINS = 32 };
    uint64_t before = channel->room_until;
    bool found = channel_find_room(channel, until);
    if (channel->room_until == before || channel->room_until >= until + LITTLE) return found;
    for (int i = 0; i < SPINS; i++) cpu_relax();
    return channel_find_room(channel, until);
}

void channel_populate_in(struct channel *channel)
{
    pages_bring_in(channel->in.ring->data, node.capacity, false);
    channel->populated_in = true;
}

bool channel_takes_tray(struct channel *channel, size_t bytes)
{
    return !channel_is_streaming(channel, bytes) && (channel->trays.count || trays_collect(&channel->trays));
}

// The lines of a later message, should all be as long as the last. The reader may be polling the next.
static ALWAYS_INLINE void claim_ahead(const struct channel *channel, size_t bytes)
{
    size_t each = footprint(bytes), gap = each + (bytes <= FEW_LINES ? each : CACHE_LINE);
    if (channel->out.position + gap + each > channel->room_until) return;
    char *line = (char *)channel->out.word + gap;
    for (const char *end = line + each; line < end; line += CACHE_LINE) prefetch_to_write(line);
}

// memset takes whole lines from the reader without fetching them, and a long one starts up only once.
static NO_INLINE void wipe_ahead(struct channel *channel, size_t bytes)
{
    enum { STRETCH = 32 << 10 };
    uint64_t next = channel->out.position, from = MAX(channel->wiped_until, next + CACHE_LINE);
    if (from > next + footprint(bytes)) return;
    if (from + STRETCH >= channel->room_until) channel_find_room(channel, next);
    uint64_t lap_end = (from | (node.capacity - 1)) + 1,
             to = MIN(MIN(from + STRETCH, channel->room_until), lap_end);
    if (to <= from) return;
    memset(channel->out.ring->data + (from & (node.capacity - 1)), 0, to - from);
    channel->wiped_until = to;
}

// Wiping writes each line twice, which pays only where the cores are far apart.
static ALWAYS_INLINE void prepare_for_stream(struct channel *channel, size_t bytes, bool in_burst)
{
    enum { CLAIMING, WIPING, WAYS, SHORTEST_CLASS = 256, TURN_WEIGHT = 128 };
    int length_class = 63 - __builtin_clzl(bytes / SHORTEST_CLASS);

    if (unlikely(!channel->populated_out)) {
        pages_bring_in(channel->out.ring->data, node.capacity, true);
        channel->populated_out = true;
    }
    if (!in_burst || length_class >= STREAM_CLASSES) return;
    if (bytes > LONGEST_CLAIMED && filling_streams(&channel->ring_filling)) return;
    if (trial_turn(&channel->streams[length_class], WAYS, TURN_WEIGHT) == WIPING)
        wipe_ahead(channel, bytes);
    else if (bytes <= LONGEST_CLAIMED)
        claim_ahead(channel, bytes);
}

ALWAYS_INLINE void channel_commit_lines(struct channel *channel, uint32_t label, size_t bytes)
{
    bool in_burst = channel->in_burst;
    ring_commit(channel, label, bytes, 0);
    if (in_burst) claim_ahead(channel, bytes);
}

static void *reserve_trays(struct channel *channel, unsigned first)
{
    channel->filling = channel->trays.lent >> first & 1 ? &channel->tray_filling : NULL;
    return tray_message(&channel->trays, first);
}

// With no tray to hand, the ring takes what it can.
void *channel_reserve_long(struct channel *channel, size_t bytes)
{
    channel->on_trays = channel_takes_tray(channel, bytes);
    if (channel->on_trays) {
        return ring_reserve(channel, sizeof(struct tray_notice))
                   ? reserve_trays(channel, trays_choose(&channel->trays, bytes))
                   : NULL;
    }
    channel->filling = &channel->ring_filling;
    if (bytes <= node.ring_message_limit) return ring_reserve(channel, bytes);
    channel->stalled = true;
    return NULL;
}

void *channel_reserve_row(struct channel *channel, int length)
{
    const struct trays *trays = &channel->trays;
    channel->on_trays = length;
    return ring_reserve(channel, sizeof(struct tray_notice))
               ? reserve_trays(channel, trays->held[trays->count - 1])
               : NULL;
}

void channel_announce(struct channel *channel, uint32_t label, struct tray_notice notice)
{
    *(struct tray_notice *)(channel->out.word + 1) = notice;
    ring_commit(channel, label, sizeof notice, ON_TRAY);
}

ALWAYS_INLINE void channel_commit_in_ring(struct channel *channel, uint32_t label, size_t bytes)
{
    if (bytes <= FEW_LINES) __builtin_unreachable();
    bool in_burst = channel->in_burst;
    ring_commit(channel, label, bytes, 0);
    if (channel_is_streaming(channel, bytes)) prepare_for_stream(channel, bytes, in_burst);
    channel->trays.unanswered++;
}

void channel_commit_long(struct channel *channel, uint32_t label, size_t bytes)
{
    if (!channel->on_trays) {
        channel_commit_in_ring(channel, label, bytes);
        return;
    }
    struct trays *trays = &channel->trays;
    channel_announce(channel, label,
                     (struct tray_notice){trays->held[trays->count - 1], channel->on_trays, bytes});
    trays->count -= channel->on_trays;
    trays->unanswered++;
}

static struct ring_end after_this_message(struct ring_end in)
{
    ring_advance(&in, word_length(atomic_load_explicit(in.word, memory_order_relaxed)));
    return in;
}

const void *channel_next_word(const struct channel *channel)
{
    return after_this_message(channel->in).word;
}

const char *channel_message_at(const struct channel *channel, const struct ring_end *place,
                               size_t least_bytes)
{
    uint64_t word = ring_peek(place);
    const struct tray_notice *notice = (const void *)(place->word + 1);
    if (word & ON_TRAY) return notice->bytes < least_bytes ? NULL : noticed_message(channel, notice->tray);
    return word_length(word) < least_bytes ? NULL : (const char *)notice;
}

const char *channel_next_message(const struct channel *channel, size_t least_bytes)
{
    struct ring_end next = after_this_message(channel->in);
    return channel_message_at(channel, &next, least_bytes);
}

static void knock_at(const struct channel *channel)
{
    atomic_uchar *knock = &channel->mailbox->knocks[node.me];
    // Never 0 again: that is what a receiver expects from a rank that it has not met. Pairs with
    // answer_knock().
    atomic_store_explicit(knock, atomic_load_explicit(knock, memory_order_relaxed) % UINT8_MAX + 1,
                          memory_order_release);
}

NO_INLINE void channel_alert(struct channel *channel)
{
    if (!atomic_load_explicit(&channel->out.ring->watched, memory_order_relaxed)) knock_at(channel);
    if (atomic_load_explicit(&channel->mailbox->nap, memory_order_relaxed)) channel_wake(channel);
}

COLD void channel_wake(struct channel *channel)
{
    unsigned nap = atomic_load_explicit(&channel->mailbox->nap, memory_order_relaxed);
    if (!nap || nap == channel->woken_nap) return;
    channel->woken_nap = nap;
    bell_ring(&channel->mailbox->identity.bell);
}
