#include "data/trial.h"

enum {
    LAP_BITS = 15,   // short turns are timed together, since reading the clock would disturb them
    FIRST_REST = 64, // in laps; it then grows fourfold, a few times
    GROWTHS = 3,
};

// A way's first lap pays for the state in which another left the caches, so this is the median of the rest.
static float typical_cost(const float costs[LAPS_EACH])
{
    return MAX(MIN(costs[1], costs[2]), MIN(MAX(costs[1], costs[2]), costs[3]));
}

// Interruptions and changes in the program only add time, and must not unseat way 0.
static float least_cost(const float costs[LAPS_EACH])
{
    return MIN(costs[1], MIN(costs[2], costs[3]));
}

// Such a way gives the rest of its laps to the best so far.
static bool is_hopeless(const struct trial *trial, int lap)
{
    return lap >= LAPS_EACH && lap % LAPS_EACH >= 2 &&
           MIN(trial->costs[0], trial->costs[1]) > 1.3F * trial->to_beat;
}

static void record(struct trial *trial, int way_count, int lap, float cost)
{
    const float margin = 0.95F;
    int way = lap / LAPS_EACH;
    trial->costs[lap % LAPS_EACH] = cost;
    if ((lap + 1) % LAPS_EACH || is_hopeless(trial, lap)) return;
    if (way == way_count) {
        if (least_cost(trial->costs) * margin <= trial->to_beat) trial->best = 0;
        return;
    }
    if (way && typical_cost(trial->costs) >= trial->to_beat) return;
    trial->best = (uint8_t)way;
    trial->to_beat = way ? typical_cost(trial->costs) : least_cost(trial->costs) * margin;
}

static uint32_t turns_in(int laps, size_t bytes)
{
    return (uint32_t)laps << MAX(LAP_BITS - (63 - __builtin_clzl(bytes)), 0);
}

void trial_begin_with(struct trial *trial, int way, size_t bytes)
{
    trial->bytes = bytes;
    trial->way = (uint8_t)way;
    trial->rest = turns_in(way ? FIRST_REST : FIRST_REST / 2, bytes);
}

int trial_try(struct trial *trial, int way_count, size_t bytes, int64_t now)
{
    if (!trial->bytes) trial->started = now;
    bool young = trial->costly && !trial->count && !trial->lap && now - trial->started < COSTLY_AGE;
    if (young || (!trial->bytes && bytes >= COSTLY_TURN)) {
        trial_begin_with(trial, 0, bytes);
        return 0;
    }
    int lap = trial->lap++, laps = 1;
    if (lap) record(trial, way_count, lap - 1, (float)(now - trial->started) / (float)trial->bytes);
    trial->started = now;
    trial->bytes = bytes;
    trial->way = is_hopeless(trial, lap) ? trial->best : (uint8_t)(lap / LAPS_EACH % way_count);
    // Way 0 may have had a bad spell, so before another takes over from it, it gets its laps again.
    int extra_laps = lap - way_count * LAPS_EACH;
    if (extra_laps == LAPS_EACH || (!extra_laps && (!trial->best || trial->best == trial->last_best))) {
        trial->lap = 0;
        trial->way = trial->last_best = trial->best;
        laps = (FIRST_REST << 2 * trial->count) - extra_laps;
        trial->count += trial->count < (trial->restless ? 1 : GROWTHS);
    }
    trial->rest = turns_in(laps, bytes) - 1;
    return trial->way;
}
