// From MPI's arguments to a `struct call`, and from there to a run in any of the three forms.
#pragma once
#include "engine/engine.h"
#include "mpi/datatype.h"
#include "mpi/request.h"
#include "mpi/scratch.h"

extern INTERNAL const struct request_class immediate_collective, persistent_collective;

// The error of a run that did not end with OUTCOME_OK.
COLD int collective_failure(const struct run *run, enum outcome outcome);
COLD int refuse_aliases(void);

static ALWAYS_INLINE int collective_run(struct coll_context *context, const struct call *call)
{
    struct completion completion;
    completion.then = NULL;
    struct run *run = run_create(context, call, false);
    run_start(run, &completion);
    if (!completion.done) engine_wait(&completion);
    int error =
        likely(completion.outcome == OUTCOME_OK) ? MPI_SUCCESS : collective_failure(run, completion.outcome);
    run_free(run);
    return error;
}

static ALWAYS_INLINE struct request *collective_start(struct comm *comm, struct coll_context *context,
                                                      const struct call *call)
{
    // The request comes second, so that the peers need not wait for it.
    struct run *run = run_create_immediate(context, call);
    struct request *request = request_create(&immediate_collective, comm);
    request->run = run;
    run_start(run, &request->completion);
    if (!request->completion.done) run_continue_in_background(run);
    return request;
}

static ALWAYS_INLINE int collective_launch(struct comm *comm, const struct call *call, enum form form,
                                           struct request **request)
{
    if (form == FORM_BLOCKING) return collective_run(&comm->context, call);
    if (form == FORM_IMMEDIATE) {
        *request = collective_start(comm, &comm->context, call);
    } else {
        *request = request_create_inactive(&persistent_collective, comm);
        (*request)->run = run_create(&comm->context, call, true);
    }
    return MPI_SUCCESS;
}

// With no layout, it is empty. This names every field: gcc would otherwise clear the side in memory, and copy
// it by vectors that have to wait for the stores of its fields.
static ALWAYS_INLINE struct side side_of_layout(const void *buffer, int64_t count, struct layout *layout)
{
    return (struct side){layout ? (char *)buffer : NULL, layout ? count : 0, layout, 0, NULL, NULL, NULL};
}

// A datatype is NULL where the table found its side meaningless.
static ALWAYS_INLINE struct side side_of(const void *buffer, int64_t count, const struct datatype *datatype)
{
    if (datatype && !datatype->layout) __builtin_unreachable();
    return side_of_layout(buffer, count, datatype ? datatype->layout : NULL);
}

static inline struct side side_of_blocks(const void *buffer, int blocks, const int64_t *counts,
                                         const int64_t *displacements, const struct datatype *datatype)
{
    if (!datatype) return side_of(NULL, 0, NULL);
    return (struct side){(char *)buffer, 0, datatype->layout, blocks, counts, displacements, NULL};
}

// The layouts go into `space`. An empty block's datatype may be NULL.
struct side side_of_typed_blocks(const void *buffer, int blocks, const int64_t *counts,
                                 const int64_t *displacements, struct datatype *const *datatypes,
                                 struct scratch *space);

static inline int call_root(int root)
{
    return likely(root >= 0) ? root : root == MPI_ROOT ? ROOT_HERE : ROOT_BESIDE;
}

// For the table: which arguments mean anything on this process.
static inline bool is_root(const struct comm *comm, int root)
{
    return root == comm->own_root;
}

static ALWAYS_INLINE bool is_in_place(const struct comm *comm, const void *buffer)
{
    return buffer == MPI_IN_PLACE && !comm_is_inter(comm);
}

// Whether this process sends its own block to the root, or gets one from it.
static inline bool has_own_block(const struct comm *comm, int root, const void *buffer)
{
    return root >= 0 && !(is_root(comm, root) && buffer == MPI_IN_PLACE);
}
