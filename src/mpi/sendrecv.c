// A send and a receive as one operation.
#include "base/memory.h"
#include "core/point_to_point.h"
#include "engine/engine.h"
#include "mpi/point_to_point.h"

// Either half may be missing, where the program named MPI_PROC_NULL.
struct exchange {
    struct transfer send, receive;
    bool sends, receives;
    void *copy; // room for the data to send, if the receive overwrites it
    struct request *request;
    int unfinished;
};

static void finish_part(struct exchange *exchange)
{
    if (--exchange->unfinished == 0) complete(&exchange->request->completion);
}

static void sent(struct completion *completion)
{
    finish_part(CONTAINER_OF(completion, struct exchange, send.completion));
}

static void received(struct completion *completion)
{
    finish_part(CONTAINER_OF(completion, struct exchange, receive.completion));
}

static int report_exchange(const struct exchange *exchange, struct status *status)
{
    return exchange->receives ? receive_report(&exchange->receive, status)
                              : request_report_nobody(NULL, status);
}

static int report(struct request *request, struct status *status)
{
    return report_exchange(request->state, status);
}

static int cancel(struct request *request)
{
    struct exchange *exchange = request->state;
    if (exchange->receives && !exchange->receive.completion.done) transfer_cancel(&exchange->receive);
    return MPI_SUCCESS;
}

static int destroy(struct request *request)
{
    struct exchange *exchange = request->state;
    if (exchange->sends) transfer_release_layout(&exchange->send);
    if (exchange->receives) transfer_release_layout(&exchange->receive);
    free(exchange->copy);
    free(exchange);
    return MPI_SUCCESS;
}

static const struct request_class immediate_exchange = {
    .report = report, .cancel = cancel, .destroy = destroy};

// Before the receive, if there is a copy.
static ALWAYS_INLINE void start_send(struct exchange *exchange)
{
    if (exchange->copy)
        send_start_or_copy(&exchange->send, exchange->copy);
    else
        send_start(&exchange->send, false);
    transfer_retain_layout(&exchange->send);
}

static struct request *start_immediate(const struct exchange *plan, struct comm *comm)
{
    struct exchange *exchange = duplicate(plan, sizeof *plan);
    struct request *request = exchange->request = request_create(&immediate_exchange, comm);
    request->state = exchange;
    request->completion.done = false;
    exchange->unfinished = 1 + exchange->sends + exchange->receives;
    size_t bytes = 0;
    if (exchange->sends) {
        bytes = exchange->send.data.bytes;
        exchange->send.completion.then = sent;
        start_send(exchange);
    }
    if (exchange->receives) {
        bytes = MAX(bytes, exchange->receive.data.bytes);
        exchange->receive.completion.then = received;
        transfer_retain_layout(&exchange->receive);
        receive_start(&exchange->receive);
    }
    finish_part(exchange);
    if (!request->completion.done) engine_continue_in_background(bytes);
    return request;
}

static ALWAYS_INLINE int exchange_data(struct span out, int dest, int sendtag, struct span in, int source,
                                       int recvtag, struct comm *comm, struct status *status,
                                       struct request **request, bool replace)
{
    struct exchange exchange;
    exchange.copy = NULL;
    exchange.receives = source != MPI_PROC_NULL;
    // A message to this process is copied only once if its receive comes first.
    bool receives_first = source == comm->rank && dest == source && !replace && !request;
    exchange.sends =
        dest != MPI_PROC_NULL && (receives_first || !send_now(envelope_to(comm, dest, sendtag), &out));
    if (exchange.sends && exchange.receives && replace && !(exchange.copy = malloc(MAX(out.bytes, 1))))
        return refuse_copy(out.bytes);
    if (exchange.sends) transfer_prepare(&exchange.send, envelope_to(comm, dest, sendtag), out);
    if (exchange.receives) transfer_prepare(&exchange.receive, envelope_from(comm, source, recvtag), in);
    if (request) {
        *request = start_immediate(&exchange, comm);
        return MPI_SUCCESS;
    }
    exchange.send.completion.then = exchange.receive.completion.then = NULL;
    if (unlikely(receives_first)) {
        receive_start(&exchange.receive);
        exchange.sends = !send_now(exchange.send.entry.envelope, &exchange.send.data);
    }
    if (exchange.sends) start_send(&exchange);
    if (exchange.receives && !receives_first) receive_start(&exchange.receive);
    if (exchange.receives) transfer_wait(&exchange.receive);
    if (exchange.sends) {
        engine_wait(&exchange.send.completion);
        transfer_release_layout(&exchange.send);
    }
    free(exchange.copy);
    return report_exchange(&exchange, status);
}

int core_sendrecv(const void *sendbuf, int64_t sendcount, struct datatype *sendtype, int dest, int sendtag,
                  void *recvbuf, int64_t recvcount, struct datatype *recvtype, int source, int recvtag,
                  struct comm *comm, struct status *status, enum form form, struct request **request)
{
    (void)form;
    return exchange_data(span_of(sendbuf, sendcount, sendtype->layout), dest, sendtag,
                         span_of(recvbuf, recvcount, recvtype->layout), source, recvtag, comm, status,
                         request, false);
}

int core_sendrecv_replace(void *buf, int64_t count, struct datatype *datatype, int dest, int sendtag,
                          int source, int recvtag, struct comm *comm, struct status *status, enum form form,
                          struct request **request)
{
    (void)form;
    struct span data = span_of(buf, count, datatype->layout);
    return exchange_data(data, dest, sendtag, data, source, recvtag, comm, status, request, true);
}
