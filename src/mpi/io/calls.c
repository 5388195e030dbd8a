// Every call that reads or writes is an order for one access, and a way to wait for it.
#include "core/io.h"
#include "mpi/io/access.h"
#include "mpi/request.h"

static int report(struct request *request, struct status *status)
{
    return access_report(request->state, status);
}

static int destroy(struct request *request)
{
    access_destroy(request->state);
    return MPI_SUCCESS;
}

static const struct subject *subject(const struct request *request)
{
    return &((const struct access *)request->state)->file->subject;
}

static const struct request_class file_request = {
    .report = report, .cancel = request_cancel_too_late, .destroy = destroy, .subject = subject};

static void start_in_background(struct access *access, struct completion *completion)
{
    access_start(access, completion);
    if (!completion->done) engine_continue_in_background(access->data.bytes);
}

static int wait_for(struct access *access, struct status *status)
{
    engine_wait(&access->completion);
    int error = access_report(access, status);
    access_destroy(access);
    return error;
}

// The call is blocking unless it wants a request.
static int perform(struct file *file, struct access_order order, struct status *status,
                   struct request **request)
{
    struct access *access;
    int error;
    if (!request && access_at_once(file, &order, status, &error)) return error;
    error = access_create(file, &order, &access);
    if (error) return error;
    if (!request) {
        access->blocking = true;
        access_start(access, &access->completion);
        return wait_for(access, status);
    }
    *request = request_create(&file_request, file->comm);
    (*request)->state = access;
    start_in_background(access, &(*request)->completion);
    return MPI_SUCCESS;
}

static int begin(struct file *file, struct access_order order)
{
    if (file->split) return fail(MPI_ERR_IO, "a split collective call on this file has begun and not ended");
    int error = access_create(file, &order, &file->split);
    if (!error) start_in_background(file->split, &file->split->completion);
    return error;
}

static int end(struct file *file, bool writing, enum positioning positioning, struct status *status)
{
    struct access *access = file->split;
    if (!access || access->order.writing != writing || access->order.positioning != positioning)
        return fail(MPI_ERR_IO, "no split collective call of this kind has begun on this file");
    file->split = NULL;
    return wait_for(access, status);
}

// clang-format off
#define DATA(qualifier) qualifier void *buf, int64_t count, struct datatype *datatype
#define FORMS struct status *status, enum form form, struct request **request
#define ORDER(writing, collective, positioning, offset)                                                      \
    ((struct access_order){writing, collective, positioning, offset, buf, count, datatype})

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarations
#define EITHER_FORM(name, order, ...)                                                                        \
    int core_file_##name(struct file *file, __VA_ARGS__, FORMS)                                              \
    {                                                                                                        \
        return perform(file, order, status, form == FORM_BLOCKING ? NULL : request);                         \
    }

#define SPLIT(name, qualifier, writing, positioning, offset, ...)                                            \
    int core_file_##name##_begin(struct file *file, __VA_ARGS__)                                             \
    {                                                                                                        \
        return begin(file, ORDER(writing, true, positioning, offset));                                       \
    }                                                                                                        \
    int core_file_##name##_end(struct file *file, qualifier void *buf, struct status *status)                \
    {                                                                                                        \
        (void)buf;                                                                                           \
        return end(file, writing, positioning, status);                                                      \
    }

#define CALLS(verb, qualifier, writing)                                                                      \
    EITHER_FORM(verb, ORDER(writing, false, AT_OWN_POINTER, 0), DATA(qualifier))                             \
    EITHER_FORM(verb##_all, ORDER(writing, true, AT_OWN_POINTER, 0), DATA(qualifier))                        \
    EITHER_FORM(verb##_at, ORDER(writing, false, AT_OFFSET, offset), int64_t offset, DATA(qualifier))        \
    EITHER_FORM(verb##_at_all, ORDER(writing, true, AT_OFFSET, offset), int64_t offset, DATA(qualifier))     \
    EITHER_FORM(verb##_shared, ORDER(writing, false, AT_SHARED_POINTER, 0), DATA(qualifier))                 \
    SPLIT(verb##_all, qualifier, writing, AT_OWN_POINTER, 0, DATA(qualifier))                                \
    SPLIT(verb##_at_all, qualifier, writing, AT_OFFSET, offset, int64_t offset, DATA(qualifier))             \
    SPLIT(verb##_ordered, qualifier, writing, AT_SHARED_POINTER, 0, DATA(qualifier))                         \
    int core_file_##verb##_ordered(struct file *file, DATA(qualifier), struct status *status)                \
    {                                                                                                        \
        return perform(file, ORDER(writing, true, AT_SHARED_POINTER, 0), status, NULL);                      \
    }
// NOLINTEND(bugprone-macro-parentheses)

CALLS(read, , false)
CALLS(write, const, true)
// clang-format on
