// The collectives that only move data.
#include "mpi/collective.h"
#include "core/collectives.h"

int collective_failure(const struct run *run, enum outcome outcome)
{
    run_explain(run);
    return outcome == OUTCOME_TRUNCATED ? MPI_ERR_TRUNCATE : MPI_ERR_NOT_SAME;
}

static int start(struct request *request)
{
    run_start(request->run, &request->completion);
    if (!request->completion.done) run_continue_in_background(request->run);
    return MPI_SUCCESS;
}

static int report(struct request *request, struct status *status)
{
    status_set_empty(status);
    enum outcome outcome = request->completion.outcome;
    return likely(outcome == OUTCOME_OK) ? MPI_SUCCESS : collective_failure(request->run, outcome);
}

static int destroy(struct request *request)
{
    run_free(request->run);
    return MPI_SUCCESS;
}

static int destroy_persistent(struct request *request)
{
    run_unbind(request->run);
    return destroy(request);
}

const struct request_class immediate_collective = {.report = report, .destroy = destroy};
const struct request_class persistent_collective = {
    .start = start, .plain_status = true, .report = report, .destroy = destroy_persistent};

struct side side_of_typed_blocks(const void *buffer, int blocks, const int64_t *counts,
                                 const int64_t *displacements, struct datatype *const *datatypes,
                                 struct scratch *space)
{
    struct layout **layouts = scratch_take(space, blocks);
    for (int i = 0; i < blocks; i++) layouts[i] = datatypes[i] ? datatypes[i]->layout : NULL;
    return (struct side){.base = (char *)buffer,
                         .blocks = blocks,
                         .counts = counts,
                         .displacements = displacements,
                         .layouts = layouts};
}

int refuse_aliases(void)
{
    return fail(MPI_ERR_BUFFER, "sendbuf and recvbuf overlap: to use the same memory, give MPI_IN_PLACE");
}

static ALWAYS_INLINE const struct layout *block_layout(const struct side *side, int block)
{
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.UndefReturn): a communicator has at least one block
    return side->layouts ? side->layouts[block] : side->layout;
}

// The address of the block's lowest byte.
static ALWAYS_INLINE uintptr_t block_start(const struct side *side, int block)
{
    const struct layout *layout = block_layout(side, block);
    uintptr_t place = (uintptr_t)side->count * block;
    if (side->displacements) place = side->displacements[block];
    return (uintptr_t)side->base + place * (side->layouts ? 1 : layout->extent) + layout->true_lower_bound;
}

static ALWAYS_INLINE bool has_bytes(const struct side *side, int block)
{
    return block_layout(side, block)->size && (side->counts ? side->counts[block] : side->count);
}

static ALWAYS_INLINE bool start_together(const struct call *call, int sent, int received)
{
    return block_layout(&call->send, sent) && block_layout(&call->receive, received) &&
           unlikely(block_start(&call->send, sent) == block_start(&call->receive, received)) &&
           has_bytes(&call->send, sent) && has_bytes(&call->receive, received);
}

// Finds the two usual mistakes: one buffer given twice, and a rank's own block of the other buffer.
static ALWAYS_INLINE bool aliased(const struct call *call, const struct comm *comm)
{
    enum collective collective = call->collective;
    bool gathers = collective == COLL_GATHER || collective == COLL_GATHERV || collective == COLL_ALLGATHER ||
                   collective == COLL_ALLGATHERV;
    bool scatters = collective == COLL_SCATTER || collective == COLL_SCATTERV;
    return start_together(call, 0, 0) ||
           (!comm_is_inter(comm) &&
            start_together(call, gathers ? 0 : comm->rank, scatters ? 0 : comm->rank));
}

static ALWAYS_INLINE int move(enum collective collective, int root, bool in_place, struct side send,
                              struct side receive, struct comm *comm, enum form form,
                              struct request **request)
{
    struct call call = {collective, call_root(root), in_place, send, receive, NULL};
    if (unlikely(aliased(&call, comm))) return refuse_aliases();
    return collective_launch(comm, &call, form, request);
}

// For a collective that does nothing on one process.
static ALWAYS_INLINE bool may_skip(const struct comm *comm, enum form form)
{
    return form == FORM_BLOCKING && unlikely(comm->size == 1) && !comm_is_inter(comm) && !runs_are_watched();
}

ALWAYS_INLINE int core_barrier(struct comm *comm, enum form form, struct request **request)
{
    static const struct call call = {.collective = COLL_BARRIER};
    if (may_skip(comm, form)) return MPI_SUCCESS;
    return collective_launch(comm, &call, form, request);
}

ALWAYS_INLINE int core_bcast(void *buffer, int64_t count, struct datatype *datatype, int root,
                             struct comm *comm, enum form form, struct request **request)
{
    if (may_skip(comm, form)) return MPI_SUCCESS;
    return move(COLL_BCAST, root, false, (struct side){0}, side_of(buffer, count, datatype), comm, form,
                request);
}

ALWAYS_INLINE int core_gather(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                              void *recvbuf, int64_t recvcount, struct datatype *recvtype, int root,
                              struct comm *comm, enum form form, struct request **request)
{
    return move(COLL_GATHER, root, is_in_place(comm, sendbuf), side_of(sendbuf, sendcount, sendtype),
                side_of(recvbuf, recvcount, recvtype), comm, form, request);
}

int core_gatherv(const void *sendbuf, int64_t sendcount, struct datatype *sendtype, void *recvbuf,
                 const int64_t *recvcounts, const int64_t *displs, struct datatype *recvtype, int root,
                 struct comm *comm, enum form form, struct request **request)
{
    return move(COLL_GATHERV, root, is_in_place(comm, sendbuf), side_of(sendbuf, sendcount, sendtype),
                side_of_blocks(recvbuf, comm->peer_count, recvcounts, displs, recvtype), comm, form, request);
}

ALWAYS_INLINE int core_scatter(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                               void *recvbuf, int64_t recvcount, struct datatype *recvtype, int root,
                               struct comm *comm, enum form form, struct request **request)
{
    return move(COLL_SCATTER, root, is_in_place(comm, recvbuf), side_of(sendbuf, sendcount, sendtype),
                side_of(recvbuf, recvcount, recvtype), comm, form, request);
}

int core_scatterv(const void *sendbuf, const int64_t *sendcounts, const int64_t *displs,
                  struct datatype *sendtype, void *recvbuf, int64_t recvcount, struct datatype *recvtype,
                  int root, struct comm *comm, enum form form, struct request **request)
{
    return move(COLL_SCATTERV, root, is_in_place(comm, recvbuf),
                side_of_blocks(sendbuf, comm->peer_count, sendcounts, displs, sendtype),
                side_of(recvbuf, recvcount, recvtype), comm, form, request);
}

ALWAYS_INLINE int core_allgather(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                                 void *recvbuf, int64_t recvcount, struct datatype *recvtype,
                                 struct comm *comm, enum form form, struct request **request)
{
    return move(COLL_ALLGATHER, 0, !sendtype, side_of(sendbuf, sendcount, sendtype),
                side_of(recvbuf, recvcount, recvtype), comm, form, request);
}

ALWAYS_INLINE int core_allgatherv(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                                  void *recvbuf, const int64_t *recvcounts, const int64_t *displs,
                                  struct datatype *recvtype, struct comm *comm, enum form form,
                                  struct request **request)
{
    return move(COLL_ALLGATHERV, 0, !sendtype, side_of(sendbuf, sendcount, sendtype),
                side_of_blocks(recvbuf, comm->peer_count, recvcounts, displs, recvtype), comm, form, request);
}

ALWAYS_INLINE int core_alltoall(const void *sendbuf, int64_t sendcount, struct datatype *sendtype,
                                void *recvbuf, int64_t recvcount, struct datatype *recvtype,
                                struct comm *comm, enum form form, struct request **request)
{
    return move(COLL_ALLTOALL, 0, !sendtype, side_of(sendbuf, sendcount, sendtype),
                side_of(recvbuf, recvcount, recvtype), comm, form, request);
}

ALWAYS_INLINE int core_alltoallv(const void *sendbuf, const int64_t *sendcounts, const int64_t *sdispls,
                                 struct datatype *sendtype, void *recvbuf, const int64_t *recvcounts,
                                 const int64_t *rdispls, struct datatype *recvtype, struct comm *comm,
                                 enum form form, struct request **request)
{
    return move(COLL_ALLTOALLV, 0, !sendtype,
                side_of_blocks(sendbuf, comm->peer_count, sendcounts, sdispls, sendtype),
                side_of_blocks(recvbuf, comm->peer_count, recvcounts, rdispls, recvtype), comm, form,
                request);
}

int core_alltoallw(const void *sendbuf, const int64_t *sendcounts, const int64_t *sdispls,
                   struct datatype *const *sendtypes, void *recvbuf, const int64_t *recvcounts,
                   const int64_t *rdispls, struct datatype *const *recvtypes, struct comm *comm,
                   enum form form, struct request **request)
{
    SCRATCH(send_space);
    SCRATCH(receive_space);
    bool in_place = is_in_place(comm, sendbuf);
    struct side send = {0};
    if (!in_place)
        send = side_of_typed_blocks(sendbuf, comm->peer_count, sendcounts, sdispls, sendtypes, &send_space);
    struct side receive =
        side_of_typed_blocks(recvbuf, comm->peer_count, recvcounts, rdispls, recvtypes, &receive_space);
    int error = move(COLL_ALLTOALLW, 0, in_place, send, receive, comm, form, request);
    scratch_release(&send_space);
    scratch_release(&receive_space);
    return error;
}
