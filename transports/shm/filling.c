#include "transports/shm/filling.h"
#include "base/clock.h"
#include "data/reduction.h"
#include <stdatomic.h>
#include <string.h>

enum {
    LAP = 2 << 20, // plain copies show their usual cost once they have been over all the trays, or the ring
    SAMPLE = 96 << 10, // a short copy's stores end only during the next
    WINS_NEEDED = 3,
    MOST_WINS = 5,
    MOST_LOSSES = 7,
    MOST_WALKOVERS = 15,
};

static void begin_stage(struct filling *filling, enum filling_stage stage, int64_t bytes)
{
    filling->stage = stage;
    filling->rest = bytes;
    filling->spent = 0;
}

// A reader that waits for this very message also pays for streaming. One that follows a stream gains by it,
// at any distance where the two ways cost the writer about the same.
static bool would_win(const struct filling *filling, float streaming_cost)
{
    float lead = filling->for_streams ? 0.85F : 1.25F;
    return filling->plain_cost > lead * streaming_cost;
}

static void lose(struct filling *filling)
{
    filling->wins = 0;
    filling->losses += filling->losses < MOST_LOSSES;
    begin_stage(filling, FILLING_PLAIN, LAP / 8 << filling->losses);
}

// Between near cores, streaming is so slow that even its samples cost a short run a tenth of its time.
static void challenge(struct filling *filling, float plain_cost)
{
    filling->plain_cost = plain_cost;
    if (!would_win(filling, filling->least_streaming_cost) && filling->walkovers++ < MOST_WALKOVERS) {
        lose(filling);
        return;
    }
    filling->walkovers = 0;
    begin_stage(filling, FILLING_TIMED_STREAM, SAMPLE);
}

static void judge(struct filling *filling, float streaming_cost)
{
    if (!filling->least_streaming_cost || streaming_cost < filling->least_streaming_cost)
        filling->least_streaming_cost = streaming_cost;
    if (!would_win(filling, streaming_cost)) {
        lose(filling);
        return;
    }
    filling->wins += filling->wins < MOST_WINS;
    if (filling->wins < WINS_NEEDED) {
        begin_stage(filling, FILLING_PLAIN, SAMPLE);
        return;
    }
    filling->losses = 0;
    begin_stage(filling, FILLING_STREAM, 2 * LAP << filling->wins);
}

static NO_INLINE void end_stage(struct filling *filling)
{
    float cost = filling->spent / (float)(SAMPLE - filling->rest);
    switch (filling->stage) {
    case FILLING_PLAIN: begin_stage(filling, FILLING_TIMED_PLAIN, SAMPLE); break;
    case FILLING_TIMED_PLAIN: challenge(filling, cost); break;
    case FILLING_TIMED_STREAM: judge(filling, cost); break;
    default: begin_stage(filling, FILLING_PLAIN, LAP);
    }
}

void filling_count(struct filling *filling, size_t bytes, int64_t nanoseconds)
{
    filling->spent += (float)nanoseconds;
    filling->rest -= (int64_t)bytes;
    if (unlikely(filling->rest <= 0)) end_stage(filling);
}

void filling_copy(struct filling *filling, char *to, const char *from, size_t bytes)
{
    bool timed = filling->stage == FILLING_TIMED_PLAIN || filling->stage == FILLING_TIMED_STREAM;
    int64_t began = unlikely(timed) ? clock_now() : 0;
    if (filling_streams(filling))
        reduction_kernels->stream(to, from, bytes);
    else
        memcpy(to, from, bytes);
    // Otherwise the wait for a stream's last stores would fall after the reading of the clock.
    if (unlikely(filling->stage == FILLING_TIMED_STREAM)) atomic_thread_fence(memory_order_seq_cst);
    filling_count(filling, bytes, unlikely(timed) ? clock_now() - began : 0);
}
