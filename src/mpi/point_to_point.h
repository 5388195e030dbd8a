// From MPI's ranks, tags and statuses to the engine's transfers, and back.
#pragma once
#include "engine/engine.h"
#include "mpi/datatype.h"
#include "mpi/request.h"

extern INTERNAL const struct request_class immediate_receive;

static inline struct envelope envelope_to(const struct comm *comm, int dest, int tag)
{
    return (struct envelope){comm->context.id, (uint64_t)tag, comm->peers[dest], (uint32_t)comm->rank};
}

static inline struct envelope envelope_from(const struct comm *comm, int source, int tag)
{
    return (struct envelope){comm->context.id, tag < 0 ? ANY_TAG : (uint64_t)tag,
                             comm_has_peer(comm, source) ? comm->peers[source] : ANY_PROCESS, 0};
}

// All that the engine needs, but `then`.
static ALWAYS_INLINE void transfer_prepare(struct transfer *transfer, struct envelope envelope,
                                           struct span data)
{
    transfer->entry.envelope = envelope;
    transfer->data = data;
    transfer->combine.kernel = NULL;
}

// For a transfer that outlasts its call, since the program may free the datatype.
static inline void transfer_retain_layout(struct transfer *transfer)
{
    if (unlikely(transfer->data.layout)) layout_retain((struct layout *)transfer->data.layout);
}

static inline void transfer_release_layout(struct transfer *transfer)
{
    if (unlikely(transfer->data.layout)) layout_release((struct layout *)transfer->data.layout);
}

// Another thread may free the datatype meanwhile.
static ALWAYS_INLINE void transfer_wait(struct transfer *transfer)
{
    transfer_retain_layout(transfer);
    engine_wait(&transfer->completion);
    transfer_release_layout(transfer);
}

static ALWAYS_INLINE void request_prepare(struct request *request, struct envelope envelope, struct span data)
{
    transfer_prepare(&request->transfer, envelope, data);
    transfer_retain_layout(&request->transfer);
}

static inline void status_set_received(struct status *status, const struct transfer *receive)
{
    status_set(status, (int)receive->entry.envelope.note, (int)receive->entry.envelope.tag, receive->length);
}

// The status and result of a receive that is done.
int receive_report(const struct transfer *receive, struct status *status);

// For classes whose requests hold one transfer. This makes a persistent one.
struct request *request_create_transfer(const struct request_class *class, struct comm *comm,
                                        struct envelope envelope, struct span data);
int request_release_transfer(struct request *request);

// For a copy of the program's data, which may be too much for the heap when all else is well.
COLD int refuse_copy(size_t bytes);

// A persistent one.
COLD struct request *request_with_nobody(struct comm *comm);

// All that a call does whose peer is MPI_PROC_NULL.
static ALWAYS_INLINE int transfer_with_nobody(struct comm *comm, struct status *status, enum form form,
                                              struct request **request)
{
    if (form == FORM_BLOCKING) return request_report_nobody(NULL, status);
    *request = form == FORM_IMMEDIATE ? request_from_nobody : request_with_nobody(comm);
    return MPI_SUCCESS;
}

// Blocking transfers, which also serve the library's own messages.
void send_and_wait(struct envelope to, const struct span *data, bool synchronous);
void receive_and_wait(struct transfer *receive, struct envelope from, struct span data);
