#include "coll/run/refit.h"
#include "coll/algorithms/staging.h"
#include "coll/run/signature.h"

// Within a node, longer blocks are cut into segments.
static bool has_short_blocks(const struct side *side)
{
    int64_t longest = side->counts ? 0 : side->count;
    for (int block = 0; side->counts && block < side->blocks; block++)
        longest = MAX(longest, side->counts[block]);
    return !side->layout || longest * side->layout->size <= SHARED_LONGEST;
}

static bool keeps_blocks_whole(const struct call *call, const struct choice *choice)
{
    return choice->algorithm->whole_blocks && !choice->tuning.segment && has_short_blocks(&call->send) &&
           has_short_blocks(&call->receive);
}

// The only scratch that can be refitted is one copy of a reduction's data.
static bool can_move(const struct region *region, const struct call *call)
{
    return region->buffer != BUFFER_SCRATCH || (call->reduction && !region->displacement);
}

// Without displacements, a block's place would depend on the counts before it.
static bool has_plain_blocks(const struct side *side)
{
    return !side->layouts && !side->counts == !side->displacements;
}

void refit_prepare(struct schedule *schedule, const struct team *team, const struct call *call,
                   const struct choice *choice)
{
    if (team->remote_size || schedule->meeting) return;
    if (!has_plain_blocks(&call->send) || !has_plain_blocks(&call->receive)) return;
    // A run for a user's operation keeps buffers of the old length.
    if (call->reduction && !call->reduction->kernel) return;
    if (collective_is_irregular(call->collective) ? !choice->algorithm->whole_blocks
                                                  : !keeps_blocks_whole(call, choice))
        return;
    bool is_own_neighbor = pattern_of(call->collective) == PATTERN_NEIGHBORS;
    for (const struct step *step = schedule->steps; step < schedule->steps + schedule->step_count; step++) {
        if (!can_move(&step->target, call) || !can_move(&step->source, call)) return;
        // It stands for a copy between blocks of different lengths.
        if (step->kind == STEP_SEND && step->peer == team->rank && !is_own_neighbor) return;
    }
    schedule->mould = (struct mould){choice->algorithm, choice->tuning.radix, choice->tuning.window};
}

static size_t task_bytes(const struct team *team, const struct call *call)
{
    if (call->collective != COLL_ALLGATHERV) return signature_of_call(team, call).bytes;
    int64_t total = 0;
    for (int rank = 0; rank < team->size; rank++) total += call->receive.counts[rank];
    return howmany(total * call->receive.layout->size, team->size);
}

static bool is_chosen_again(const struct mould *mould, const struct team *team, const struct call *call)
{
    if (collective_is_irregular(call->collective)) return true; // the choice never saw the lengths
    struct task task = task_of(team, call, pattern_of(call->collective));
    task.bytes = task_bytes(team, call);
    task.in_place = task.pattern == PATTERN_ALLTOALL && call->in_place;
    const struct rule *rule;
    struct choice choice = choose_for_task(team, call->collective, &task, &rule);
    return choice.algorithm == mould->algorithm && choice.tuning.radix == mould->radix &&
           choice.tuning.window == mould->window && keeps_blocks_whole(call, &choice) &&
           !choice_may_meet(team, call);
}

static ALWAYS_INLINE const struct side *side_of(const struct call *call, const struct region *region)
{
    return region->buffer == BUFFER_RECEIVE ? &call->receive : &call->send;
}

static ALWAYS_INLINE size_t new_length(const struct call *call, const struct region *region)
{
    const struct side *side = side_of(call, region);
    return (side->counts ? side->counts[region->block] : side->count) * side->layout->size;
}

static ALWAYS_INLINE void move(struct region *region, const struct call *call)
{
    if (!region->bytes) return;
    region->bytes = new_length(call, region);
    if (region->buffer == BUFFER_SCRATCH) return;
    const struct side *side = side_of(call, region);
    size_t offset = side->counts ? 0 : region->block * region->bytes;
    struct region moved = side_region(side, region->buffer, region->block, offset, region->bytes);
    // The call's layout may be a twin of the one that the schedule holds, and be freed sooner.
    region->displacement = moved.displacement, region->offset = moved.offset;
}

bool refit(struct schedule *schedule, const struct team *team, const struct call *call)
{
    if (!schedule->mould.algorithm || !is_chosen_again(&schedule->mould, team, call)) return false;
    struct step *end = schedule->steps + schedule->step_count;
    for (const struct step *step = schedule->steps; step < end; step++)
        if (step->kind == STEP_COPY && new_length(call, &step->target) != new_length(call, &step->source))
            return false;
    for (struct step *step = schedule->steps; step < end; step++) {
        move(&step->target, call);
        move(&step->source, call);
        move(&step->operand, call);
    }
    if (schedule->scratch_bytes) schedule->scratch_bytes = call->send.count * call->send.layout->size;
    return true;
}
