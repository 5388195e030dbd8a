#include "transports/shm/bursts.h"
#include "transports/shm/shm.h"

// More lines than these would not be under way at once.
enum { LONGEST_BURST = 32 * CACHE_LINE };

// Notes what has passed that end since the last call. True if it was several messages, as long as the time
// before, and if the same again would end within the lap.
static bool repeats(struct burst *burst, const struct ring_end *end)
{
    uint64_t bytes = end->position - burst->end;
    bool same = bytes == burst->bytes;
    *burst = (struct burst){end->position, bytes};
    return same && bytes > footprint(end->last_bytes) && bytes <= LONGEST_BURST &&
           ((end->position + bytes) ^ end->position) < node.short_lap;
}

static bool expects_burst(struct channel *channel)
{
    if (!channel->in_burst || channel->out.position == channel->burst_out.end) return false;
    bool hears = repeats(&channel->burst_in, &channel->in);
    return repeats(&channel->burst_out, &channel->out) && hears;
}

// It looks only at the last message, and so takes no other line from the writer. Old data can mislead it.
static bool seems_whole(const struct channel *channel)
{
    struct ring_end last = channel->in;
    last.word += (channel->burst_in.bytes - footprint(last.last_bytes)) / WORD_BYTES;
    return ring_peek(&last);
}

static bool await_all(struct channel *const *channels, int count)
{
    enum { MOST_LOOKS = 12 * BLINKS_PER_RELAX };
    for (int looks = 0; looks < MOST_LOOKS; looks++) {
        bool all = true;
        for (int i = 0; i < count; i++) all &= seems_whole(channels[i]);
        if (all) return true;
        cpu_blink();
    }
    return false;
}

static NO_INLINE void fetch_trays(const struct channel *channel)
{
    struct ring_end at = channel->in;
    size_t budget = LONGEST_BURST;
    for (uint64_t word, end = at.position + channel->burst_in.bytes;
         at.position < end && (word = ring_peek(&at)); ring_advance(&at, word_length(word))) {
        if (!(word & ON_TRAY)) continue;
        const struct tray_notice *notice = (const void *)(at.word + 1);
        size_t bytes = MIN(notice->bytes, budget);
        prefetch_lines(noticed_message(channel, notice->tray), bytes);
        budget -= bytes;
    }
}

NO_INLINE bool bursts_await(void (*take)(void))
{
    enum { TOGETHER, ONE_BY_ONE, WAYS, TURN_WEIGHT = 1024 };
    static struct trial trial;
    struct channel *due[WATCH_LIMIT];
    int count = 0;
    for (int i = 0; i < shm.watched_count; i++)
        if (expects_burst(shm.watched[i])) due[count++] = shm.watched[i];
    if (!count || trial_turn(&trial, WAYS, TURN_WEIGHT) == ONE_BY_ONE || !await_all(due, count)) return false;
    for (int i = 0; i < count; i++) prefetch_lines((const char *)due[i]->in.word, due[i]->burst_in.bytes);
    for (int i = 0; i < count; i++) fetch_trays(due[i]);
    take();
    // By now the peers have read this rank's bursts, and will not fetch what follows them.
    for (int i = 0; i < count; i++)
        for (size_t at = 0; at < due[i]->burst_out.bytes; at += CACHE_LINE)
            prefetch_to_write((char *)due[i]->out.word + at);
    return true;
}
