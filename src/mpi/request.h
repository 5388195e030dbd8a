// Requests: what the wait and test calls know of any operation.
#pragma once
#include "mpi/comm.h"

struct request;

struct request_class {
    // Only persistent requests have this. It makes `completion.done` false until the operation ends.
    int (*start)(struct request *);
    // Once it is done: fills in the status and returns the result. May be called more than once.
    int (*report)(struct request *, struct status *);
    // While it is active. Without this, the operation cannot be cancelled.
    int (*cancel)(struct request *);
    // Releases what it holds, other than its communicator. May be NULL. If the program has freed the request,
    // this is called as it completes, perhaps on the helper thread.
    int (*destroy)(struct request *);
    // If the program frees it while it is active, and that is not simply request_abandon().
    int (*abandon)(struct request *);
    // Whose handler hears of a failure, if that is not the communicator's.
    const struct subject *(*subject)(const struct request *);
    bool plain_status; // persistent, and on success `report` gives just an empty status, or the transfer's
    bool partitioned;  // it tells its watchers for itself when it starts
    bool receives;     // its `transfer` is a receive, which is cancelled at the end if it has been abandoned
};

struct request {
    struct handle handle;
    const struct request_class *class;
    struct comm *comm; // whose handler hears of a failure
    bool inactive;     // persistent, and not started; it then counts as done
    union {
        struct run *run;
        void *state;
    };
    union {
        struct completion completion;
        struct transfer transfer;
    };
    struct envelope envelope; // of a persistent transfer
    struct link orphan;
};

extern INTERNAL struct handle_table request_handles;
// The operations that were over before they needed a request all share these.
extern INTERNAL struct request *request_done, *request_from_nobody;
enum { HANDLE_REQUEST_DONE = HANDLE_REQUEST_NULL + 1 };

void requests_start(void);

static ALWAYS_INLINE struct request *request_create(const struct request_class *class, struct comm *comm)
{
    struct request *request = handle_take(&request_handles);
    request->class = class;
    request->comm = object_retain(comm);
    request->completion.then = NULL;
    return request;
}

static inline struct request *request_create_inactive(const struct request_class *class, struct comm *comm)
{
    struct request *request = request_create(class, comm);
    request->inactive = request->completion.done = true;
    return request;
}

// For a request that is not inactive, once its class has released its part.
static ALWAYS_INLINE void request_recycle(struct request *request)
{
    struct comm *comm = request->comm;
    handle_recycle(&request_handles, request);
    comm_release(comm);
}

// For a request that is done. With `consume`, it becomes inactive, or is destroyed and set to NULL.
int request_settle(struct request **request, struct status *status, bool consume);

COLD int request_refuse_repeated(void);

// Returns `error`, which the handler of the request's communicator will hear of.
COLD int request_fail(const struct request *request, int error);

// For a request that is done.
int request_destroy(struct request *request);
// Nobody will wait for it: it is destroyed when it completes.
void request_abandon(struct request *request);
// Waits for the abandoned sends of a communicator or a session. NULL stands for the world model.
void requests_await_abandoned(const void *owner);
// Cancels the abandoned receives, and waits for all that is left.
void requests_stop(void);

// For the classes that need nothing more.
int request_report_empty(struct request *request, struct status *status);
int request_report_nobody(struct request *request, struct status *status);
int request_cancel_too_late(struct request *request);
