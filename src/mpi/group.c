#include "mpi/group.h"
#include "base/memory.h"
#include "boot/boot.h"
#include "core/groups.h"
#include "mpi/session.h"
#include <string.h>

struct handle_table group_handles = HANDLE_TABLE(HANDLES_GROUP, struct group);
static struct group *empty;

struct member {
    int process, rank;
};

void groups_start(void)
{
    empty = object_predefine(&group_handles, HANDLE_GROUP_EMPTY);
    empty->rank = MPI_UNDEFINED;
}

static struct group *create(int size, const int *processes, int own_rank, struct session *session)
{
    struct group *group = object_create(&group_handles);
    size_t bytes = (size_t)size * sizeof *processes;
    group->size = size;
    group->rank = own_rank;
    group->processes = bytes <= sizeof group->few ? group->few : allocate(bytes);
    memcpy(group->processes, processes, bytes);
    group->session = session_retain(session);
    return group;
}

struct group *group_create(int size, const int *processes, struct session *session)
{
    if (size == 0) return object_retain(empty);
    int rank = 0;
    while (rank < size && processes[rank] != job.rank) rank++;
    return create(size, processes, rank < size ? rank : MPI_UNDEFINED, session);
}

void group_release(struct group *group)
{
    if (!object_release(group)) return;
    if (group->processes != group->few) free(group->processes);
    free(group->by_process);
    session_release(group->session);
    handle_recycle(&group_handles, group);
}

static int compare_processes(const void *one, const void *other)
{
    return ((const struct member *)one)->process - ((const struct member *)other)->process;
}

int group_rank_of(struct group *group, int process)
{
    if (!group->size) return MPI_UNDEFINED;
    int guess = process - group->processes[0]; // most groups are a range of the job
    if (guess >= 0 && guess < group->size && group->processes[guess] == process) return guess;
    if (group->processes == group->few) {
        for (int rank = 0; rank < group->size; rank++)
            if (group->few[rank] == process) return rank;
        return MPI_UNDEFINED;
    }
    size_t size = (size_t)group->size;
    if (!group->by_process) {
        group->by_process = allocate_zeroed(size, sizeof(struct member));
        for (int rank = 0; rank < group->size; rank++)
            group->by_process[rank] = (struct member){group->processes[rank], rank};
        qsort(group->by_process, size, sizeof(struct member), compare_processes);
    }
    const struct member *member = bsearch(&(struct member){.process = process}, group->by_process, size,
                                          sizeof *member, compare_processes);
    return member ? member->rank : MPI_UNDEFINED;
}

struct group *comm_local_group(const struct comm *comm)
{
    return create(comm->size, comm->context.team->processes, comm->rank, comm->session);
}

int comm_check_subgroup(const struct comm *comm, const struct group *group)
{
    struct group *whole = comm_local_group(comm);
    int rank = 0;
    while (rank < group->size && group_rank_of(whole, group->processes[rank]) != MPI_UNDEFINED) rank++;
    group_release(whole);
    return rank < group->size ? fail(MPI_ERR_GROUP, "rank %d of group is not in comm", rank) : MPI_SUCCESS;
}

int core_comm_group(struct comm *comm, struct group **group)
{
    *group = comm_local_group(comm);
    return MPI_SUCCESS;
}

int core_comm_remote_group(struct comm *comm, struct group **group)
{
    *group = group_create(comm->peer_count, comm->peers, comm->session);
    return MPI_SUCCESS;
}

int core_group_size(struct group *group, int *size)
{
    *size = group->size;
    return MPI_SUCCESS;
}

int core_group_rank(struct group *group, int *rank)
{
    *rank = group->rank;
    return MPI_SUCCESS;
}

int core_group_free(struct group **group)
{
    object_take_back(*group);
    group_release(*group);
    *group = NULL;
    return MPI_SUCCESS;
}

int core_group_translate_ranks(struct group *group1, int n, const int *ranks1, struct group *group2,
                               int *ranks2)
{
    for (int i = 0; i < n; i++)
        ranks2[i] =
            ranks1[i] == MPI_PROC_NULL ? MPI_PROC_NULL : group_rank_of(group2, group1->processes[ranks1[i]]);
    return MPI_SUCCESS;
}

static int compare(int size, const int *processes, int other_size, const int *others)
{
    if (size != other_size) return MPI_UNEQUAL;
    if (size == 0 || memcmp(processes, others, (size_t)size * sizeof *others) == 0) return MPI_IDENT;
    struct group *group = group_create(size, processes, NULL);
    int shared = 0;
    while (shared < size && group_rank_of(group, others[shared]) != MPI_UNDEFINED) shared++;
    group_release(group);
    return shared == size ? MPI_SIMILAR : MPI_UNEQUAL;
}

int core_group_compare(struct group *group1, struct group *group2, int *result)
{
    *result = compare(group1->size, group1->processes, group2->size, group2->processes);
    return MPI_SUCCESS;
}

int core_comm_compare(struct comm *comm1, struct comm *comm2, int *result)
{
    const struct team *one = comm1->context.team, *other = comm2->context.team;
    int local = compare(one->size, one->processes, other->size, other->processes);
    int remote = compare(one->remote_size, comm1->peers, other->remote_size, comm2->peers);
    // The results are numbered from the closest likeness to none.
    *result = comm1 == comm2 ? MPI_IDENT : MAX(MAX(local, remote), MPI_CONGRUENT);
    return MPI_SUCCESS;
}
