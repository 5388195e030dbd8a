// For flushes and the ends of epochs: waits until targets have carried out the orders that they were sent.
#include "engine/engine.h"
#include "mpi/rma/order.h"
#include "mpi/scratch.h"

void win_forget_idle_targets(struct win *win)
{
    for (struct target **link = &win->used, *target; (target = *link);) {
        target->listed = target->pending || target->unconfirmed;
        if (target->listed)
            link = &target->next_used;
        else
            *link = target->next_used;
    }
}

// A rank that sends orders here is likely to be waiting for its own count. So this one claims that count's
// line, and serves before it looks.
static void serve_first(struct win *win, int rank)
{
    prefetch_to_write(&win->guards[win->rank].served[rank]);
    cpu_hold_back();
    engine_look_once();
    cpu_hold_back();
}

// Afterwards, the target's orders are carried out once nothing is pending. A count in shared memory saves
// asking, but for long operations, whose waits are timed and may sleep.
static void confirm(struct win *win, struct target *target)
{
    if (!win->tallying || target->pending || target->bytes_entrusted) {
        order_send(win, target, ORDER_CONFIRM);
        return;
    }
    _Atomic uint64_t *served = &win->guards[rank_of(win, target)].served[win->rank];
    uint64_t orders = target->orders;
    if (target->served) serve_first(win, rank_of(win, target));
    for (struct patience patience = {0}; atomic_load_explicit(served, memory_order_acquire) < orders;)
        win_wait_for_word(&patience);
    if (target->orders == orders) target->unconfirmed = false; // or another thread has sent more
}

// Other threads may use and settle targets while this one waits, so the list is shortened only afterwards.
static void settle_all(struct win *win, bool remotely)
{
    int count = 0;
    for (struct target *target = win->used; target; target = target->next_used) count++;
    SCRATCH(space);
    struct target **used = scratch_take(&space, count), *next = win->used;
    for (int i = 0; i < count; next = next->next_used) used[i++] = next;
    for (int i = 0; remotely && i < count; i++)
        if (used[i]->unconfirmed) confirm(win, used[i]);
    for (int i = 0; i < count; i++) target_await(used[i]);
    scratch_release(&space);
    win_forget_idle_targets(win);
}

static NO_INLINE int settle_orders(struct win *win, struct target *target, bool remotely)
{
    if (target) {
        if (remotely && target->unconfirmed) confirm(win, target);
        target_await(target);
    } else {
        settle_all(win, remotely);
    }
    int rank = win->refused_by;
    win->refused_by = MPI_PROC_NULL;
    if (rank == MPI_PROC_NULL) return MPI_SUCCESS;
    return fail(MPI_ERR_RMA_RANGE, "rank %d refused an operation on memory that it has not attached", rank);
}

ALWAYS_INLINE int win_settle(struct win *win, struct target *target, bool remotely)
{
    if (remotely) win_order_memory(win);
    return win->used ? settle_orders(win, target, remotely) : MPI_SUCCESS;
}
