#include "coll/algorithms/bracketing.h"
#include "base/memory.h"
#include "coll/algorithms/core.h"

// Sums `count` members of the core from `first`. Returns where the next addition goes.
static struct addition *sum_members(struct addition *next, struct core core, int radix, int first, int count)
{
    int rank = core_rank(core, first), each = 1;
    if (count == 1) {
        if (first < core.pairs) *next++ = (struct addition){rank, rank + 1, false};
        return next;
    }
    while (count / each > radix) each *= radix;
    for (int member = first; member < first + count; member += each) {
        next = sum_members(next, core, radix, member, each);
        if (member > first) *next++ = (struct addition){rank, core_rank(core, member), false};
    }
    return next;
}

void as_recursive(struct addition *additions, const struct task *task, int owner)
{
    (void)owner;
    int radix = MAX(task->tuning.radix, 2);
    struct core core = core_of(task, radix);
    sum_members(additions, core, radix, 0, core.size);
}

static int rank_below(const struct task *task, int rank, int distance)
{
    return (rank - distance + task->squad.size) % task->squad.size;
}

void as_flat(struct addition *additions, const struct task *task, int owner)
{
    for (int i = 1; i < task->squad.size; i++)
        *additions++ = (struct addition){owner, rank_below(task, owner, i), i <= owner};
}

void as_circulant(struct addition *additions, const struct task *task, int owner)
{
    for (int left = task->squad.size, skip; left > 1; left = skip) {
        skip = howmany(left, 2);
        for (int i = 0; i < left - skip; i++)
            *additions++ =
                (struct addition){rank_below(task, owner, i), rank_below(task, owner, i + skip), true};
    }
}

struct brackets *brackets_of(bracketing *bracket, const struct task *task, bool cut)
{
    int count = bracket == as_recursive && !cut ? 1 : task->squad.size;
    struct blocks slices = cut_evenly(task->data.whole, count, task->unit);
    struct brackets *brackets = allocate(brackets_bytes(count));
    brackets->slice_count = count;
    for (int owner = 0; owner < count; owner++) {
        struct bracketed_slice *slice = &brackets->slices[owner];
        slice->start = block_start(&slices, owner), slice->bytes = block_at(&slices, owner).bytes;
        bracket(slice->additions, task, owner);
    }
    return brackets;
}
