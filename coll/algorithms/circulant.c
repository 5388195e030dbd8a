// Algorithms on circulant graphs: in round k every rank deals with the ranks skip[k] ahead and behind. They
// take ceil(lg p) rounds at any p. The skips come from halving p (Träff, arXiv 2407.18004 and 2410.14234).
#include "coll/algorithms/bracketing.h"
#include "coll/algorithms/phases.h"

enum { MOST_ROUNDS = 31 };

struct skips {
    int rounds;
    int at[MOST_ROUNDS + 1]; // from 1 up to the squad's size
};

// With a radix, Bruck's skips instead: its powers.
static struct skips skips_of(const struct task *task)
{
    int size = task->squad.size, radix = task->tuning.radix;
    struct skips skips = {.rounds = radix ? 0 : ceiling_log2(size)};
    for (int64_t power = 1; radix && power < size; power *= radix) skips.at[skips.rounds++] = (int)power;
    skips.at[skips.rounds] = size;
    for (int k = skips.rounds; !radix && k--;) skips.at[k] = (int)howmany(skips.at[k + 1], 2);
    return skips;
}

// `count` blocks around the circle are two runs, of which the second is often empty.
static struct slice arc(const struct task *task, int distance, int count, int run)
{
    int first = rank_ahead(&task->squad, distance), size = task->squad.size;
    return run ? block_range(&task->data, 0, MAX(0, first + count - size))
               : block_range(&task->data, first, MIN(first + count, size));
}

// Blocks stay in their final places, so Bruck's closing rotation is not needed.
static void circulant_allgather(struct plan *plan, const struct task *task)
{
    struct skips skips = skips_of(task);
    for (int k = 0; k < skips.rounds; k++) {
        int skip = skips.at[k], end = skips.at[k + 1];
        for (int far = skip; far < end; far += skip)
            for (int run = 0; run < 2; run++)
                plan_send(plan, peer_ahead(&task->squad, -far), arc(task, 0, MIN(skip, end - far), run));
        for (int far = skip; far < end; far += skip)
            for (int run = 0; run < 2; run++)
                plan_receive(plan, peer_ahead(&task->squad, far), arc(task, far, MIN(skip, end - far), run));
    }
}

// The allgather, backwards.
static void circulant_reduce_scatter(struct plan *plan, const struct task *task)
{
    struct skips skips = skips_of(task);
    for (int k = skips.rounds; k--;) {
        int skip = skips.at[k], count = skips.at[k + 1] - skip;
        for (int run = 0; run < 2; run++)
            plan_send(plan, peer_ahead(&task->squad, skip), arc(task, skip, count, run));
        for (int run = 0; run < 2; run++) {
            struct slice sum = arc(task, 0, count, run);
            plan_receive_reduce(plan, peer_ahead(&task->squad, -skip), k || run ? sum : task->result, sum,
                                ARRIVAL_ON_LEFT);
        }
    }
    if (!skips.rounds) plan_copy(plan, task->result, task->data.whole);
}

static double blocks_cost(const struct task *task)
{
    struct skips skips = skips_of(task);
    double cost = 0;
    for (int k = 0; k < skips.rounds; k++) {
        int partners = (skips.at[k + 1] - 1) / skips.at[k];
        double blocks = (double)(skips.at[k + 1] - skips.at[k]) / partners;
        cost += cost_exchange(task, skips.at[k], partners, blocks * (double)task->bytes);
        if (blocks > 1) cost += WITHIN_NODE.overhead; // an arc in two runs
    }
    return cost;
}

static void circulant_allreduce(struct plan *plan, const struct task *task)
{
    plan_phases(plan, task, circulant_reduce_scatter, circulant_allgather);
}

static double allreduce_cost(const struct task *task)
{
    return cost_phases(task, blocks_cost);
}

// A pipelined broadcast runs in phases of q rounds, in which the root hands out q segments. Each other rank
// gets one of them, its "base", within the phase, and the others in the next. The root's base is called q.

// The bases of ranks `low` to `high`, which lie between the root and skip[k], as a set of bits. Those above
// skip[k - 1] repeat those above the root.
static uint32_t bases_between(const struct skips *skips, int k, int low, int high)
{
    if (low > high) return 0;
    if (low == 1 && high == skips->at[k] - 1) return (1U << k) - 1;
    int middle = skips->at[k - 1];
    return bases_between(skips, k - 1, low, MIN(high, middle - 1)) |
           (uint32_t)(low <= middle && middle <= high) << (k - 1) |
           bases_between(skips, k - 1, MAX(low - middle, 1), high - middle);
}

// The same for ranks around the circle, from -p on.
static uint32_t bases_around(const struct skips *skips, int low, int high)
{
    int q = skips->rounds, size = skips->at[q];
    return bases_between(skips, q, MAX(low, 1 - size) + size, MIN(high, -1) + size) |
           (uint32_t)((low <= 0 && 0 <= high) || low == -size) << q |
           bases_between(skips, q, MAX(low, 1), high);
}

static int highest_bit(uint32_t bits)
{
    return 31 - __builtin_clz(bits);
}

// The segment that `rank` gets in round k, counted from the phase's first. By then the sender has the bases
// of the skip[k] ranks up to itself; it passes on the latest that the receiver lacks.
static int incoming(const struct skips *skips, int rank, int k)
{
    uint32_t had = bases_around(skips, rank, rank);
    int base = highest_bit(had), latest = 0;
    for (int round = 0; round <= k; round++, had |= 1U << latest) {
        int farthest = rank - skips->at[round + 1];
        uint32_t offered = bases_around(skips, farthest + 1, rank - skips->at[round]) & ~had;
        latest = highest_bit(offered ? offered : bases_around(skips, farthest, farthest));
    }
    return latest == skips->rounds ? base : latest - skips->rounds;
}

struct pipeline {
    struct blocks segments;
    int q, first, end; // idle rounds come first, so that the last phase starts with the last segment
    struct link_in_round {
        int peer, segment; // no peer where the root would receive
    } in[MOST_ROUNDS], out[MOST_ROUNDS];
};

static struct pipeline pipeline_of(const struct task *task)
{
    struct skips skips = skips_of(task);
    struct pipeline pipeline = {.segments = segments_of(task, task->data.whole), .q = skips.rounds};
    int size = task->squad.size, me = rank_ahead(&task->squad, -task->root), q = skips.rounds;
    if (!q) return pipeline;
    pipeline.first = (q - (pipeline.segments.count - 1) % q) % q;
    pipeline.end = pipeline.first + pipeline.segments.count - 1 + q;
    for (int k = 0; k < q; k++) {
        int target = (me + skips.at[k]) % size;
        pipeline.in[k].peer = me ? peer_ahead(&task->squad, -skips.at[k]) : NO_PEER;
        pipeline.in[k].segment = incoming(&skips, me, k);
        pipeline.out[k].peer = target ? peer_ahead(&task->squad, skips.at[k]) : NO_PEER;
        pipeline.out[k].segment = incoming(&skips, target, k);
    }
    return pipeline;
}

static struct slice segment_on(const struct pipeline *pipeline, struct link_in_round link, int round)
{
    int index = round - round % pipeline->q + link.segment - pipeline->first;
    if (link.peer == NO_PEER || index < 0) return (struct slice){0};
    return block_at(&pipeline->segments, MIN(index, pipeline->segments.count - 1));
}

// n segments reach everyone in n - 1 + ceil(lg p) rounds, which is the least possible.
static void circulant_bcast(struct plan *plan, const struct task *task)
{
    struct pipeline pipeline = pipeline_of(task);
    plan_pace(plan, task->tuning.window);
    for (int round = pipeline.first; round < pipeline.end; round++) {
        struct link_in_round in = pipeline.in[round % pipeline.q], out = pipeline.out[round % pipeline.q];
        plan_send(plan, out.peer, segment_on(&pipeline, out, round));
        plan_receive(plan, in.peer, segment_on(&pipeline, in, round));
    }
    plan_pace(plan, 0);
}

// The broadcast, backwards.
static void circulant_reduce(struct plan *plan, const struct task *task)
{
    struct pipeline pipeline = pipeline_of(task);
    plan_pace(plan, task->tuning.window);
    for (int round = pipeline.end; round-- > pipeline.first;) {
        struct link_in_round in = pipeline.in[round % pipeline.q], out = pipeline.out[round % pipeline.q];
        struct slice sum = segment_on(&pipeline, out, round);
        plan_send(plan, in.peer, segment_on(&pipeline, in, round));
        plan_receive_reduce(plan, out.peer, sum, sum, ARRIVAL_ON_RIGHT);
    }
    plan_pace(plan, 0);
}

static double pipeline_cost(const struct task *task)
{
    struct skips skips = skips_of(task);
    int segments = segment_count(task, task->bytes);
    double phase = 0;
    for (int k = 0; k < skips.rounds; k++)
        phase += cost_exchange(task, skips.at[k], 1, (double)task->bytes / segments);
    return skips.rounds ? phase * (segments - 1 + skips.rounds) / skips.rounds : 0;
}

const struct algorithm circulant_algorithms[] = {
    {"circulant", PATTERN_BCAST, circulant_bcast, pipeline_cost, .parameters = TAKES_SEGMENT, .window = 2},
    {"circulant", PATTERN_REDUCE, circulant_reduce, pipeline_cost, .parameters = TAKES_SEGMENT, .window = 2,
     .needs = NEEDS_COMMUTATIVE},
    {"circulant", PATTERN_ALLREDUCE, circulant_allreduce, allreduce_cost, .needs = NEEDS_COMMUTATIVE,
     .brackets = as_circulant},
    {"circulant", PATTERN_REDUCE_SCATTER, circulant_reduce_scatter, blocks_cost, .needs = NEEDS_COMMUTATIVE},
    {"circulant", PATTERN_ALLGATHER, circulant_allgather, .cost = blocks_cost},
    {"bruck", PATTERN_ALLGATHER, circulant_allgather, blocks_cost, .parameters = TAKES_RADIX},
    {0},
};
