// What collective.c and intercomm.c share while they turn a call into tasks.
#pragma once
#include "coll/algorithms/collective.h"

struct staging {
    const struct chooser *chooser;
    const struct team *team;
    const struct call *call;
    const char *algorithm; // the last one chosen
    struct plan plan;
};

void stage_between_groups(struct staging *staging);

// A modelled reduction has neither a kernel nor a function.
static inline bool is_by_user(const struct reduction *reduction)
{
    return reduction->user.call || !reduction->commutative;
}

// A task for the whole local group, still without data. On an intercommunicator its root is rank 0.
static inline struct task task_of(const struct team *team, const struct call *call, enum pattern pattern)
{
    const struct reduction *reduction = call->reduction;
    bool spread = team->nodes.count > 1;
    return (struct task){.pattern = pattern,
                         .squad = {.rank = team->rank,
                                   .size = team->size,
                                   .crowd = spread ? team->nodes.most : 0,
                                   .nodes = spread ? &team->nodes : NULL},
                         .root = team->remote_size ? 0 : call->root,
                         .unit = reduction ? MAX(reduction->unit, 1) : 1,
                         .by_user = reduction && is_by_user(reduction),
                         .ordered = reduction && !reduction->commutative,
                         .irregular = collective_is_irregular(call->collective)};
}

static inline struct task local_task(const struct staging *staging, enum pattern pattern)
{
    return task_of(staging->team, staging->call, pattern);
}

static inline struct choice choose_for(struct staging *staging, const struct task *task)
{
    struct choice choice = staging->chooser->choose(staging->chooser, task);
    staging->algorithm = choice.algorithm->name;
    return choice;
}

static inline void perform(struct staging *staging, const struct task *task)
{
    struct choice choice = choose_for(staging, task);
    plan_choice(&staging->plan, task, &choice);
}

static inline void perform_on_whole(struct staging *staging, struct task task, struct slice data)
{
    task.data = cut_evenly(data, 1, task.unit);
    task.bytes = data.bytes;
    perform(staging, &task);
}

static inline void perform_on_blocks(struct staging *staging, struct task task)
{
    task.bytes = task.irregular ? 0 : howmany(task.data.whole.bytes, task.squad.size);
    perform(staging, &task);
}

static inline struct slice whole_of(const struct stream *stream)
{
    return stream_blocks(stream, 1).whole;
}

static inline struct blocks blocks_in_scratch(struct staging *staging, size_t bytes_each)
{
    return cut_evenly(plan_scratch(&staging->plan, bytes_each * staging->team->size), staging->team->size, 1);
}

// Whether the elements of a reduction can be combined where they lie.
static inline bool is_dense(const struct staging *staging)
{
    return staging->call->send.layout->dense;
}

// This rank's input to a reduction, packed, where an algorithm may spoil it.
static inline struct blocks operands_in_scratch(struct staging *staging, int count)
{
    struct plan *plan = &staging->plan;
    struct blocks operands = stream_blocks(staging->call->in_place ? &plan->receive : &plan->send, count);
    struct slice input = operands.whole;
    operands.whole = plan_scratch(plan, input.bytes);
    (is_dense(staging) ? plan_defer_copy : plan_copy)(plan, operands.whole, input);
    return operands;
}
