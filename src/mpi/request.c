#include "mpi/request.h"
#include "core/requests.h"
#include "engine/engine.h"

struct handle_table request_handles = HANDLE_TABLE(HANDLES_REQUEST, struct request);
struct request *request_done, *request_from_nobody;

static struct link abandoned_sends = LIST_EMPTY_AT(abandoned_sends);
static struct link abandoned_receives = LIST_EMPTY_AT(abandoned_receives);

int request_report_empty(struct request *request, struct status *status)
{
    (void)request;
    status_set_empty(status);
    return MPI_SUCCESS;
}

int request_report_nobody(struct request *request, struct status *status)
{
    (void)request;
    status_set(status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
    return MPI_SUCCESS;
}

int request_cancel_too_late(struct request *request)
{
    (void)request;
    return MPI_SUCCESS;
}

static struct request *predefine(uint32_t handle, const struct request_class *class)
{
    struct request *request = handle_predefine(&request_handles, handle);
    request->class = class;
    request->completion.done = true;
    return request;
}

void requests_start(void)
{
    static const struct request_class done = {.report = request_report_empty,
                                              .cancel = request_cancel_too_late};
    static const struct request_class nobody = {.report = request_report_nobody,
                                                .cancel = request_cancel_too_late};
    request_done = predefine(HANDLE_REQUEST_DONE, &done);
    request_from_nobody = predefine(HANDLE_REQUEST_DONE + 1, &nobody);
}

int request_destroy(struct request *request)
{
    if (handle_is_predefined(request)) return MPI_SUCCESS;
    int error = request->class->destroy ? request->class->destroy(request) : MPI_SUCCESS;
    request->inactive = false;
    request_recycle(request);
    return error;
}

int request_refuse_repeated(void)
{
    return fail(MPI_ERR_REQUEST, "a request is in the array twice");
}

int request_settle(struct request **request, struct status *status, bool consume)
{
    struct request *self = *request;
    if (!self || self->inactive) {
        status_set_empty(status);
        if (status) status->error = MPI_SUCCESS;
        return MPI_SUCCESS;
    }
    if (unlikely(handle_is_hidden(self))) return request_refuse_repeated();
    int error = self->class->report(self, status);
    if (unlikely(error)) request_fail(self, error);
    if (!consume) return error;
    if (self->class->start) {
        self->inactive = true;
        return error;
    }
    *request = NULL;
    int later_error = request_destroy(self);
    return error ? error : later_error;
}

static void destroy_abandoned(struct completion *completion)
{
    struct request *request = CONTAINER_OF(completion, struct request, completion);
    list_remove(&request->orphan);
    request_destroy(request);
}

void request_abandon(struct request *request)
{
    if (request->completion.done) {
        request_destroy(request);
        return;
    }
    handle_hide(request);
    list_append(request->class->receives ? &abandoned_receives : &abandoned_sends, &request->orphan);
    request->completion.then = destroy_abandoned;
}

static bool has_abandoned_send(const void *owner)
{
    LIST_EACH (link, &abandoned_sends) {
        const struct comm *comm = CONTAINER_OF(link, struct request, orphan)->comm;
        if (comm == owner || comm->session == owner) return true;
    }
    return false;
}

void requests_await_abandoned(const void *owner)
{
    struct patience patience = {0};
    while (has_abandoned_send(owner)) engine_wait_turn(&patience);
}

void requests_stop(void)
{
    while (!list_empty(&abandoned_receives)) {
        struct request *request = CONTAINER_OF(abandoned_receives.next, struct request, orphan);
        list_remove(&request->orphan);
        list_append(&abandoned_sends, &request->orphan);
        transfer_cancel(&request->transfer);
    }
    struct patience patience = {0};
    while (!list_empty(&abandoned_sends)) engine_wait_turn(&patience);
}

int request_fail(const struct request *request, int error)
{
    if (request->class->subject)
        error_blame(request->class->subject(request));
    else if (request->comm)
        error_blame(&request->comm->subject);
    return error;
}

static COLD int refuse(const struct request *request, const char *reason)
{
    return request_fail(request, fail(MPI_ERR_REQUEST, "%s", reason));
}

int core_request_free(struct request **request)
{
    struct request *self = *request;
    *request = NULL;
    if (self->completion.done) return request_destroy(self);
    if (self->class->abandon) return self->class->abandon(self);
    request_abandon(self);
    return MPI_SUCCESS;
}

int core_cancel(struct request **request)
{
    struct request *self = *request;
    if (!self->class->cancel) return refuse(self, "this kind of operation cannot be cancelled");
    if (self->inactive) return refuse(self, "the request has not been started");
    return self->class->cancel(self);
}

ALWAYS_INLINE int core_start(struct request **request)
{
    struct request *self = *request;
    if (unlikely(!self->inactive))
        return refuse(self,
                      self->class->start ? "the request is already active" : "the request is not persistent");
    self->inactive = false;
    int error = self->class->start(self);
    if (unlikely(error)) {
        self->inactive = true;
        error_blame(&self->comm->subject);
    }
    return error;
}

int core_startall(int count, struct request **requests)
{
    int error = MPI_SUCCESS;
    for (int i = 0; i < count && !error; i++) error = core_start(&requests[i]);
    return error;
}
