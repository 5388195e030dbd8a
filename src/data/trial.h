// Which of a few ways to do a repeated job is fastest depends on the processor, and on what the program does
// with the data next. So now and then each way takes a few turns, and the time from one turn to the next is
// compared. Way 0 is kept unless another is clearly faster, which it is not where the job is a small part of
// the program's time.
//
// Trials fall on fixed turns, so that ranks which wait for each other try the same way together.
#pragma once
#include "base/clock.h"
#include "base/compiler.h"

enum { LAPS_EACH = 4 };
// In bytes. Such a job must first show that it is repeated enough to repay a trial.
enum { COSTLY_TURN = 4 << 20 };
enum { COSTLY_AGE = 400 * MICROSECOND }; // a job that is marked as costly has no trial before that

// For jobs of about one length. Starts as all zero.
struct trial {
    uint32_t rest; // turns before the clock is next read
    uint8_t way, best, last_best, lap, count;
    bool restless;                   // may be set where trials are cheap, so that they stay frequent
    bool costly;                     // may be set where a trial would be much of a short run
    float to_beat, costs[LAPS_EACH]; // in nanoseconds, for each byte of one turn
    int64_t started;
    size_t bytes;
};

// For a turn with no rest left.
int trial_try(struct trial *trial, int way_count, size_t bytes, int64_t now);

static inline bool trial_is_new(const struct trial *trial)
{
    return !trial->bytes && !trial->rest;
}

// Puts a new trial off, for a way that is already known to do well.
void trial_begin_with(struct trial *trial, int way, size_t bytes);

// The way for this turn.
static inline int trial_turn(struct trial *trial, int way_count, size_t bytes)
{
    if (unlikely(!trial->rest)) return trial_try(trial, way_count, bytes, clock_now());
    trial->rest--;
    return trial->way;
}
