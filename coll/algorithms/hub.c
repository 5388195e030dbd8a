// Algorithms in which every rank sends once to rank 0 and hears from it once. Where ranks take turns on a few
// cores, that needs one turn of each, and the fewest messages.
#include "base/memory.h"
#include "coll/algorithms/bracketing.h"
#include "coll/algorithms/cost.h"
#include "coll/algorithms/flat.h"

static void answer_everyone(struct plan *plan, const struct squad *squad, struct slice result)
{
    if (squad->rank) plan_receive(plan, peer_at(squad, 0), result);
    for (int rank = 1; !squad->rank && rank < squad->size; rank++)
        plan_send(plan, peer_at(squad, rank), result);
}

static void hub_allgather(struct plan *plan, const struct task *task)
{
    struct task gather = *task;
    gather.root = 0;
    flat_gather(plan, &gather);
    answer_everyone(plan, &task->squad, task->data.whole);
}

static double allgather_cost(const struct task *task)
{
    int others = task->squad.size - 1;
    return cost_fan(task, 1, others, (double)task->bytes) +
           cost_fan(task, 1, others, (double)task->bytes * task->squad.size);
}

static struct slice operand_of(struct plan *plan, const struct task *task, int rank)
{
    if (rank == task->squad.rank) return task->data.whole;
    struct slice operand = plan_scratch(plan, task->data.whole.bytes);
    plan_receive(plan, peer_at(&task->squad, rank), operand);
    return operand;
}

static void plan_addition(struct plan *plan, struct addition addition, struct slice target, struct slice sum,
                          struct slice term)
{
    plan_reduce(plan, target, addition.term_on_left ? term : sum, addition.term_on_left ? sum : term);
}

// A long message waits in shared memory for its step. A short one would be copied aside, which costs more.
static void sum_whole(struct plan *plan, const struct task *task)
{
    int size = task->squad.size;
    struct addition *additions = reallocate(NULL, size, sizeof *additions);
    struct slice *terms = allocate_zeroed(size, sizeof *terms); // empty until they have come
    as_recursive(additions, task, 0);
    for (const struct addition *addition = additions; addition < additions + size - 1; addition++) {
        struct slice *sum = &terms[addition->sum], *term = &terms[addition->term];
        if (!sum->bytes) *sum = operand_of(plan, task, addition->sum);
        if (!term->bytes && sum->bytes >= SHARED_SHORTEST)
            plan_receive_reduce(plan, peer_at(&task->squad, addition->term), *sum, *sum, ARRIVAL_ON_RIGHT);
        else
            plan_addition(plan, *addition, *sum, *sum,
                          term->bytes ? *term : operand_of(plan, task, addition->term));
    }
    free(additions), free(terms);
}

static void sum_slices(struct plan *plan, const struct task *task, bracketing *bracket)
{
    int size = task->squad.size;
    struct blocks operands[FEW_RANKS];
    struct addition additions[FEW_RANKS];
    for (int rank = 0; rank < size; rank++)
        operands[rank] = cut_evenly(operand_of(plan, task, rank), size, task->unit);
    for (int owner = 0; owner < size; owner++) {
        bracket(additions, task, owner);
        for (int i = 0; i < size - 1; i++) {
            struct slice sum = block_at(&operands[additions[i].sum], owner);
            plan_addition(plan, additions[i], i + 2 < size ? sum : block_at(&operands[0], owner), sum,
                          block_at(&operands[additions[i].term], owner));
        }
    }
}

static void allreduce_as(struct plan *plan, const struct task *task, bracketing *bracket)
{
    if (task->squad.rank)
        plan_send(plan, peer_at(&task->squad, 0), task->data.whole);
    else if (bracket == as_recursive)
        sum_whole(plan, task);
    else
        sum_slices(plan, task, bracket);
    answer_everyone(plan, &task->squad, task->data.whole);
}

static void hub_allreduce(struct plan *plan, const struct task *task)
{
    allreduce_as(plan, task, as_recursive);
}

static void sliced_allreduce(struct plan *plan, const struct task *task)
{
    allreduce_as(plan, task, as_flat);
}

static void circulant_hub(struct plan *plan, const struct task *task)
{
    allreduce_as(plan, task, as_circulant);
}

static double allreduce_cost(const struct task *task)
{
    return 2 * cost_fan(task, 1, task->squad.size - 1, (double)task->bytes);
}

static double sliced_cost(const struct task *task)
{
    return allreduce_cost(task) + cost_copy((double)task->squad.size * (task->squad.size - 1), 0);
}

// Each rank's input is a row, and its answer a column.
static void transpose(struct plan *plan, const struct task *task)
{
    int size = task->squad.size;
    size_t bytes = task->data.whole.bytes * size;
    struct task gather = *task;
    gather.root = 0;
    gather.data = cut_evenly(plan_scratch(plan, bytes), size, 1);
    struct blocks columns = cut_evenly(plan_scratch(plan, bytes), size, 1);
    flat_gather(plan, &gather);
    // Rank 0's own column comes last, since it may take the place of its row.
    for (int to = size - 1; to >= 0; to--) {
        struct blocks column = to ? cut_evenly(block_at(&columns, to), size, 1) : task->data;
        for (int from = 0; from < size; from++) {
            struct blocks row = from ? cut_evenly(block_at(&gather.data, from), size, 1) : task->input;
            plan_copy(plan, block_at(&column, from), block_at(&row, to));
        }
        if (to) plan_send(plan, peer_at(&task->squad, to), column.whole);
    }
}

static void hub_alltoall(struct plan *plan, const struct task *task)
{
    if (!task->squad.rank) {
        transpose(plan, task);
        return;
    }
    plan_send(plan, peer_at(&task->squad, 0), task->input.whole);
    plan_receive(plan, peer_at(&task->squad, 0), task->data.whole);
}

static double alltoall_cost(const struct task *task)
{
    double size = task->squad.size, row = size * (double)task->bytes;
    return 2 * cost_fan(task, 1, task->squad.size - 1, row) + cost_copy(size * size, size * row);
}

const struct algorithm hub_algorithms[] = {
    {"hub", PATTERN_ALLGATHER, hub_allgather, .cost = allgather_cost},
    {"hub", PATTERN_ALLREDUCE, hub_allreduce, allreduce_cost, TAKES_RADIX, .brackets = as_recursive},
    {"sliced_hub", PATTERN_ALLREDUCE, sliced_allreduce, sliced_cost,
     .needs = NEEDS_COMMUTATIVE | NEEDS_FEW_RANKS, .brackets = as_flat},
    {"circulant_hub", PATTERN_ALLREDUCE, circulant_hub, sliced_cost,
     .needs = NEEDS_COMMUTATIVE | NEEDS_FEW_RANKS, .brackets = as_circulant},
    {"hub", PATTERN_ALLTOALL, hub_alltoall, alltoall_cost, .needs = NEEDS_REGULAR | NEEDS_FEW_RANKS},
    {0},
};
