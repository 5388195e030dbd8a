// K-nomial trees. Ranks merge in aligned runs of 1, k, k * k ..., each led by its first rank or by the root.
// So every subtree is a run of ranks, whatever the root: reductions keep their order and blocks stay joined.
#include "base/memory.h"
#include "coll/algorithms/cost.h"

// The link between the leader of ranks `first` to `end` - 1 and its parent.
struct branch {
    int peer, first, end;
};

struct tree {
    struct branch up; // to no peer at the root
    int child_count;
    struct branch *children; // the smallest and nearest first
};

static struct branch run_at(const struct task *task, int64_t first, int64_t length)
{
    int end = (int)MIN(first + length, task->squad.size);
    int leader = first <= task->root && task->root < end ? task->root : (int)first;
    return (struct branch){peer_at(&task->squad, leader), (int)first, end};
}

static struct tree tree_of(const struct task *task)
{
    int rank = task->squad.rank, size = task->squad.size, me = peer_at(&task->squad, rank);
    int radix = MIN(task->tuning.radix, size);
    struct tree tree = {.up = {NO_PEER, 0, size},
                        .children = reallocate(NULL, radix * ceiling_log2(size) + 1, sizeof(struct branch))};
    for (int64_t span = 1; span < size; span *= radix) {
        struct branch mine = run_at(task, rank - rank % span, span);
        struct branch merged = run_at(task, rank - rank % (span * radix), span * radix);
        if (merged.peer != me) {
            tree.up = (struct branch){merged.peer, mine.first, mine.end};
            break;
        }
        for (int64_t first = mine.first - span; first >= merged.first; first -= span)
            tree.children[tree.child_count++] = run_at(task, first, span);
        for (int64_t first = mine.end; first < merged.end; first += span)
            tree.children[tree.child_count++] = run_at(task, first, span);
    }
    return tree;
}

static void tree_bcast(struct plan *plan, const struct task *task)
{
    struct tree tree = tree_of(task);
    struct blocks segments = segments_of(task, task->data.whole);
    for (int i = 0; i < segments.count; i++) {
        struct slice segment = block_at(&segments, i);
        if (tree.up.peer != NO_PEER) plan_receive(plan, tree.up.peer, segment);
        for (int child = tree.child_count; child--;) plan_send(plan, tree.children[child].peer, segment);
    }
    free(tree.children);
}

static void tree_reduce(struct plan *plan, const struct task *task)
{
    struct tree tree = tree_of(task);
    struct blocks segments = segments_of(task, task->data.whole);
    for (int i = 0; i < segments.count; i++) {
        struct slice segment = block_at(&segments, i);
        for (const struct branch *child = tree.children; child < tree.children + tree.child_count; child++)
            plan_receive_reduce(plan, child->peer, segment, segment,
                                child->first < task->squad.rank ? ARRIVAL_ON_LEFT : ARRIVAL_ON_RIGHT);
        if (tree.up.peer != NO_PEER) plan_send(plan, tree.up.peer, segment);
    }
    free(tree.children);
}

static void tree_allreduce(struct plan *plan, const struct task *task)
{
    tree_reduce(plan, task);
    tree_bcast(plan, task);
}

static struct slice load_of(const struct task *task, struct branch branch)
{
    return block_range(&task->data, branch.first, branch.end);
}

static void tree_gather(struct plan *plan, const struct task *task)
{
    struct tree tree = tree_of(task);
    for (int child = 0; child < tree.child_count; child++)
        plan_receive(plan, tree.children[child].peer, load_of(task, tree.children[child]));
    if (tree.up.peer != NO_PEER) plan_send(plan, tree.up.peer, load_of(task, tree.up));
    free(tree.children);
}

static void tree_scatter(struct plan *plan, const struct task *task)
{
    struct tree tree = tree_of(task);
    bool leaf = tree.up.peer != NO_PEER && !tree.child_count;
    if (tree.up.peer != NO_PEER)
        plan_receive(plan, tree.up.peer, leaf ? task->result : load_of(task, tree.up));
    for (int child = tree.child_count; child--;)
        plan_send(plan, tree.children[child].peer, load_of(task, tree.children[child]));
    if (!leaf) plan_copy(plan, task->result, block_at(&task->data, task->squad.rank));
    free(tree.children);
}

// The first segment passes through every level; the root's work on each later one holds up the rest.
static double pass_cost(const struct task *task)
{
    int segments = segment_count(task, task->bytes);
    double bytes = (double)task->bytes / segments, first = 0, all = 0;
    for (int64_t span = 1; span < task->squad.size; span *= task->tuning.radix) {
        first += cost_fan(task, (int)span, partners_at(task, span), bytes);
        all += cost_fan(task, (int)span, partners_at(task, span), (double)task->bytes);
    }
    return segments == 1 ? first : first + all;
}

static double two_pass_cost(const struct task *task)
{
    return 2 * pass_cost(task);
}

static double blocks_cost(const struct task *task)
{
    double cost = 0;
    for (int64_t span = 1; span < task->squad.size; span *= task->tuning.radix) {
        int children = partners_at(task, span);
        double blocks = (double)(MIN(span * task->tuning.radix, task->squad.size) - span) / children;
        cost += cost_fan(task, (int)span, children, blocks * (double)task->bytes);
    }
    return cost;
}

const struct algorithm tree_algorithms[] = {
    {"knomial", PATTERN_BARRIER, tree_allreduce, two_pass_cost, .parameters = TAKES_RADIX},
    {"knomial", PATTERN_BCAST, tree_bcast, pass_cost, .parameters = TAKES_RADIX | TAKES_SEGMENT,
     .whole_blocks = true},
    {"knomial", PATTERN_REDUCE, tree_reduce, pass_cost, .parameters = TAKES_RADIX | TAKES_SEGMENT,
     .whole_blocks = true},
    {"knomial", PATTERN_ALLREDUCE, tree_allreduce, two_pass_cost, .parameters = TAKES_RADIX,
     .whole_blocks = true},
    {"knomial", PATTERN_GATHER, tree_gather, blocks_cost, .parameters = TAKES_RADIX, .needs = NEEDS_REGULAR},
    {"knomial", PATTERN_SCATTER, tree_scatter, blocks_cost, .parameters = TAKES_RADIX,
     .needs = NEEDS_REGULAR},
    {0},
};
