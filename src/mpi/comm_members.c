#include "mpi/comm_members.h"
#include "mpi/collective.h"
#include "transports/bridge/bridge.h"

int comm_local_start(const struct comm *comm)
{
    return bridge_precedes(comm->peers[0], comm->context.team->processes[0]) ? comm->peer_count : 0;
}

struct coll_context *comm_both_groups(struct comm *comm)
{
    if (comm->both_groups.team) return &comm->both_groups;
    int size = comm->size + comm->peer_count, start = comm_local_start(comm);
    int *processes = allocate_zeroed((size_t)size, sizeof *processes);
    for (int i = 0; i < size; i++) processes[(start + i) % size] = comm->context.team->processes[i];
    comm->both_groups.id = comm->context.id | CONTEXT_EVERYONE;
    comm->both_groups.team = team_create(start + comm->rank, size, 0, processes, NULL);
    free(processes);
    return &comm->both_groups;
}

int comm_allgather(struct comm *comm, const void *mine, void *all, size_t bytes_each)
{
    struct call call = {.collective = COLL_ALLGATHER,
                        .send = side_of_bytes(mine, bytes_each),
                        .receive = side_of_bytes(all, bytes_each)};
    return collective_run(comm_everyone(comm), &call);
}

int comm_bcast(struct comm *comm, void *data, size_t bytes, int root)
{
    struct call call = bcast_call(data, bytes, root);
    return collective_run(comm_everyone(comm), &call);
}
