// Both directions between two ranks of a node, each a ring of whole cache lines. A message opens with the
// word that announces it, so a small one crosses between cores in a single line. A longer one goes on a tray.
#pragma once

#include "data/trial.h"
#include "transports/shm/filling.h"
#include "transports/shm/trays.h"

struct ring_end {
    _Atomic uint64_t *word; // of the next message
    uint64_t position;      // bytes since the start, over all laps
    uint32_t stamp;         // counts laps, so that an earlier lap's words announce nothing; never 0
    uint32_t count;         // of messages, in COUNT_UNITs
    uint32_t guess, last_bytes, earlier_bytes; // lengths of the next message, the last and the one before
    uint32_t steady;                           // all of those, if they are the same; or else UINT32_MAX
    struct ring *ring;
};

// What passed one end of a ring between two waits; see bursts.h.
struct burst {
    uint64_t end, bytes;
};

enum { STREAM_CLASSES = 5 }; // of length, each double the last

struct channel {
    struct endpoint endpoint;
    struct ring_end out, in;
    uint64_t room_until;  // as of the last look at the receiver's position
    uint64_t wiped_until; // before this, the lines are in the writer's cache
    uint64_t dirty_until; // before this, a line may open with an earlier lap's payload
    struct mailbox *mailbox;
    uint32_t heard_by_lull, said_by_lull; // the counts, at the last rhythm_lag()
    unsigned woken_nap;
    int index;
    bool crossed;                     // the last run in began before the last one out was read
    bool stalled;                     // for want of room
    bool populated_out, populated_in; // all of the ring, and not just a short lap
    uint8_t on_trays;                 // how many the message that is reserved has
    bool in_burst;                    // nothing has come in since the last message out
    bool claims_late;                 // for the next message out; see rhythm.c
    struct trays trays;
    struct rhythm *rhythms; // NULL until one is needed
    struct burst burst_out, burst_in;
    struct trial streams[STREAM_CLASSES];
    struct filling ring_filling, tray_filling;
    struct filling *filling; // for the long message that is reserved; NULL if this rank read its lines last
};

// What the ring carries for a message on a tray or, from TRAY_COUNT on, on one of the sender's boards.
struct tray_notice {
    uint16_t tray, row; // how many trays, from that one on; 0 for a board
    uint32_t bytes;
};

// A message's word, from the top: label, length, ON_TRAY, how many messages the sender had read, stamp.
enum { WORD_BYTES = 8, LABEL_SHIFT = 32, LENGTH_SHIFT = 15, ON_TRAY = 1 << 14, COUNT_UNIT = 1 << 7 };
enum { COUNT_MASK = ON_TRAY - COUNT_UNIT, STAMP_MASK = COUNT_UNIT - 1 };
// The longest messages that fit in so many lines. Past the last, a tray is faster.
enum { ONE_LINE = CACHE_LINE - WORD_BYTES, FEW_LINES = ONE_LINE + 4 * CACHE_LINE };

// memcpy writes anything longer as whole lines, which it need not fetch first.
enum { LONGEST_CLAIMED = 34 * CACHE_LINE };
enum { OPENING = 30 * CACHE_LINE }; // of a long message

bool channel_find_room(struct channel *channel, uint64_t until);
// The same for a message that is to be written, which may take a microsecond.
bool channel_gather_room(struct channel *channel, uint64_t until);
// Whether a long message would go on one just now.
bool channel_takes_tray(struct channel *channel, size_t bytes);
void *channel_reserve_long(struct channel *channel, size_t bytes);
// For a message on the trays that trays_choose_row() has just chosen. It is committed as a long one.
void *channel_reserve_row(struct channel *channel, int length);
void channel_commit_lines(struct channel *channel, uint32_t label, size_t bytes);
// For a long message that has been written in the ring.
void channel_commit_in_ring(struct channel *channel, uint32_t label, size_t bytes);
void channel_commit_long(struct channel *channel, uint32_t label, size_t bytes);
// After ring_reserve().
void channel_announce(struct channel *channel, uint32_t label, struct tray_notice notice);
// The message at that place in the incoming ring, if it is there and has so many bytes.
const char *channel_message_at(const struct channel *channel, const struct ring_end *place,
                               size_t least_bytes);
// While a message is being delivered: the word of the one after it; and that message, if it is there and has
// so many bytes.
const void *channel_next_word(const struct channel *channel);
const char *channel_next_message(const struct channel *channel, size_t least_bytes);
// Knocks unless the reader watches this ring, and wakes it if it sleeps.
void channel_alert(struct channel *channel);
void channel_wake(struct channel *channel);

COLD void channel_populate_in(struct channel *channel);

// For the reader of a message longer than FEW_LINES. One that lies in the ring is of a stream, which will go
// round all of it. Its writer has just paused for those pages, and a second pause is best had now.
static ALWAYS_INLINE void channel_note_long(struct channel *channel, const void *message)
{
    if (unlikely(!channel->populated_in) &&
        (uintptr_t)message - (uintptr_t)channel->in.ring->data < node.capacity)
        channel_populate_in(channel);
}

// Trays pay when they come back with an answer. A stream of short messages one way is faster in the ring.
// But a burst that fits on a rank's share of them, such as a halo's faces, is often answered by another.
static ALWAYS_INLINE bool channel_is_streaming(const struct channel *channel, size_t bytes)
{
    enum { STREAM_AFTER = TRAY_COUNT / 2 };
    return channel->trays.unanswered >= STREAM_AFTER && bytes <= node.ring_message_limit;
}

// Of what the ring carries behind that word.
static ALWAYS_INLINE uint32_t word_length(uint64_t word)
{
    return (uint32_t)word >> LENGTH_SHIFT;
}

static ALWAYS_INLINE size_t footprint(size_t bytes)
{
    return bytes <= ONE_LINE ? CACHE_LINE : (WORD_BYTES + bytes + CACHE_LINE - 1) & -(size_t)CACHE_LINE;
}

// The guess allows for two or three lengths that take turns, as a put, a get and a reply do.
static ALWAYS_INLINE void ring_note_length(struct ring_end *end, uint32_t bytes)
{
    if (likely(bytes == end->steady)) return;
    end->guess = bytes == end->earlier_bytes ? end->last_bytes : end->earlier_bytes;
    end->steady = bytes == end->earlier_bytes && bytes == end->last_bytes ? bytes : UINT32_MAX;
    end->earlier_bytes = end->last_bytes;
    end->last_bytes = bytes;
}

// A message is never split: the one that reaches the ring's end runs over it, and the next starts a new lap.
// Short messages end a lap early, and so keep to few lines. A stream of long ones goes on, since lines that
// have left the reader's own cache are quicker to take back.
static ALWAYS_INLINE void ring_advance(struct ring_end *end, size_t bytes)
{
    uint64_t next = end->position + footprint(bytes);
    end->word += footprint(bytes) / WORD_BYTES;
    if (unlikely((next ^ end->position) >= node.short_lap) &&
        (bytes <= FEW_LINES || (next ^ end->position) >= node.capacity)) {
        next = (end->position | (node.capacity - 1)) + 1;
        end->word = (_Atomic uint64_t *)end->ring->data;
        end->stamp = end->stamp % STAMP_MASK + 1;
    }
    end->position = next;
    ring_note_length(end, bytes);
}

// It announces the next message only if it has the right stamp.
static ALWAYS_INLINE uint64_t ring_word(const struct ring_end *end)
{
    return atomic_load_explicit(end->word, memory_order_acquire); // pairs with ring_commit()
}

// The next message's word, or 0.
static ALWAYS_INLINE uint64_t ring_peek(const struct ring_end *end)
{
    uint64_t word = ring_word(end);
    return (word & STAMP_MASK) == end->stamp ? word : 0;
}

// A message crosses twice: the writer takes the line from the reader's cache, and the reader takes it back.
// This makes the first crossing ahead of time. It is wasted if the reader is polling the line already. A
// stream of messages of more than a few lines has claims of its own.
static ALWAYS_INLINE void ring_claim(const struct ring_end *out, bool in_stream)
{
    if (out->guess > FEW_LINES && (in_stream || out->guess > LONGEST_CLAIMED)) return;
    prefetch_to_write(out->word);
    for (size_t at = ONE_LINE; at < out->guess; at += CACHE_LINE)
        prefetch_to_write((char *)(out->word + 1) + at);
}

// Whether ring_reserve() is sure to need no look at the reader.
static ALWAYS_INLINE bool ring_has_room(const struct channel *channel, size_t bytes)
{
    return channel->out.position + footprint(bytes) < channel->room_until;
}

static ALWAYS_INLINE void *ring_next_message(const struct channel *channel)
{
    return (void *)(channel->out.word + 1);
}

static ALWAYS_INLINE void *ring_reserve(struct channel *channel, size_t bytes)
{
    if (unlikely(!ring_has_room(channel, bytes)) &&
        !channel_gather_room(channel, channel->out.position + footprint(bytes)))
        return NULL;
    return ring_next_message(channel);
}

static ALWAYS_INLINE void ring_commit(struct channel *channel, uint32_t label, size_t bytes, uint32_t flags)
{
    enum { CLAIMED_AHEAD = 4 * CACHE_LINE };
    struct ring_end *out = &channel->out;
    _Atomic uint64_t *word = out->word;
    uint64_t announcement = (uint64_t)label << LABEL_SHIFT | bytes << LENGTH_SHIFT | flags |
                            (channel->in.count & COUNT_MASK) | out->stamp;
    ring_advance(out, bytes);
    if (bytes > ONE_LINE) channel->dirty_until = out->position + node.capacity;
    // Where the receiver will look next, old payload could pass for an announcement.
    if (out->position < channel->dirty_until && unlikely(ring_peek(out)))
        atomic_store_explicit(out->word, 0, memory_order_relaxed);
    atomic_store_explicit(word, announcement, memory_order_release);
    out->count += COUNT_UNIT;
    // In a burst, the next line alone would not have crossed in time. Further ahead, claims disturb the
    // reader.
    bool line_in_burst = bytes <= ONE_LINE && !flags && channel->in_burst;
    if (line_in_burst) prefetch_to_write((char *)word + CLAIMED_AHEAD);
    if (line_in_burst && likely(out->guess <= ONE_LINE)) {
        prefetch_to_write(out->word);
    } else {
        if (!channel->claims_late) ring_claim(out, bytes > FEW_LINES && channel->in_burst);
        channel->in_burst = true;
        channel->claims_late = false;
    }

    // With no fence, these loads may miss a change made just now. The receiver allows for that: it sweeps the
    // rings that it does not watch, and its first sleep is short.
    if (unlikely(!atomic_load_explicit(&out->ring->watched, memory_order_relaxed) ||
                 atomic_load_explicit(&channel->mailbox->nap, memory_order_relaxed)))
        channel_alert(channel);
}

static ALWAYS_INLINE void *channel_reserve(struct channel *channel, size_t bytes)
{
    return bytes <= FEW_LINES ? ring_reserve(channel, bytes) : channel_reserve_long(channel, bytes);
}

static ALWAYS_INLINE void channel_commit(struct channel *channel, uint32_t label, size_t bytes)
{
    if (bytes <= ONE_LINE)
        ring_commit(channel, label, bytes, 0);
    else if (bytes <= FEW_LINES)
        channel_commit_lines(channel, label, bytes);
    else
        channel_commit_long(channel, label, bytes);
}

typedef void deliver_function(struct endpoint *from, uint32_t label, const void *message, size_t bytes);

static inline const void *noticed_message(const struct channel *channel, unsigned tray)
{
    return tray < TRAY_COUNT ? tray_message(&channel->trays, tray)
                             : board_message(channel->index, tray - TRAY_COUNT);
}

// As ring_peek().
static ALWAYS_INLINE uint64_t channel_look(const struct channel *channel)
{
    const struct ring_end *in = &channel->in;
    // Polling the lines after the word as well lets them cross together with it, and not after it.
    if (in->guess > ONE_LINE && in->guess <= FEW_LINES)
        for (size_t at = ONE_LINE; at < in->guess; at += CACHE_LINE)
            __builtin_prefetch((char *)(in->word + 1) + at);
    return ring_peek(in);
}

static ALWAYS_INLINE bool is_in_ring(uint64_t word)
{
    return word && !(word & ON_TRAY);
}

static ALWAYS_INLINE bool is_short(uint64_t word)
{
    return is_in_ring(word) && word_length(word) <= FEW_LINES;
}

// A run of messages is taken between this, with the word of its first, and channel_end_run().
static ALWAYS_INLINE void channel_begin_run(struct channel *channel, uint64_t word)
{
    // If the two ranks' messages crossed, the peer is busy with ours, and not yet polling for the next.
    channel->crossed = (word ^ channel->out.count) & COUNT_MASK;
    if (channel->crossed) ring_claim(&channel->out, !channel->in_burst);
    channel->in_burst = false;
}

// Delivers the message that `word` announces.
static ALWAYS_INLINE void channel_take(struct channel *channel, uint64_t word, deliver_function *deliver)
{
    struct ring_end *in = &channel->in;
    in->count += COUNT_UNIT;
    size_t bytes = word_length(word);
    const struct tray_notice *notice = (const void *)(in->word + 1);
    bool on_tray = word & ON_TRAY;
    // So that the data crosses together with the head, and not once that has been read.
    if (on_tray && notice->bytes >= 4 * OPENING)
        prefetch_lines(noticed_message(channel, notice->tray), OPENING);
    deliver(&channel->endpoint, word >> LABEL_SHIFT,
            on_tray ? noticed_message(channel, notice->tray) : (const void *)notice,
            on_tray ? notice->bytes : bytes);
    if (on_tray && notice->row) trays_keep(&channel->trays, notice->tray, notice->row, notice->bytes);
    ring_advance(in, bytes);
}

static ALWAYS_INLINE void channel_end_run(struct channel *channel)
{
    // Pairs with channel_find_room().
    atomic_store_explicit(&channel->in.ring->consumed, channel->in.position, memory_order_release);
    if (unlikely(atomic_load_explicit(&channel->mailbox->nap, memory_order_relaxed) & NAP_WANTS_ROOM))
        channel_wake(channel);
}

// Delivers one message at most: a waiter that has what it came for leaves the rest where they are.
static ALWAYS_INLINE bool channel_poll(struct channel *channel, deliver_function *deliver)
{
    uint64_t word = channel_look(channel);
    if (!word) return false;
    channel_begin_run(channel, word);
    channel_take(channel, word, deliver);
    channel_end_run(channel);
    return true;
}
