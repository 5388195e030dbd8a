// Groups made of other groups.
#include "base/memory.h"
#include "core/groups.h"
#include "mpi/group.h"
#include "mpi/scratch.h"
#include <string.h>

// All of `first`, unless it is NULL; then those of `from` that are in `filter`, or those that are not.
static int combine(const struct group *first, const struct group *from, struct group *filter, bool in_filter,
                   struct group **newgroup)
{
    int size = first ? first->size : 0;
    SCRATCH(space);
    int *processes = scratch_take(&space, (int64_t)size + from->size);
    for (int rank = 0; rank < size; rank++) processes[rank] = first->processes[rank];
    for (int rank = 0; rank < from->size; rank++)
        if ((group_rank_of(filter, from->processes[rank]) != MPI_UNDEFINED) == in_filter)
            processes[size++] = from->processes[rank];
    *newgroup = group_create(size, processes, from->session ? from->session : filter->session);
    scratch_release(&space);
    return MPI_SUCCESS;
}

int core_group_union(struct group *group1, struct group *group2, struct group **newgroup)
{
    return combine(group1, group2, group1, false, newgroup);
}

int core_group_intersection(struct group *group1, struct group *group2, struct group **newgroup)
{
    return combine(NULL, group1, group2, true, newgroup);
}

int core_group_difference(struct group *group1, struct group *group2, struct group **newgroup)
{
    return combine(NULL, group1, group2, false, newgroup);
}

// Distinct ranks of a group, in the order in which the program named them.
struct selection {
    const struct group *group;
    bool *named;
    int *processes;
    int count;
};

static struct selection selection_begin(const struct group *group, struct scratch *space)
{
    int *processes = scratch_take(space, group->size); // each has room for an int and a bool
    return (struct selection){.group = group,
                              .named = memset(processes + group->size, false, (size_t)group->size),
                              .processes = processes};
}

static int select_rank(struct selection *selection, int64_t rank)
{
    const struct group *group = selection->group;
    if (rank < 0 || rank >= group->size)
        return fail(MPI_ERR_RANK, "rank %lld is named, but the ranks are 0 to %d", (long long)rank,
                    group->size - 1);
    if (selection->named[rank]) return fail(MPI_ERR_RANK, "rank %lld is named twice", (long long)rank);
    selection->named[rank] = true;
    selection->processes[selection->count++] = group->processes[rank];
    return MPI_SUCCESS;
}

static int select_range(struct selection *selection, int first, int last, int stride)
{
    if (stride == 0 || (stride > 0 ? first > last : first < last))
        return fail(MPI_ERR_ARG, "a stride of %d does not lead from %d to %d", stride, first, last);
    int error = MPI_SUCCESS;
    for (int64_t rank = first; !error && (stride > 0 ? rank <= last : rank >= last); rank += stride)
        error = select_rank(selection, rank);
    return error;
}

// The group of the ranks named, by `ranks` or else by `ranges`; or the group of all the others.
static int subgroup(const struct group *group, int n, const int *ranks, int (*ranges)[3], bool others,
                    struct group **newgroup)
{
    SCRATCH(space);
    struct selection selection = selection_begin(group, &space);
    int error = MPI_SUCCESS;
    for (int i = 0; i < n && !error; i++)
        error = ranks ? select_rank(&selection, ranks[i])
                      : select_range(&selection, ranges[i][0], ranges[i][1], ranges[i][2]);
    if (others) selection.count = 0;
    for (int rank = 0; others && rank < group->size; rank++)
        if (!selection.named[rank]) selection.processes[selection.count++] = group->processes[rank];
    if (!error) *newgroup = group_create(selection.count, selection.processes, group->session);
    scratch_release(&space);
    return error;
}

int core_group_incl(struct group *group, int n, const int *ranks, struct group **newgroup)
{
    return subgroup(group, n, ranks, NULL, false, newgroup);
}

int core_group_excl(struct group *group, int n, const int *ranks, struct group **newgroup)
{
    return subgroup(group, n, ranks, NULL, true, newgroup);
}

int core_group_range_incl(struct group *group, int n, int (*ranges)[3], struct group **newgroup)
{
    return subgroup(group, n, NULL, ranges, false, newgroup);
}

int core_group_range_excl(struct group *group, int n, int (*ranges)[3], struct group **newgroup)
{
    return subgroup(group, n, NULL, ranges, true, newgroup);
}
