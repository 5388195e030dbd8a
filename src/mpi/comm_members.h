// The small collectives with which a communicator's members agree on things. On an intercommunicator they
// span both groups, first the one whose rank 0 precedes the other's.
#pragma once
#include "data/layout.h"
#include "mpi/collective.h"

int comm_allgather(struct comm *comm, const void *mine, void *all, size_t bytes_each);
int comm_bcast(struct comm *comm, void *data, size_t bytes, int root);

// Where the local group begins among everyone.
int comm_local_start(const struct comm *comm);
struct coll_context *comm_both_groups(struct comm *comm);

static inline struct coll_context *comm_everyone(struct comm *comm)
{
    return comm_is_inter(comm) ? comm_both_groups(comm) : &comm->context;
}

static ALWAYS_INLINE struct side side_of_bytes(const void *data, size_t bytes)
{
    return side_of_layout(data, (int64_t)bytes, &element_layouts[ELEMENT_BYTE]);
}

static inline struct call bcast_call(void *data, size_t bytes, int root)
{
    return (struct call){.collective = COLL_BCAST, .root = root, .receive = side_of_bytes(data, bytes)};
}
