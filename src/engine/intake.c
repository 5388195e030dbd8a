#include "engine/intake.h"
#include "base/pages.h"
#include "data/cache_reach.h"
#include "engine/duel.h"
#include "engine/place.h"
#include "engine/receive.h"

enum { SHORTEST_INTAKE = 8 * WIRE_CUT, AHEAD = 2 * WIRE_CUT, LENGTH_CLASSES = 7 };

enum way { PLAINLY, FETCHING, STREAMING, BY_DUEL };

// A turn is a whole message, since its pieces are too unlike to be compared with each other.
struct duels {
    struct duel of[2][2][LENGTH_CLASSES]; // by whether it begins by trickling, and whether it is combined
    struct duel *under_way;
    int64_t began; // 0 if it is not timed
    size_t bytes;
};

static void take_plainly(const struct intake *piece, size_t at, size_t bytes, const char *data)
{
    if (at < piece->accepted) receive_piece(piece->receive, at, MIN(bytes, piece->accepted - at), data);
}

// Meanwhile fetches as many bytes from `ahead`.
static void take_fetching(const struct transfer *receive, size_t at, size_t bytes, const char *data,
                          const char *ahead)
{
    if (!receive->combine.kernel) {
        reduction_kernels->copy_fetching(receive->data.base + at, data, bytes, ahead);
        return;
    }
    for (size_t done = 0, slice; done < bytes; done += slice) {
        slice = MIN(bytes - done, WIRE_CUT);
        prefetch_lines(ahead + done, slice);
        receive_piece(receive, at + done, slice, data + done);
    }
}

// The next message's data, if it is there yet. `channel` is NULL unless one is expected there. This begins to
// fetch that message's head.
static const char *next_message(const struct channel *channel)
{
    const char *message = channel ? channel_next_message(channel, SHORTEST_INTAKE) : NULL;
    if (!message) return NULL;
    __builtin_prefetch(message);
    return message + WIRE_LONG_OFFSET;
}

// Returns whether it has begun to fetch what follows.
static bool take_chunk_fetching(const struct channel *channel, const struct transfer *receive, size_t at,
                                size_t length, const char *chunk, const struct trickle_mark *mark)
{
    size_t body = length < AHEAD + WIRE_CUT ? 0 : (length - AHEAD + WIRE_CUT / 2) / WIRE_CUT * WIRE_CUT;
    if (body) take_fetching(receive, at, body, chunk, chunk + length - body);
    const char *next = !mark ? next_message(channel)
                       : atomic_load_explicit(&mark->length, memory_order_relaxed)
                           ? chunk + roundup(length, CACHE_LINE)
                           : NULL;
    take_fetching(receive, at + body, length - body, chunk + body, next ?: chunk + body);
    return next;
}

static void take_chunks(const struct channel *channel, const struct intake *piece, const char *chunk,
                        size_t length, enum way way)
{
    bool begun = false;
    const struct trickle_mark *marks = trickle_marks(chunk, piece->bytes);
    for (size_t left = piece->bytes - length;; left -= length) {
        const struct trickle_mark *mark = left ? marks++ : NULL;
        if (mark) __builtin_prefetch(mark);
        if (channel && left <= 2 * length) __builtin_prefetch(channel_next_word(channel));
        if (!mark && length < piece->bytes) next_message(channel);
        if (way == FETCHING && !begun) prefetch_lines(chunk, MIN(length, AHEAD));
        if (way == FETCHING)
            begun = take_chunk_fetching(channel, piece->receive, piece->at + left, length, chunk, mark);
        else if (way == STREAMING)
            reduction_kernels->stream(piece->receive->data.base + piece->at + left, chunk, length);
        else
            take_plainly(piece, piece->at + left, length, chunk);
        if (!mark) return;
        chunk += roundup(length, CACHE_LINE);
        length = trickle_await(mark);
    }
}

static void begin_turn(struct duels *duels, const struct intake *piece, bool trickles)
{
    duels->bytes = piece->at + piece->bytes;
    int length_class = MIN(63 - __builtin_clzl(duels->bytes / SHORTEST_INTAKE), LENGTH_CLASSES - 1);
    duels->under_way = &duels->of[trickles][piece->receive->combine.kernel != NULL][length_class];
    duels->began = duel_is_timed(duels->under_way) ? clock_now() : 0;
}

static void end_turn(struct duels *duels)
{
    if (duels->began) duel_record(duels->under_way, duels->began, clock_now(), duels->bytes);
    duel_next_turn(duels->under_way);
    duels->under_way = NULL;
}

static size_t flood_bytes(const struct intake *piece)
{
    return flood_add(
        &engine.flood, engine.post_count, engine.posted.count + MAX(offers_taken(), 1),
        (struct flood_piece){(uintptr_t)piece->receive->data.base, piece->accepted, piece->at, piece->bytes});
}

// A duel misleads where the target is in no cache: a few turns of the C library's copy are fast there, and a
// long run of them is not.
static enum way choose_way(const struct peer *from, const struct intake *piece)
{
    enum { REACHES_IN_A_FLOOD = 2 }; // with its sources, it then fills the cache
    const struct transfer *receive = piece->receive;
    if (receive->data.layout || piece->at + piece->bytes > piece->accepted || piece->bytes < SHORTEST_INTAKE)
        return PLAINLY;
    if (receive->combine.kernel) return BY_DUEL;
    size_t flood = flood_bytes(piece);
    size_t floods = engine.crowded ? node.size : 1; // ranks that take turns have one cache for all
    if (is_best_streamed(piece->at, piece->accepted) || is_beyond_cache(floods * flood / REACHES_IN_A_FLOOD))
        return STREAMING;
    return is_beyond_cache(flood) && !engine.offers_open && !from->busy ? FETCHING : BY_DUEL;
}

// `chunk` is the first, of `length` bytes.
static void take_from_node(struct peer *from, const struct intake *piece, const char *chunk, size_t length)
{
    // To look for a message that is not on its way would take the line that its writer has claimed.
    const struct channel *channel = piece->at || engine.posted.count ? channel_of(from->endpoint) : NULL;
    enum way way = choose_way(from, piece);
    if (way != PLAINLY && !warming_brought_in(piece->receive, piece->at + piece->bytes))
        pages_prepare(piece->receive->data.base + piece->at, piece->bytes);
    if (way == BY_DUEL) {
        if (unlikely(!from->duels)) from->duels = allocate_zeroed(1, sizeof *from->duels);
        if (!from->duels->under_way) begin_turn(from->duels, piece, length < piece->bytes);
        way = duel_way(from->duels->under_way) ? PLAINLY : FETCHING;
    }
    take_chunks(channel, piece, chunk, length, way);
    if (!piece->at && from->duels && from->duels->under_way) end_turn(from->duels);
}

// The C library reads the end first, which upsets the fetching of lines from another core. But it need not
// fetch a longer target, which among many receives is likely to be in no cache.
static ALWAYS_INLINE void take_medium(const struct transfer *receive, const char *data, size_t bytes)
{
    if (receive->combine.kernel || receive->data.layout || bytes < WIRE_LONG_DATA ||
        (bytes > LONGEST_CLAIMED && engine.posted.count))
        receive_piece(receive, 0, bytes, data);
    else
        reduction_kernels->copy(receive->data.base, data, bytes);
}

// A shorter copy would gain less from a duel than that costs.
ALWAYS_INLINE void intake_whole(struct peer *from, const struct transfer *receive, const char *data,
                                size_t bytes)
{
    enum { SHORTEST_COPY_IN_DUEL = 32 << 10 };
    if (bytes < SHORTEST_INTAKE || (bytes < SHORTEST_COPY_IN_DUEL && from->local && !receive->combine.kernel))
        take_medium(receive, data, bytes);
    else if (from->local)
        take_from_node(from, &(struct intake){receive, 0, bytes, bytes}, data, bytes);
    else
        receive_piece(receive, 0, bytes, data);
}

void intake_message(struct peer *from, const struct intake *piece, const char *message)
{
    const char *data = message + WIRE_LONG_OFFSET;
    if (from->local)
        take_from_node(from, piece, data, ((const struct trickle_head *)message)->chunk);
    else if (!was_placed(from))
        take_plainly(piece, piece->at, piece->bytes, data);
}
