#include "mpi/probe.h"
#include "core/point_to_point.h"
#include "engine/engine.h"
#include "engine/stall.h"
#include "mpi/point_to_point.h"

struct handle_table message_handles = HANDLE_TABLE(HANDLES_MESSAGE, struct message);
static struct message *message_from_nobody;

void messages_start(void)
{
    message_from_nobody = handle_predefine(&message_handles, HANDLE_MESSAGE_NO_PROC);
}

static ALWAYS_INLINE struct arrival *look_for(struct envelope pattern, bool wait)
{
    struct arrival *arrival = arrival_find(&pattern);
    if (arrival) return arrival;
    return wait ? arrival_await(&pattern) : arrival_poll(&pattern);
}

// Waits, unless there is a flag to set. Claims what it finds, if there is a message to set.
static ALWAYS_INLINE int probe(int source, int tag, struct comm *comm, int *flag, struct message **message,
                               struct status *status)
{
    if (source == MPI_PROC_NULL) {
        if (flag) *flag = true;
        if (message) *message = message_from_nobody;
        return request_report_nobody(NULL, status);
    }
    if (message) object_retain(comm); // now, since another thread may free it during the wait
    struct arrival *arrival = look_for(envelope_from(comm, source, tag), !flag);
    if (flag) *flag = arrival != NULL;
    if (!arrival && message) comm_release(comm);
    if (!arrival) return MPI_SUCCESS;
    struct envelope envelope = arrival_envelope(arrival);
    status_set(status, (int)envelope.note, (int)envelope.tag, arrival_length(arrival));
    if (message) {
        arrival_claim(arrival);
        *message = handle_take(&message_handles);
        (*message)->comm = comm;
        (*message)->arrival = arrival;
    }
    return MPI_SUCCESS;
}

int core_probe(int source, int tag, struct comm *comm, struct status *status)
{
    return probe(source, tag, comm, NULL, NULL, status);
}

int core_iprobe(int source, int tag, struct comm *comm, int *flag, struct status *status)
{
    return probe(source, tag, comm, flag, NULL, status);
}

int core_mprobe(int source, int tag, struct comm *comm, struct message **message, struct status *status)
{
    return probe(source, tag, comm, NULL, message, status);
}

int core_improbe(int source, int tag, struct comm *comm, int *flag, struct message **message,
                 struct status *status)
{
    return probe(source, tag, comm, flag, message, status);
}

int core_mrecv(void *buf, int64_t count, struct datatype *datatype, struct message **message,
               struct status *status, enum form form, struct request **request)
{
    struct message *claimed = *message;
    *message = NULL;
    if (!claimed->arrival) return transfer_with_nobody(NULL, status, form, request);
    struct request *receive = request_create(&immediate_receive, claimed->comm);
    request_prepare(receive, (struct envelope){0}, span_of(buf, count, datatype->layout));
    receive_claimed(&receive->transfer, claimed->arrival);
    comm_release(claimed->comm);
    handle_recycle(&message_handles, claimed);
    if (form == FORM_BLOCKING) {
        engine_wait(&receive->completion);
        return request_settle(&receive, status, true);
    }
    if (!receive->completion.done) engine_continue_in_background(receive->transfer.data.bytes);
    *request = receive;
    return MPI_SUCCESS;
}
