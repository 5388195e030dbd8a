// Algorithms in which data goes straight from the rank that has it to the rank that needs it.
#include "coll/algorithms/flat.h"
#include "coll/algorithms/bracketing.h"
#include "coll/algorithms/phases.h"

// Within a node, segments that are short enough are written once for all. But each is a step for each reader.
static bool shares_segments(const struct task *task)
{
    enum { MOST_STEPS = 16384 };
    const struct squad *squad = &task->squad;
    return !squad->crowd && squad->size > 2 && task->bytes >= SHARED_SHORTEST &&
           howmany(task->bytes, SHARED_LONGEST) * squad->size <= MOST_STEPS;
}

static int count_segments(const struct task *task, size_t bytes)
{
    return shares_segments(task) ? (int)MAX(1, howmany(bytes, SHARED_LONGEST)) : 1;
}

// The same share of each block.
struct flat_segment {
    int index, count;
};
#define WHOLE ((struct flat_segment){0, 1})

static struct slice segment_of(const struct task *task, struct slice block, struct flat_segment segment)
{
    struct blocks segments = cut_evenly(block, segment.count, task->unit);
    return block_at(&segments, segment.index);
}

// One writer and many readers. For only two, a second copy onto lines that the writer has costs less than
// taking back shared ones for each segment.
static void spread(struct plan *plan, const struct task *task, int root, struct slice whole)
{
    const struct squad *squad = &task->squad;
    struct blocks segments = cut_evenly(whole, squad->size > 3 ? count_segments(task, whole.bytes) : 1, 1);
    for (int segment = 0; segment < segments.count; segment++) {
        struct slice data = block_at(&segments, segment);
        if (squad->rank != root) plan_receive(plan, peer_at(squad, root), data);
        for (int i = 1; squad->rank == root && i < squad->size; i++)
            plan_send(plan, peer_ahead(squad, i), data);
    }
}

static void flat_bcast(struct plan *plan, const struct task *task)
{
    spread(plan, task, task->root, task->data.whole);
}

void flat_gather(struct plan *plan, const struct task *task)
{
    const struct squad *squad = &task->squad;
    if (squad->rank != task->root)
        plan_send(plan, peer_at(squad, task->root), block_at(&task->data, squad->rank));
    for (int i = 1; squad->rank == task->root && i < squad->size; i++)
        plan_receive(plan, peer_ahead(squad, i), block_at(&task->data, rank_ahead(squad, i)));
}

static void flat_scatter(struct plan *plan, const struct task *task)
{
    const struct squad *squad = &task->squad;
    if (squad->rank != task->root) {
        plan_receive(plan, peer_at(squad, task->root), task->result);
        return;
    }
    for (int i = 1; i < squad->size; i++)
        plan_send(plan, peer_ahead(squad, i), block_at(&task->data, rank_ahead(squad, i)));
    plan_copy(plan, task->result, block_at(&task->data, squad->rank));
}

static double rooted_cost(const struct task *task)
{
    return cost_fan(task, 1, task->squad.size - 1, (double)task->bytes);
}

static double bcast_cost(const struct task *task)
{
    if (!shares_segments(task)) return rooted_cost(task);
    size_t notices = howmany(task->bytes, SHARED_LONGEST) * (task->squad.size - 1);
    return WITHIN_NODE.latency +
           MAX((double)notices * WITHIN_NODE.overhead, (double)task->bytes * WITHIN_NODE.per_byte) +
           (task->squad.size - 2) * WITHIN_NODE.overhead;
}

// Each rank starts with a different peer, so that none is swamped.
static void send_blocks(struct plan *plan, const struct task *task, const struct blocks *blocks,
                        struct flat_segment segment)
{
    const struct squad *squad = &task->squad;
    plan_pace(plan, task->tuning.window);
    for (int i = 1; i < squad->size; i++)
        plan_send(plan, peer_ahead(squad, i),
                  segment_of(task, block_at(blocks, rank_ahead(squad, i)), segment));
    plan_pace(plan, 0);
}

static void receive_blocks(struct plan *plan, const struct task *task)
{
    const struct squad *squad = &task->squad;
    for (int i = 1; i < squad->size; i++)
        plan_receive(plan, peer_ahead(squad, -i), block_at(&task->data, rank_ahead(squad, -i)));
}

static void spread_blocks(struct plan *plan, const struct task *task, struct flat_segment segment)
{
    const struct squad *squad = &task->squad;
    for (int i = 0; i < squad->size; i++)
        spread(plan, task, rank_ahead(squad, -i),
               segment_of(task, block_at(&task->data, rank_ahead(squad, -i)), segment));
}

static void flat_allgather(struct plan *plan, const struct task *task)
{
    spread_blocks(plan, task, WHOLE);
}

// Every rank reduces its own slice, taking the others' in the order in which they send. Where the order of
// the ranks matters, those above this one make a sum of their own, which joins last.
static void reduce_blocks(struct plan *plan, const struct task *task, struct flat_segment segment)
{
    const struct squad *squad = &task->squad;
    struct slice sum = segment_of(task, block_at(&task->data, squad->rank), segment);
    struct slice result = segment_of(task, task->result, segment), upper = plan_scratch(plan, sum.bytes);
    int apart_from = task->ordered && squad->rank + 2 < squad->size ? squad->rank + 1 : squad->size;
    send_blocks(plan, task, &task->data, segment);
    for (int i = 1; i < apart_from; i++, sum = result)
        plan_receive_reduce(plan, peer_ahead(squad, -i), result, sum,
                            i <= squad->rank ? ARRIVAL_ON_LEFT : ARRIVAL_ON_RIGHT);
    if (apart_from == squad->size) {
        plan_copy(plan, result, sum);
        return;
    }
    plan_receive(plan, peer_ahead(squad, -apart_from), upper);
    for (int i = apart_from + 1; i < squad->size; i++)
        plan_receive_reduce(plan, peer_ahead(squad, -i), upper, upper, ARRIVAL_ON_LEFT);
    plan_reduce(plan, result, sum, upper);
}

// A segment sets out when the last has been reduced. Its sum then stays in the cache while all is added to it
// and it is spread, and the next goes through the same shared memory.
static void reduce_in_segments(struct plan *plan, const struct task *task, bool spreads)
{
    int count = count_segments(task, task->bytes);
    for (struct flat_segment segment = {0, count}; segment.index < count; segment.index++) {
        step_id first = plan_next_step(plan);
        reduce_blocks(plan, task, segment);
        step_id reduced = segment.index + 1 < count ? plan_join(plan, first) : NO_STEP;
        if (spreads) spread_blocks(plan, task, segment);
        if (reduced != NO_STEP) plan_hold_sends(plan, reduced);
    }
}

static void flat_reduce_scatter(struct plan *plan, const struct task *task)
{
    reduce_in_segments(plan, task, false);
}

// In round i, the ranks whose sum is i swap blocks, through a few blocks of scratch that they use in turn.
static void swap_blocks(struct plan *plan, const struct task *task)
{
    enum { SCRATCH_LIMIT = 1 << 20 };
    const struct squad *squad = &task->squad;
    size_t longest = 1;
    for (int rank = 0; rank < squad->size; rank++)
        if (rank != squad->rank) longest = MAX(longest, block_at(&task->data, rank).bytes);
    size_t slots = MAX(1, SCRATCH_LIMIT / longest), used = 0;
    struct slice scratch = plan_scratch(plan, slots * longest);
    for (int round = 0; round < squad->size; round++) {
        int partner = (round - squad->rank + squad->size) % squad->size;
        struct slice block = block_at(&task->data, partner);
        if (partner == squad->rank || !block.bytes) continue;
        struct slice slot = slice_part(scratch, used++ % slots * longest, block.bytes);
        plan_send(plan, peer_at(squad, partner), block);
        plan_receive(plan, peer_at(squad, partner), slot);
        plan_copy(plan, block, slot);
    }
}

static void pairwise_alltoall(struct plan *plan, const struct task *task)
{
    if (task->in_place) {
        swap_blocks(plan, task);
        return;
    }
    send_blocks(plan, task, &task->input, WHOLE);
    receive_blocks(plan, task);
    plan_copy(plan, block_at(&task->data, task->squad.rank), block_at(&task->input, task->squad.rank));
}

static double exchange_cost(const struct task *task)
{
    return cost_exchange(task, 1, task->squad.size - 1, (double)task->bytes);
}

// Within a node a block that is written once for all saves the other copies on the sender's side.
static double allgather_cost(const struct task *task)
{
    if (!shares_segments(task)) return exchange_cost(task);
    int segments = (int)howmany(task->bytes, SHARED_LONGEST), others = task->squad.size - 1;
    return cost_exchange(task, 1, others * segments, (double)task->bytes / segments) -
           cost_copy(0, (double)task->bytes * (others - 1));
}

static void flat_allreduce(struct plan *plan, const struct task *task)
{
    struct task slices = first_phase(task);
    reduce_in_segments(plan, &slices, true);
}

static double allreduce_cost(const struct task *task)
{
    return cost_phases(task, exchange_cost);
}

// Messages between two ranks meet in the order of their blocks. On a grid, what goes up a dimension arrives
// from below, which matters where both neighbours are the same rank.
static void flat_neighbors(struct plan *plan, const struct task *task)
{
    const struct neighbors *neighbors = task->neighbors;
    for (int i = 0; i < neighbors->destination_count; i++) {
        int edge = neighbors->cartesian ? i ^ 1 : i;
        if (neighbors->destinations[edge] == NO_NEIGHBOR) continue;
        plan_send(plan, neighbors->destinations[edge],
                  block_at(&task->input, task->input.count > 1 ? edge : 0));
    }
    for (int edge = 0; edge < neighbors->source_count; edge++)
        if (neighbors->sources[edge] != NO_NEIGHBOR)
            plan_receive(plan, neighbors->sources[edge], block_at(&task->data, edge));
}

static double neighbors_cost(const struct task *task)
{
    return cost_exchange(task, 1, 1, (double)task->bytes);
}

const struct algorithm flat_algorithms[] = {
    {"flat", PATTERN_BCAST, flat_bcast, .cost = bcast_cost, .whole_blocks = true},
    {"flat", PATTERN_ALLREDUCE, flat_allreduce, allreduce_cost, .brackets = as_flat},
    {"flat", PATTERN_GATHER, flat_gather, rooted_cost, .single_blocks = true, .whole_blocks = true},
    {"flat", PATTERN_SCATTER, flat_scatter, rooted_cost, .single_blocks = true, .whole_blocks = true},
    {"flat", PATTERN_ALLGATHER, flat_allgather, allgather_cost, .single_blocks = true, .whole_blocks = true},
    {"flat", PATTERN_REDUCE_SCATTER, flat_reduce_scatter, exchange_cost, .single_blocks = true},
    {"pairwise", PATTERN_ALLTOALL, pairwise_alltoall, exchange_cost, .window = 8, .single_blocks = true,
     .whole_blocks = true},
    {"flat", PATTERN_NEIGHBORS, flat_neighbors, neighbors_cost, .single_blocks = true, .whole_blocks = true},
    {0},
};
