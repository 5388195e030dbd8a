// Standard and synchronous sends, and receives, in their three forms.
#include "mpi/point_to_point.h"
#include "core/point_to_point.h"
#include "engine/engine.h"

static int report_unreceived(const struct transfer *transfer, struct status *status)
{
    status_set_empty(status);
    if (status) status->cancelled = transfer->completion.outcome == OUTCOME_CANCELLED;
    return MPI_SUCCESS;
}

int receive_report(const struct transfer *receive, struct status *status)
{
    if (receive->completion.outcome == OUTCOME_CANCELLED) return report_unreceived(receive, status);
    status_set_received(status, receive);
    if (likely(receive->completion.outcome == OUTCOME_OK)) return MPI_SUCCESS;
    if (status) status->bytes = (int64_t)receive->data.bytes;
    return fail(MPI_ERR_TRUNCATE,
                "the message from rank %d with tag %d has %zu bytes, but the buffer takes %zu",
                (int)receive->entry.envelope.note, (int)receive->entry.envelope.tag, receive->length,
                receive->data.bytes);
}

static int report_send(struct request *request, struct status *status)
{
    return report_unreceived(&request->transfer, status);
}

static int report_receive(struct request *request, struct status *status)
{
    return receive_report(&request->transfer, status);
}

static int cancel(struct request *request)
{
    if (!request->completion.done) transfer_cancel(&request->transfer);
    return MPI_SUCCESS;
}

int request_release_transfer(struct request *request)
{
    transfer_release_layout(&request->transfer);
    return MPI_SUCCESS;
}

static ALWAYS_INLINE int leave_running(const struct request *request)
{
    if (!request->completion.done) engine_continue_in_background(request->transfer.data.bytes);
    return MPI_SUCCESS;
}

static ALWAYS_INLINE int restart_send(struct request *request, bool synchronous)
{
    request->transfer.entry.envelope = request->envelope;
    send_start(&request->transfer, synchronous);
    return leave_running(request);
}

static int start_standard(struct request *request)
{
    if (unlikely(!send_now(request->envelope, &request->transfer.data))) return restart_send(request, false);
    request->completion.outcome = OUTCOME_OK;
    return MPI_SUCCESS;
}

static int start_synchronous(struct request *request)
{
    return restart_send(request, true);
}

static int start_receive(struct request *request)
{
    request->transfer.entry.envelope = request->envelope;
    receive_start(&request->transfer);
    return leave_running(request);
}

static int start_nothing(struct request *request)
{
    (void)request;
    return MPI_SUCCESS;
}

#define SENDS .report = report_send, .cancel = cancel, .destroy = request_release_transfer
#define RECEIVES                                                                                             \
    .report = report_receive, .cancel = cancel, .destroy = request_release_transfer, .receives = true
const struct request_class immediate_receive = {RECEIVES};
static const struct request_class immediate_send = {SENDS};
static const struct request_class persistent_standard = {SENDS, .start = start_standard,
                                                         .plain_status = true};
static const struct request_class persistent_synchronous = {SENDS, .start = start_synchronous,
                                                            .plain_status = true};
static const struct request_class persistent_receive = {RECEIVES, .start = start_receive,
                                                        .plain_status = true};
static const struct request_class persistent_with_nobody = {
    .start = start_nothing, .report = request_report_nobody, .cancel = request_cancel_too_late};

int refuse_copy(size_t bytes)
{
    return fail(MPI_ERR_NO_MEM, "there is no memory for a copy of the message, which has %zu bytes", bytes);
}

struct request *request_with_nobody(struct comm *comm)
{
    return request_create_inactive(&persistent_with_nobody, comm);
}

struct request *request_create_transfer(const struct request_class *class, struct comm *comm,
                                        struct envelope envelope, struct span data)
{
    struct request *request = request_create_inactive(class, comm);
    request->envelope = envelope;
    request_prepare(request, envelope, data);
    return request;
}

void send_and_wait(struct envelope to, const struct span *data, bool synchronous)
{
    struct transfer send;
    send.completion.then = NULL;
    transfer_prepare(&send, to, *data);
    send_start(&send, synchronous);
    transfer_wait(&send);
}

ALWAYS_INLINE void receive_and_wait(struct transfer *receive, struct envelope from, struct span data)
{
    receive->completion.then = NULL;
    transfer_prepare(receive, from, data);
    receive_start(receive);
    if (!receive->completion.done) transfer_wait(receive);
}

static NO_INLINE struct request *send_later(struct comm *comm, struct envelope to, const struct span *data,
                                            bool synchronous)
{
    struct request *request = request_create(&immediate_send, comm);
    request_prepare(request, to, *data);
    send_start(&request->transfer, synchronous);
    leave_running(request);
    return request;
}

// These two are out of line, so that a short message's call need keep nothing across them.
static NO_INLINE void finish_send(const struct comm *comm, int dest, int tag, char *base,
                                  const struct layout *layout, size_t bytes)
{
    if (!send_otherwise(envelope_to(comm, dest, tag), &(struct span){base, layout, 0, bytes}))
        send_and_wait(envelope_to(comm, dest, tag), &(struct span){base, layout, 0, bytes}, false);
}

static NO_INLINE struct request *finish_isend(struct comm *comm, int dest, int tag, char *base,
                                              const struct layout *layout, size_t bytes)
{
    if (send_otherwise(envelope_to(comm, dest, tag), &(struct span){base, layout, 0, bytes}))
        return request_done;
    return send_later(comm, envelope_to(comm, dest, tag), &(struct span){base, layout, 0, bytes}, false);
}

static ALWAYS_INLINE int send(const void *buf, int64_t count, const struct datatype *datatype, int dest,
                              int tag, struct comm *comm, bool synchronous, enum form form,
                              struct request **request)
{
    if (unlikely(!comm_has_peer(comm, dest))) return transfer_with_nobody(comm, NULL, form, request);
    struct span data = span_of(buf, count, datatype->layout);
    struct envelope to = envelope_to(comm, dest, tag);
    if (form == FORM_PERSISTENT) {
        *request = request_create_transfer(synchronous ? &persistent_synchronous : &persistent_standard, comm,
                                           to, data);
    } else if (form == FORM_IMMEDIATE) {
        *request = synchronous ? send_later(comm, to, &data, true)
                   : likely(send_short(to, &data))
                       ? request_done
                       : finish_isend(comm, dest, tag, data.base, data.layout, data.bytes);
        if (!*request) __builtin_unreachable();
    } else if (synchronous) {
        send_and_wait(to, &data, true);
    } else if (unlikely(!send_short(to, &data))) {
        finish_send(comm, dest, tag, data.base, data.layout, data.bytes);
    }
    return MPI_SUCCESS;
}

ALWAYS_INLINE int core_send(const void *buf, int64_t count, struct datatype *datatype, int dest, int tag,
                            struct comm *comm, enum form form, struct request **request)
{
    return send(buf, count, datatype, dest, tag, comm, false, form, request);
}

int core_ssend(const void *buf, int64_t count, struct datatype *datatype, int dest, int tag,
               struct comm *comm, enum form form, struct request **request)
{
    return send(buf, count, datatype, dest, tag, comm, true, form, request);
}

static ALWAYS_INLINE struct request *receive_later(void *buf, int64_t count, const struct datatype *datatype,
                                                   int source, int tag, struct comm *comm)
{
    struct envelope from = envelope_from(comm, source, tag);
    struct span data = span_of(buf, count, datatype->layout);
    struct request *request = request_create(&immediate_receive, comm);
    request_prepare(request, from, data);
    receive_start(&request->transfer);
    leave_running(request);
    return request;
}

// With these cases out of line, the others need keep nothing across a call.
static NO_INLINE struct request *receive_rarely(void *buf, int64_t count, const struct datatype *datatype,
                                                int source, int tag, struct comm *comm)
{
    return source == MPI_PROC_NULL ? request_from_nobody
                                   : receive_later(buf, count, datatype, source, tag, comm);
}

ALWAYS_INLINE int core_recv(void *buf, int64_t count, struct datatype *datatype, int source, int tag,
                            struct comm *comm, struct status *status, enum form form,
                            struct request **request)
{
    if (form == FORM_IMMEDIATE) {
        bool usual = comm_has_peer(comm, source) && tag >= 0 && request_handles.spare;
        *request = likely(usual) ? receive_later(buf, count, datatype, source, tag, comm)
                                 : receive_rarely(buf, count, datatype, source, tag, comm);
        if (!*request) __builtin_unreachable();
        return MPI_SUCCESS;
    }
    if (unlikely(!comm_has_peer(comm, source)) && source == MPI_PROC_NULL)
        return transfer_with_nobody(comm, status, form, request);
    struct envelope from = envelope_from(comm, source, tag);
    struct span data = span_of(buf, count, datatype->layout);
    if (form == FORM_PERSISTENT) {
        *request = request_create_transfer(&persistent_receive, comm, from, data);
        return MPI_SUCCESS;
    }
    struct transfer receive;
    receive_and_wait(&receive, from, data);
    if (unlikely(receive.completion.outcome != OUTCOME_OK)) return receive_report(&receive, status);
    status_set_received(status, &receive);
    return MPI_SUCCESS;
}
