#include "transports/shm/rhythm.h"
#include "base/memory.h"
#include "data/trial.h"

// Delays are in ticks. With these steps, three first looks in four find the message, and more where it comes
// from further away and a miss costs more.
enum { LATER = 3, SOONER = 1, GROWTH = 128, HITS_TO_HURRY = 64 };
enum { SHORTEST_DELAY = 16, LONGEST_DELAY = 1024 }; // a shorter one is no sign of a rhythm
enum { MOST_LOOKS = 48 * BLINKS_PER_RELAX };
enum { LENGTH_CLASSES = 8, TURN_WEIGHT = 512, BEFORE_TRIALS = 1024, LONGEST_FORESEEN = 33 * CACHE_LINE };

// For the answers of about one length.
struct rhythm {
    struct trial trial;
    unsigned delay, hits; // the latter in a row
    unsigned misses;      // looks in vain for the last answer. It is learnt from while the next is awaited.
};

static void learn(struct rhythm *rhythm)
{
    if (!rhythm->misses) {
        rhythm->delay -= MIN(rhythm->delay, SOONER + rhythm->hits / HITS_TO_HURRY);
        rhythm->hits++;
        return;
    }
    rhythm->hits = 0;
    // An answer that is very late says only that the peer keeps no rhythm.
    if (rhythm->misses < MOST_LOOKS && rhythm->delay < LONGEST_DELAY)
        rhythm->delay += LATER + rhythm->delay / GROWTH;
    else
        rhythm->delay -= rhythm->delay / 8;
}

// A message comes in the ring if the like did before, or else on the tray that its writer read last. So its
// lines can cross together with the word that announces it. Says whether that word was there first, since a
// look behind the fetches is late, and would hide that they came too soon. So would more fetches than a core
// can have under way.
static ALWAYS_INLINE bool fetch_likely_lines(const struct channel *channel, size_t bytes)
{
    enum { MOST_FETCHED = 20 * CACHE_LINE };
    bool has_come = ring_peek(&channel->in);
    const char *message = channel->in.guess > FEW_LINES
                              ? (const char *)(channel->in.word + 1)
                              : tray_message(&channel->trays, channel->trays.sent[channel->crossed]);
    prefetch_lines(message, MIN(bytes + ONE_LINE, MOST_FETCHED));
    return has_come;
}

static void look_when_due(struct channel *channel, struct rhythm *rhythm, size_t bytes)
{
    learn(rhythm);
    cpu_delay(rhythm->delay);
    // The peer has read this rank's last message by now, and is about to wait in its turn.
    bool delayed = rhythm->delay >= SHORTEST_DELAY;
    channel->claims_late = delayed && !channel->crossed;
    if (channel->claims_late) ring_claim(&channel->out, false);
    bool foreseen = channel->crossed ? bytes < FETCHED_IN_COPY : delayed && bytes <= LONGEST_FORESEEN;
    unsigned misses = foreseen && bytes > FEW_LINES - ONE_LINE && !fetch_likely_lines(channel, bytes);
    for (; !channel_look(channel) && misses < MOST_LOOKS; misses++) cpu_blink();
    rhythm->misses = misses;
}

// A program's first messages are no fair sample, so the trials begin later.
static COLD struct rhythm *new_rhythms(void)
{
    struct rhythm *rhythms = allocate_zeroed(LENGTH_CLASSES, sizeof *rhythms);
    for (int i = 0; i < LENGTH_CLASSES; i++) rhythms[i].trial.rest = BEFORE_TRIALS;
    return rhythms;
}

NO_INLINE void rhythm_await(struct channel *channel, size_t bytes)
{
    enum { WHEN_DUE, AT_ONCE, WAYS };
    if (unlikely(!channel->rhythms)) channel->rhythms = new_rhythms();
    struct rhythm *rhythm = &channel->rhythms[MIN((64 - __builtin_clzl(bytes | 1)) / 2, LENGTH_CLASSES - 1)];
    if (trial_turn(&rhythm->trial, WAYS, TURN_WEIGHT) == WHEN_DUE) look_when_due(channel, rhythm, bytes);
}

// The one channel that has brought messages since the last lull, if none has taken any.
static const struct channel *lone_stream(void)
{
    const struct channel *stream = NULL;
    int traffic = 0;
    for (int i = 0; i < shm.watched_count; i++) {
        struct channel *channel = shm.watched[i];
        if (channel->heard_by_lull != channel->in.count) stream = channel, traffic++;
        traffic += channel->said_by_lull != channel->out.count;
        channel->heard_by_lull = channel->in.count;
        channel->said_by_lull = channel->out.count;
    }
    return traffic == 1 ? stream : NULL;
}

// It polls for a later message, should all be as long as the last, and so disturbs only that one.
NO_INLINE void rhythm_lag(size_t expected)
{
    enum { SHARE = 4, MOST_MESSAGES = 16, NANOSECONDS_EACH = 250 };
    const struct channel *stream = lone_stream();
    if (!stream) return;
    int messages = (int)MIN(expected / SHARE, MOST_MESSAGES);
    int64_t until = clock_now() + (int64_t)messages * NANOSECONDS_EACH;
    struct ring_end later = stream->in;
    while (messages--) ring_advance(&later, later.last_bytes);
    while (!ring_peek(&later) && clock_now() < until) cpu_relax();
}
