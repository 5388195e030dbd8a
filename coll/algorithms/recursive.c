// Algorithms in which what a rank knows grows k-fold in each round.
#include "coll/algorithms/bracketing.h"
#include "coll/algorithms/core.h"
#include "coll/algorithms/phases.h"

// Dissemination (Hensgen, Finkel and Manber, 1988), with k - 1 signals a round.
static void dissemination(struct plan *plan, const struct task *task)
{
    const struct squad *squad = &task->squad;
    for (int64_t distance = 1; distance < squad->size; distance *= task->tuning.radix) {
        int partners = partners_at(task, distance);
        for (int i = 1; i <= partners; i++) plan_send(plan, peer_ahead(squad, (int)(i * distance)), TOKEN);
        for (int i = 1; i <= partners; i++)
            plan_receive(plan, peer_ahead(squad, (int)(-i * distance)), TOKEN);
    }
}

static double dissemination_cost(const struct task *task)
{
    double cost = 0;
    for (int64_t distance = 1; distance < task->squad.size; distance *= task->tuning.radix)
        cost += cost_exchange(task, (int)distance, partners_at(task, distance), 0);
    return cost;
}

static int core_peer(const struct task *task, struct core core, int member)
{
    return peer_at(&task->squad, core_rank(core, member));
}

// Pairs push the members out of line with the nodes.
static double cost_core_round(const struct task *task, struct core core, int distance, int messages,
                              double bytes)
{
    return core.pairs ? cost_exchange(task, distance, messages, bytes)
                      : cost_aligned(task, distance, messages, bytes, true);
}

// The second of a pair hands in its data and waits for the result.
static bool sit_out(struct plan *plan, const struct task *task, struct core core)
{
    if (task->squad.rank >= 2 * core.pairs || task->squad.rank % 2 == 0) return false;
    plan_send(plan, peer_ahead(&task->squad, -1), task->data.whole);
    plan_receive(plan, peer_ahead(&task->squad, -1), task->data.whole);
    return true;
}

// The `count` members `distance` apart from `first` all reduce their values, from left to right.
static void exchange(struct plan *plan, const struct task *task, struct core core, int first, int distance,
                     int count, int me, struct slice sum, struct slice mine)
{
    for (int i = 1; i < count; i++)
        plan_send(plan, core_peer(task, core, first + (me + i) % count * distance), mine);
    for (int i = 0; i < count; i++) {
        int peer = core_peer(task, core, first + i * distance);
        if (i == me && i > 1)
            plan_reduce(plan, sum, sum, mine);
        else if (i != me && i < 2 && me < 2)
            plan_receive_reduce(plan, peer, sum, mine, i < me ? ARRIVAL_ON_LEFT : ARRIVAL_ON_RIGHT);
        else if (i != me && i == 0)
            plan_receive(plan, peer, sum);
        else if (i != me)
            plan_receive_reduce(plan, peer, sum, sum, ARRIVAL_ON_RIGHT);
    }
}

// Recursive multiplying (Ruefenacht, Bull and Booth, 2017). All ranks bracket alike, and so get the same
// bits.
static void recursive_allreduce(struct plan *plan, const struct task *task)
{
    struct core core = core_of(task, task->tuning.radix);
    struct slice data = task->data.whole, mine = plan_locate(plan, data);
    int rank = task->squad.rank, member = rank - MIN(rank / 2, core.pairs);
    bool paired = rank < 2 * core.pairs;
    if (sit_out(plan, task, core)) return;
    // Sums alternate between two places, and end in the data if they can.
    struct slice places[2] = {data, plan_scratch(plan, data.bytes)};
    int next = (core.rounds + paired + 1) % 2;
    if (paired) {
        plan_receive_reduce(plan, peer_ahead(&task->squad, 1), mine = places[next], data, ARRIVAL_ON_RIGHT);
        next = !next;
    } else if (same_place(mine, data)) {
        next = 1;
    }
    for (int distance = 1, count; distance < core.size; distance *= count, next = !next) {
        count = MIN(task->tuning.radix, core.size / distance);
        int me = member / distance % count;
        exchange(plan, task, core, member - me * distance, distance, count, me, places[next], mine);
        mine = places[next];
    }
    if (paired) plan_send(plan, peer_ahead(&task->squad, 1), mine);
    plan_copy(plan, data, mine);
}

static double recursive_cost(const struct task *task)
{
    struct core core = core_of(task, task->tuning.radix);
    double bytes = (double)task->bytes, cost = core.pairs ? 2 * cost_fan(task, 1, 1, bytes) : 0;
    for (int distance = 1, count; distance < core.size; distance *= count) {
        count = MIN(task->tuning.radix, core.size / distance);
        cost += cost_core_round(task, core, distance, count - 1, bytes);
    }
    return cost;
}

// Keeps one half and reduces it with the partner's, goes on with that half, and then swaps the results.
static void halve(struct plan *plan, const struct task *task, struct core core, int member, int distance,
                  struct slice data)
{
    if (distance >= core.size) return;
    struct blocks halves = cut_evenly(data, 2, task->unit);
    bool upper = member & distance;
    struct slice kept = block_at(&halves, upper), given = block_at(&halves, !upper);
    int partner = core_peer(task, core, member ^ distance);
    plan_send(plan, partner, given);
    plan_receive_reduce(plan, partner, kept, kept, upper ? ARRIVAL_ON_LEFT : ARRIVAL_ON_RIGHT);
    halve(plan, task, core, member, 2 * distance, kept);
    plan_send(plan, partner, kept);
    plan_receive(plan, partner, given);
}

// Rabenseifner (2004). The nearest partner comes first, which keeps the order and the long messages local.
static void rabenseifner_allreduce(struct plan *plan, const struct task *task)
{
    struct core core = core_of(task, 2);
    struct slice data = task->data.whole;
    int rank = task->squad.rank;
    bool paired = rank < 2 * core.pairs;
    if (sit_out(plan, task, core)) return;
    if (paired) plan_receive_reduce(plan, peer_ahead(&task->squad, 1), data, data, ARRIVAL_ON_RIGHT);
    halve(plan, task, core, rank - MIN(rank / 2, core.pairs), 1, data);
    if (paired) plan_send(plan, peer_ahead(&task->squad, 1), data);
}

// One way of the two.
static double halving_cost(const struct task *phase)
{
    struct core core = core_of(phase, 2);
    double bytes = (double)phase->bytes * phase->squad.size,
           cost = core.pairs ? cost_fan(phase, 1, 1, bytes) : 0;
    for (int distance = 1; distance < core.size; distance *= 2)
        cost += cost_core_round(phase, core, distance, 1, bytes / 2 / distance);
    return cost;
}

static double rabenseifner_cost(const struct task *task)
{
    return cost_phases(task, halving_cost);
}

// Rabenseifner's reduce (2004), from whichever reduce-scatter and gather are best.
static void sliced_reduce(struct plan *plan, const struct task *task)
{
    plan_phases(plan, task, plan_cheapest, plan_cheapest);
}

// Within a node the root also copies out the slices that it sends, whereas in a tree it only receives.
static double sliced_cost(const struct task *task)
{
    double sent = task->squad.crowd ? 0 : (double)task->bytes * (1 - 1.0 / task->squad.size);
    return cost_phases(task, cheapest_cost) + cost_copy(0, sent);
}

// Hillis and Steele's scan (1986), over ranks `first` to the last. Returns where the result is.
static struct slice doubling(struct plan *plan, const struct squad *squad, int first, struct slice data)
{
    struct slice places[2] = {data, plan_scratch(plan, data.bytes)}, mine = plan_locate(plan, data);
    int next = same_place(mine, data) || ceiling_log2(squad->rank - first + 1) % 2 == 0;
    for (int64_t distance = 1; distance < squad->size - first; distance *= 2) {
        if (squad->rank + distance < squad->size) plan_send(plan, peer_ahead(squad, (int)distance), mine);
        if (squad->rank - distance < first) continue;
        plan_receive_reduce(plan, peer_ahead(squad, (int)-distance), places[next], mine, ARRIVAL_ON_LEFT);
        mine = places[next], next = !next;
    }
    return mine;
}

static void recursive_scan(struct plan *plan, const struct task *task)
{
    plan_copy(plan, task->data.whole, doubling(plan, &task->squad, 0, task->data.whole));
}

// Everyone passes its input one rank on, and the rest is a scan.
static void recursive_exscan(struct plan *plan, const struct task *task)
{
    const struct squad *squad = &task->squad;
    if (squad->rank + 1 < squad->size) plan_send(plan, peer_ahead(squad, 1), task->data.whole);
    if (!squad->rank) return;
    plan_receive(plan, peer_ahead(squad, -1), task->result);
    plan_copy(plan, task->result, doubling(plan, squad, 1, task->result));
}

static double scan_cost(const struct task *task)
{
    bool shifted = task->pattern == PATTERN_EXSCAN;
    double cost = shifted ? cost_exchange(task, 1, 1, (double)task->bytes) : 0;
    // On its way up the ranks, a sum enters each node once at most.
    const struct nodes *nodes = task->squad.nodes;
    int rounds = ceiling_log2(task->squad.size - shifted),
        local = nodes && nodes->in_order ? rounds - (nodes->count - 1) : 0;
    for (int round = 0; round < rounds; round++)
        cost += round < local && 2 << round <= nodes->most
                    ? cost_burst(task, 0, 1, (double)task->bytes)
                    : cost_exchange(task, 1 << round, 1, (double)task->bytes);
    return cost;
}

const struct algorithm recursive_algorithms[] = {
    {"dissemination", PATTERN_BARRIER, dissemination, dissemination_cost, .parameters = TAKES_RADIX},
    {"recursive", PATTERN_ALLREDUCE, recursive_allreduce, recursive_cost, .parameters = TAKES_RADIX,
     .brackets = as_recursive, .whole_blocks = true},
    {"rabenseifner", PATTERN_ALLREDUCE, rabenseifner_allreduce, rabenseifner_cost, .brackets = as_recursive},
    {"rabenseifner", PATTERN_REDUCE, sliced_reduce, .cost = sliced_cost},
    {"recursive", PATTERN_SCAN, recursive_scan, .cost = scan_cost, .whole_blocks = true},
    {"recursive", PATTERN_EXSCAN, recursive_exscan, .cost = scan_cost},
    {0},
};
