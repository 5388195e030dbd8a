#include "engine/warming.h"
#include "base/counters.h"
#include "engine/peer.h"

enum { STEP_LINES = 64, STEP_OF_PAGES = 64 << 10, HUGE_PAGE = 2 << 20 };
enum { MOST_RECEIVES = 64, MOST_BUCKETS = 256, MOST_BYTES = 8 << 20 };

// An adapter that writes to the buffer would have to take the lines back.
static bool is_copied_by_this_core(const struct transfer *receive)
{
    int process = receive->entry.envelope.process;
    if (!engine.network) return true;
    const struct peer *peer = process == ANY_PROCESS ? NULL : engine.peers[process];
    return peer && (peer->local || receive->data.bytes < peer->eager_below);
}

// Pages, unlike lines, stay taken.
static bool deserves_pages(const struct transfer *receive)
{
    const struct span *data = &receive->data;
    return !data->layout && (is_sure_to_be_filled(receive) || data->bytes / 2 <= engine.last_long);
}

static struct comb comb_at(const struct span *data, size_t at, size_t most)
{
    return data->layout ? layout_comb_at(data->layout, (int64_t)(data->offset + at), (int64_t)most)
                        : (struct comb){(int64_t)at, (int64_t)most, 1, 0};
}

// Fetches about STEP_LINES, from `at` on and before `end`. Returns where that stops.
static size_t fetch_to_write(const struct span *data, size_t at, size_t end)
{
    for (int lines = 0; lines < STEP_LINES && at < end;) {
        struct comb comb = comb_at(data, at, MIN(end - at, STEP_LINES * CACHE_LINE));
        for (int64_t i = 0; i < comb.count && lines < STEP_LINES; i++, at += comb.bytes) {
            const char *run = data->base + comb.offset + i * comb.stride;
            for (int64_t in_run = -(int64_t)((uintptr_t)run % CACHE_LINE); in_run < comb.bytes;
                 in_run += CACHE_LINE, lines++)
                prefetch_to_write(run + in_run);
        }
    }
    return at;
}

static size_t warm_lines(const struct transfer *receive, size_t at)
{
    const struct span *data = &receive->data;
    // Each word of a scattered message may take a line.
    size_t end = MIN(data->bytes, data->layout ? MOST_BYTES / 8 : MOST_BYTES);
    if (at >= end) return at;
    if (at % STEP_OF_PAGES == 0 && receive->has_pages)
        pages_prepare(data->base + at, MIN(end - at, STEP_OF_PAGES));
    end = fetch_to_write(data, at, end);
    if (receive->combine.kernel && receive->combine.operand != data->base)
        prefetch_lines(receive->combine.operand + at, end - at);
    return end;
}

static size_t warm_pages(const struct transfer *receive, size_t at)
{
    if (!receive->has_pages) return at;
    size_t end = MIN(at + HUGE_PAGE, MIN(receive->data.bytes, INT32_MAX));
    pages_prepare(receive->data.base + at, end - at);
    return end;
}

static bool warm(struct transfer *receive, bool fits)
{
    if (engine.doubted_receives && !receive->warmed && receive->data.bytes &&
        !is_sure_to_be_filled(receive)) {
        engine.doubted_receives--;
        receive->warmed = -1;
    }
    if (receive->warmed < 0) return false;
    size_t at = receive->warmed;
    if (!at) receive->has_pages = deserves_pages(receive);
    size_t end = fits && is_copied_by_this_core(receive) ? warm_lines(receive, at) : warm_pages(receive, at);
    receive->warmed = (int32_t)end;
    counters.bytes_warmed += end - at;
    return end > at;
}

static bool warm_one_of(struct link *receives, bool fit)
{
    LIST_EACH (at, receives)
        if (warm(CONTAINER_OF(at, struct transfer, entry.link), fit)) return true;
    return false;
}

bool warming_step(void)
{
    size_t bytes = engine.lone ? engine.lone->data.bytes : engine.posted_bytes;
    if (!bytes || engine.posted.count > MOST_RECEIVES) return false;
    // Longer messages push out what has been fetched for them, and are partly written past the caches.
    bool fit = bytes <= MOST_BYTES && !is_beyond_cache(engine.offers_open ? 2 * bytes : bytes);
    if (engine.lone) return warm(engine.lone, fit);
    if (!list_empty(&engine.queued)) return warm_one_of(&engine.queued, fit);
    for (size_t i = 0; engine.posted.bucket_count <= MOST_BUCKETS && i < engine.posted.bucket_count; i++)
        if (warm_one_of(&engine.posted.buckets[i], fit)) return true;
    return false;
}
