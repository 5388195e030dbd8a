// The wait, test and get-status families.
#include "core/requests.h"
#include "engine/engine.h"
#include "mpi/collective.h"
#include "mpi/point_to_point.h"

enum manner { WAIT, TEST, PEEK };

// Kept apart so that the callers' request stays in a register.
struct settled {
    struct request *request;
    int error;
};

static NO_INLINE struct settled consume_any_class(struct request *request, struct status *status)
{
    int error = request_settle(&request, status, true);
    return (struct settled){request, error};
}

// The commonest cases of request_settle(), for a request that has succeeded. False if this is none of them.
static ALWAYS_INLINE bool consume_quickly(struct request **request, struct status *status)
{
    struct request *self = *request;
    const struct request_class *class = self->class;
    if (likely(class == &immediate_receive)) {
        status_set_received(status, &self->transfer);
        transfer_release_layout(&self->transfer);
        request_recycle(self);
    } else if (class == &immediate_collective) {
        status_set_empty(status);
        run_free(self->run);
        request_recycle(self);
    } else if (self == request_done) {
        status_set_empty(status);
    } else {
        if (!class->plain_status || self->inactive) return false;
        if (class->receives)
            status_set_received(status, &self->transfer);
        else
            status_set_empty(status);
        self->inactive = true;
        return true;
    }
    *request = NULL;
    return true;
}

// Only a request from an array can have been consumed since its handle was looked up.
static ALWAYS_INLINE int consume(struct request **request, struct status *status, bool from_array)
{
    struct request *self = *request;
    if (likely(self && self->completion.outcome == OUTCOME_OK && !(from_array && handle_is_hidden(self)) &&
               consume_quickly(request, status)))
        return MPI_SUCCESS;
    struct settled settled = consume_any_class(self, status);
    *request = settled.request;
    return settled.error;
}

static int settle(struct request **request, struct status *status, enum manner manner)
{
    return manner == PEEK ? request_settle(request, status, false) : consume(request, status, true);
}

static bool is_pending(const struct request *request)
{
    return request && !request->completion.done;
}

static bool is_finished(const struct request *request)
{
    return request && request->completion.done && !request->inactive;
}

ALWAYS_INLINE int core_wait(struct request **request, struct status *status)
{
    if (is_pending(*request)) engine_wait(&(*request)->completion);
    return consume(request, status, false);
}

static ALWAYS_INLINE bool test(const struct request *request)
{
    if (!is_pending(request)) return true;
    engine_poll_for(&request->completion);
    return request->completion.done;
}

ALWAYS_INLINE int core_test(struct request **request, int *flag, struct status *status)
{
    *flag = test(*request);
    return *flag ? consume(request, status, false) : MPI_SUCCESS;
}

int core_request_get_status(struct request *request, int *flag, struct status *status)
{
    *flag = test(request);
    return *flag ? request_settle(&request, status, false) : MPI_SUCCESS;
}

// Takes in the result of the request that has statuses[index]. Error fields are set only if some request
// fails, and then all are. Returns the call's result so far.
static COLD int record_error(int so_far, int error, struct status *statuses, int index)
{
    for (int i = 0; statuses && !so_far && i < index; i++) statuses[i].error = MPI_SUCCESS;
    if (statuses) statuses[index].error = error;
    return MPI_ERR_IN_STATUS;
}

static struct status *status_at(struct status *statuses, int64_t index)
{
    return statuses ? &statuses[index] : NULL;
}

// Returns the call's result so far. A handle that named something when the call began may since have been
// consumed.
static NO_INLINE int wait_at(raw_handle *handles, struct status *statuses, int64_t index, int so_far)
{
    struct request *request = handle_find(&request_handles, handles[index]);
    int error = request || handles[index] == HANDLE_REQUEST_NULL
                    ? core_wait(&request, status_at(statuses, index))
                    : request_refuse_repeated();
    if (!request) handles[index] = HANDLE_REQUEST_NULL;
    return unlikely(error | so_far) ? record_error(so_far, error, statuses, (int)index) : MPI_SUCCESS;
}

static ALWAYS_INLINE bool consume_handle_quickly(raw_handle *handle, struct status *status)
{
    if (*handle == HANDLE_REQUEST_DONE) {
        status_set_empty(status);
    } else {
        struct request *request = handle_find(&request_handles, *handle);
        if (unlikely(!request)) return false;
        if (unlikely(!request->completion.done)) engine_wait(&request->completion);
        if (unlikely(request->completion.outcome != OUTCOME_OK || !consume_quickly(&request, status)))
            return false;
        if (request) return true;
    }
    *handle = HANDLE_REQUEST_NULL;
    return true;
}

static ALWAYS_INLINE int wait_for_all(int64_t count, raw_handle *handles, struct status *statuses)
{
    int result = MPI_SUCCESS;
    for (int64_t i = 0; i < count; i++)
        if (unlikely((statuses && result) || !consume_handle_quickly(&handles[i], status_at(statuses, i))))
            result = wait_at(handles, statuses, i, result);
    return result;
}

// Without statuses, the compiler drops a third of the loop.
ALWAYS_INLINE int core_waitall(int count, raw_handle *handles, struct status *statuses)
{
    return statuses ? wait_for_all(count, handles, statuses) : wait_for_all(count, handles, NULL);
}

static int first_pending(int from, int count, struct request **requests)
{
    while (from < count && !is_pending(requests[from])) from++;
    return from;
}

static int test_all(int count, struct request **requests, int *flag, struct status *statuses,
                    enum manner manner)
{
    int pending = first_pending(0, count, requests), result = MPI_SUCCESS;
    if (pending < count && engine_await_bursts()) pending = first_pending(pending, count, requests);
    if (pending < count) engine_poll();
    *flag = first_pending(pending, count, requests) == count;
    for (int i = 0; *flag && i < count; i++) {
        int error = settle(&requests[i], status_at(statuses, i), manner);
        if (unlikely(error | result)) result = record_error(result, error, statuses, i);
    }
    return result;
}

int core_testall(int count, struct request **requests, int *flag, struct status *statuses)
{
    return test_all(count, requests, flag, statuses, TEST);
}

int core_request_get_status_all(int count, struct request *const *requests, int *flag,
                                struct status *statuses)
{
    return test_all(count, (struct request **)requests, flag, statuses, PEEK);
}

enum { NONE_YET = -1, NONE_ACTIVE = -2 };

static int first_finished(int count, struct request **requests)
{
    int none = NONE_ACTIVE;
    for (int i = 0; i < count; i++) {
        if (is_finished(requests[i])) return i;
        if (is_pending(requests[i])) none = NONE_YET;
    }
    return none;
}

static int await_first(int count, struct request **requests, enum manner manner)
{
    int first = first_finished(count, requests);
    if (first == NONE_YET && engine_await_bursts()) first = first_finished(count, requests);
    if (first == NONE_YET && manner != WAIT) {
        engine_poll();
        return first_finished(count, requests);
    }
    struct patience patience = {0};
    for (; first == NONE_YET; first = first_finished(count, requests)) engine_wait_turn(&patience);
    return first;
}

static int settle_any(int count, struct request **requests, int *index, int *flag, struct status *status,
                      enum manner manner)
{
    int first = await_first(count, requests, manner);
    *flag = first != NONE_YET;
    *index = first >= 0 ? first : MPI_UNDEFINED;
    if (first == NONE_YET) return MPI_SUCCESS;
    return settle(first >= 0 ? &requests[first] : &(struct request *){NULL}, status, manner);
}

int core_waitany(int count, struct request **requests, int *index, struct status *status)
{
    return settle_any(count, requests, index, &(int){0}, status, WAIT);
}

int core_testany(int count, struct request **requests, int *index, int *flag, struct status *status)
{
    return settle_any(count, requests, index, flag, status, TEST);
}

int core_request_get_status_any(int count, struct request *const *requests, int *index, int *flag,
                                struct status *status)
{
    return settle_any(count, (struct request **)requests, index, flag, status, PEEK);
}

static int settle_some(int count, struct request **requests, int *outcount, int *indices,
                       struct status *statuses, enum manner manner)
{
    int first = await_first(count, requests, manner), result = MPI_SUCCESS;
    *outcount = first == NONE_ACTIVE ? MPI_UNDEFINED : 0;
    for (int i = first; first >= 0 && i < count; i++) {
        if (!is_finished(requests[i])) continue;
        int error = settle(&requests[i], status_at(statuses, *outcount), manner);
        if (unlikely(error | result)) result = record_error(result, error, statuses, *outcount);
        indices[(*outcount)++] = i;
    }
    return result;
}

int core_waitsome(int count, struct request **requests, int *outcount, int *indices, struct status *statuses)
{
    return settle_some(count, requests, outcount, indices, statuses, WAIT);
}

int core_testsome(int count, struct request **requests, int *outcount, int *indices, struct status *statuses)
{
    return settle_some(count, requests, outcount, indices, statuses, TEST);
}

int core_request_get_status_some(int count, struct request *const *requests, int *outcount, int *indices,
                                 struct status *statuses)
{
    return settle_some(count, (struct request **)requests, outcount, indices, statuses, PEEK);
}
