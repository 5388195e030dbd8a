#include "coll/run/meet.h"
#include "coll/run/flight.h"
#include "coll/run/meet_sum.h"
#include "engine/meeting.h"
#include "transports/shm/node.h"
#include <fenv.h>

static struct {
    struct run *run;
    const struct step *next, *end; // of its meeting's schedule
    const struct brackets *brackets;
    size_t stride; // in an alltoall, a block's length
} attending;

// Shorter blocks share their lines, which then cross once for all the ranks of a core.
static bool uses_square(void)
{
    return attending.stride > CACHE_LINE;
}

static char *place_of(int from, int to)
{
    return uses_square() ? meeting_cell(from, to) : meeting_part(from) + to * attending.stride;
}

static void copy(const struct run *run, const struct step *step)
{
    struct span source = span_at(run, &step->source), target = span_at(run, &step->target);
    span_copy(&target, &source);
}

// Returns the length of the part. These steps leave the input as it is, so the run's own can still follow.
static size_t write_part(const struct run *run)
{
    size_t length = 0;
    for (; attending.next < attending.end && attending.next->kind != STEP_RECEIVE; attending.next++) {
        const struct step *step = attending.next;
        struct span source = span_at(run, &step->source);
        if (step->kind == STEP_COPY) {
            copy(run, step);
        } else if (attending.brackets) {
            length = meet_sum_give(attending.brackets, source.base);
        } else {
            span_pack(&source, 0, source.bytes, place_of(node.me, step->peer));
            length = MAX(source.bytes, node.size * attending.stride);
        }
    }
    return uses_square() ? 0 : length;
}

static void read_parts(const struct run *run)
{
    for (const struct step *step = attending.next; step < attending.end; step++) {
        struct span target = span_at(run, &step->target);
        if (step->kind == STEP_COPY)
            copy(run, step);
        else if (attending.brackets)
            meet_sum_take(attending.brackets, run->reduction.kernel, target.base);
        else
            span_unpack(&target, 0, target.bytes, place_of(step->peer, node.me));
    }
    if (uses_square()) meeting_turn_square();
}

static void met(bool held)
{
    struct run *run = attending.run;
    if (held) {
        read_parts(run);
        run->steps_left = 0;
    } else {
        retire(run, run->steps);
    }
    run_drain(run);
}

// Any rank may come to add up a slice of a sum, so all must round alike.
static struct agenda agenda_of(const struct run *run)
{
    uint64_t rounding = attending.brackets && attending.brackets->slice_count > 1 ? fegetround() : 0;
    return (struct agenda){run->context, run->tag, rounding << 32 | run->note, run->cached->signature.bytes};
}

void meet_start(struct run *run)
{
    if (!meeting_begin()) {
        retire(run, run->steps);
        return;
    }
    const struct schedule *schedule = run->cached->schedule->meeting;
    struct signature signature = run->cached->signature;
    attending.run = run;
    attending.next = schedule->steps;
    attending.end = schedule->steps + schedule->step_count;
    attending.brackets = schedule->brackets;
    attending.stride = signature.collective == COLL_ALLTOALL ? signature.bytes : 0;
    size_t length = write_part(run);
    meeting_attend(agenda_of(run), length, met);
}
