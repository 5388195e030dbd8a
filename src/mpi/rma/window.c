// Making and freeing windows.
#include "base/memcheck.h"
#include "base/memory.h"
#include "base/tree.h"
#include "core/one_sided.h"
#include "mpi/comm_create.h"
#include "mpi/group.h"
#include "mpi/rma/order.h"
#include "transports/shm/node.h"
#include <limits.h>

struct handle_table win_handles = HANDLE_TABLE(HANDLES_WIN, struct win);

// What each member brings.
struct share {
    uint64_t context; // the first member's is taken
    int64_t size, unit;
    uint64_t heap_address; // of the program's memory, or 0 if others cannot map it
    int64_t alignment;     // 0 if its hint is faulty
    int32_t may_scatter, single_elements;
};

// What holds for all of them.
struct terms {
    bool contiguous, adapter_atomics;
    int64_t alignment;
};

static int agree_on_terms(int flavor, int size, const struct share *shares, struct terms *terms)
{
    *terms = (struct terms){.adapter_atomics = flavor != MPI_WIN_FLAVOR_DYNAMIC};
    for (int rank = 0; rank < size; rank++) {
        if (!shares[rank].alignment)
            return fail(MPI_ERR_INFO_VALUE, "rank %d's " ALIGNMENT_KEY " is not a power of two", rank);
        terms->contiguous |= flavor == MPI_WIN_FLAVOR_SHARED && !shares[rank].may_scatter;
        terms->adapter_atomics &= shares[rank].single_elements;
        terms->alignment = MAX(terms->alignment, shares[rank].alignment);
    }
    return MPI_SUCCESS;
}

void win_release(struct win *win)
{
    if (!object_release(win)) return;
    for (int rank = 0; rank < win->size; rank++) {
        if (win->targets[rank].remote) remote_close(win->targets[rank].remote);
        if (win->targets[rank].atomics) remote_close(win->targets[rank].atomics);
    }
    opening_close(&win->opening);
    win_free_memory(win);
    if (win->group) group_release(win->group);
    info_release(win->hints);
    comm_release(win->comm);
    free(win->server);
    free(win->habits);
    tree_destroy(win->regions.tree, free);
    free(win->targets);
    subject_destroy(&win->subject);
    handle_recycle(&win_handles, win);
}

static struct win *assemble(int flavor, const struct comm *parent, const struct share *shares)
{
    struct win *win = object_create(&win_handles);
    win->subject.errhandler = object_retain(errors_are_fatal);
    win->comm =
        comm_create(team_retain(parent->context.team), shares->context, errors_are_fatal, parent->session);
    win->rank = parent->rank;
    win->size = parent->size;
    win->flavor = flavor;
    win->disp_unit = (int)MIN(shares[win->rank].unit, INT_MAX);
    win->refused_by = MPI_PROC_NULL;
    win->targets = allocate_zeroed((size_t)win->size, sizeof *win->targets);
    for (int rank = 0; rank < win->size; rank++)
        win->targets[rank] = (struct target){.size = shares[rank].size, .unit = shares[rank].unit};
    return win;
}

enum mapped { MAPPED_NONE, MAPPED_SOME, MAPPED_ALL };

// Collective: maps what the members have from MPI_Alloc_mem. All get the same result.
static enum mapped map_heaps(struct win *win, const struct share *shares)
{
    bool any = false, all = true;
    for (int rank = 0; rank < win->size; rank++) {
        struct target *target = &win->targets[rank];
        int index = node_index_of(win->comm->peers[rank]);
        any |= shares[rank].heap_address;
        if (rank == win->rank) continue;
        if (shares[rank].heap_address && index >= 0)
            target->base = heap_reach(index, shares[rank].heap_address, (size_t)target->size);
        target->mapped = target->base;
        all &= target->mapped || !target->size;
    }
    if (!any) return MAPPED_NONE;
    bool *verdicts = allocate((size_t)win->size);
    comm_allgather(win->comm, &all, verdicts, sizeof all);
    all = !memchr(verdicts, false, (size_t)win->size);
    free(verdicts);
    return all ? MAPPED_ALL : MAPPED_SOME;
}

// `base` is read for the flavours in which the program brings the memory, and written for the others.
static int create(int flavor, void **base, int64_t size, int64_t unit, const struct info *info,
                  struct comm *comm, struct win **result)
{
    bool allocates = win_allocates(flavor);
    struct share mine = {comm_fresh_id(),
                         size,
                         unit,
                         size && heap_holds(*base, (size_t)size) ? (uintptr_t)*base : 0,
                         allocates ? info_alignment(info) : 1,
                         info_is_true(info, "alloc_shared_noncontig"),
                         info_is_true(info, "acc_single_intrinsic")};
    struct share *shares = allocate_zeroed((size_t)comm->size, sizeof mine);
    struct terms terms;
    int error = comm_allgather(comm, &mine, shares, sizeof mine);
    if (!error) error = agree_on_terms(flavor, comm->size, shares, &terms);
    struct win *win = error ? NULL : assemble(flavor, comm, shares);
    enum mapped mapped = error ? MAPPED_NONE : map_heaps(win, shares);
    free(shares);
    if (error) return error;

    win_take_hints(win, info);
    if (flavor == MPI_WIN_FLAVOR_SHARED)
        info_set(win->hints, "alloc_shared_noncontig", terms.contiguous ? "false" : "true");
    own_target(win)->base = *base;
    error = allocates ? win_allocate_memory(win, terms.contiguous, (size_t)terms.alignment)
                      : win_share_guards(win);
    if (error) {
        win_release(win);
        return error;
    }
    own_target(win)->mapped = true;
    win->direct |= mapped == MAPPED_ALL && win->guards;
    win->tallying =
        flavor == MPI_WIN_FLAVOR_CREATE && mapped == MAPPED_NONE && win->guards && win->size <= FENCE_LIMIT;
    if (terms.adapter_atomics && !win->guards) win_try_adapter_atomics(win);
    if (win->adapter_atomics) info_set(win->hints, "acc_single_intrinsic", "true");
    if (!win->direct) server_start(win);
    *base = own_target(win)->base;
    *result = win;
    return MPI_SUCCESS;
}

int core_win_create(void *base, int64_t size, int64_t unit, struct info *info, struct comm *comm,
                    struct win **win)
{
    if (!base && size) return fail(MPI_ERR_BASE, "base is a null pointer, but size is %lld", (long long)size);
    memcheck_define(base, (size_t)size);
    return create(MPI_WIN_FLAVOR_CREATE, &base, size, unit, info, comm, win);
}

int core_win_allocate(int64_t size, int64_t unit, struct info *info, struct comm *comm, void **base,
                      struct win **win)
{
    *base = NULL;
    return create(MPI_WIN_FLAVOR_ALLOCATE, base, size, unit, info, comm, win);
}

int core_win_allocate_shared(int64_t size, int64_t unit, struct info *info, struct comm *comm, void **base,
                             struct win **win)
{
    *base = NULL;
    return create(MPI_WIN_FLAVOR_SHARED, base, size, unit, info, comm, win);
}

// To an origin it is the whole address space. The target checks what is attached.
int core_win_create_dynamic(struct info *info, struct comm *comm, struct win **win)
{
    return create(MPI_WIN_FLAVOR_DYNAMIC, &(void *){NULL}, INT64_MAX, 1, info, comm, win);
}

int core_win_free(struct win **win)
{
    struct win *self = *win;
    int error = win_check_no_access(self);
    if (error || (error = win_check_not_exposed(self)) ||
        (error = attributes_clear(&self->attributes, self, false)))
        return error;
    error = win_quiesce(self);
    for (struct patience patience = {0}; self->pending;) engine_wait_turn(&patience);
    if (!self->direct) server_stop(self);
    if (error) error_blame(&self->subject);
    object_take_back(self);
    win_release(self);
    *win = NULL;
    return error;
}

int core_win_shared_query(struct win *win, int rank, int64_t *size, int64_t *unit, void **base)
{
    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return fail(MPI_ERR_RMA_FLAVOR, "a dynamic window shares no memory");
    if (rank == MPI_PROC_NULL) {
        rank = 0;
        while (rank < win->size - 1 && !win->targets[rank].size) rank++;
    }
    const struct target *target = &win->targets[rank];
    // Across nodes, MPI_Win_lock_all leaves each lock for the first operation to take, and a load would not.
    bool offered = win->direct || rank == win->rank;
    *size = offered ? target->size : 0;
    *unit = target->unit;
    *base = offered ? target->base : NULL;
    return MPI_SUCCESS;
}
