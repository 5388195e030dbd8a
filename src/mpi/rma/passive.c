// Synchronisation in which the target takes no part: locks and flushes.
#include "base/clock.h"
#include "core/one_sided.h"
#include "mpi/rma/order.h"

static void drop_lock(struct guard *guard, enum epoch kind)
{
    atomic_fetch_sub(&guard->holders, kind == EPOCH_EXCLUSIVE ? HELD_EXCLUSIVELY : 1);
}

static bool try_shared(struct guard *guard)
{
    int holders = atomic_load_explicit(&guard->holders, memory_order_relaxed);
    while (holders != HELD_EXCLUSIVELY)
        if (atomic_compare_exchange_weak(&guard->holders, &holders, holders + 1)) return true;
    return false;
}

static bool anyone_holds_all(const struct win *win)
{
    for (int rank = 0; rank < win->size; rank++)
        if (win->guards[rank].holds_all) return true;
    return false;
}

// This and try_lock_all() each write their own word and then read the other's, so at least one gives way.
static bool try_exclusive(const struct win *win, struct guard *guard)
{
    if (guard->holders || !atomic_compare_exchange_strong(&guard->holders, &(int){0}, HELD_EXCLUSIVELY))
        return false;
    if (likely(!anyone_holds_all(win))) return true;
    drop_lock(guard, EPOCH_EXCLUSIVE);
    return false;
}

// Readers who poll would otherwise keep a writer out for ever. But the writer may be waiting for a holder who
// is waiting for this process, so the courtesy is short.
static void let_writers_go_first(const struct guard *guard)
{
    if (likely(!atomic_load_explicit(&guard->writers_waiting, memory_order_relaxed))) return;
    int64_t end = clock_now() + MILLISECOND;
    for (struct patience patience = {0}; guard->writers_waiting && clock_now() < end;)
        win_wait_for_word(&patience);
}

static void lock_guard(const struct win *win, struct guard *guard, enum epoch kind)
{
    if (kind == EPOCH_SHARED) {
        let_writers_go_first(guard);
        for (struct patience patience = {0}; !try_shared(guard);) win_wait_for_word(&patience);
    } else if (unlikely(!try_exclusive(win, guard))) {
        guard->writers_waiting++;
        for (struct patience patience = {0}; anyone_holds_all(win) || !try_exclusive(win, guard);)
            win_wait_for_word(&patience);
        guard->writers_waiting--;
    }
}

static int acquire(struct win *win, struct target *target, enum epoch kind)
{
    int error = MPI_SUCCESS;
    target->epoch = EPOCH_AWAITED;
    if (win->guards) {
        lock_guard(win, &win->guards[rank_of(win, target)], kind);
    } else {
        order_send(win, target, kind == EPOCH_EXCLUSIVE ? ORDER_LOCK_EXCLUSIVE : ORDER_LOCK_SHARED);
        error = win_settle(win, target, false);
    }
    target->epoch = kind;
    return error;
}

static void release(struct win *win, struct target *target)
{
    enum epoch kind = target->epoch;
    target->epoch = EPOCH_NONE;
    if (kind != EPOCH_SHARED && kind != EPOCH_EXCLUSIVE) return;
    if (win->guards)
        drop_lock(&win->guards[rank_of(win, target)], kind);
    else
        order_send(win, target, ORDER_UNLOCK);
}

int win_admit(struct win *win, struct target *target)
{
    if (target->epoch == EPOCH_LOCK_DUE) return acquire(win, target, EPOCH_SHARED);
    if (target->epoch == EPOCH_POST_DUE) win_await_post(win, target);
    for (struct patience patience = {0}; target->epoch == EPOCH_AWAITED;) engine_wait_turn(&patience);
    if (target->epoch != EPOCH_NONE || win_admits_at_once(win, target)) return MPI_SUCCESS;
    return fail(MPI_ERR_RMA_SYNC, "no fence, lock or MPI_Win_start has opened an epoch on rank %d",
                rank_of(win, target));
}

int core_win_lock(int lock_type, int rank, int assertions, struct win *win)
{
    if (lock_type != MPI_LOCK_SHARED && lock_type != MPI_LOCK_EXCLUSIVE)
        return fail(MPI_ERR_LOCKTYPE, "lock_type is %d, not MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE",
                    lock_type);
    int error = win_check_assertions(assertions, MPI_MODE_NOCHECK);
    if (!error && !win->lock_count) error = win_check_no_access(win);
    if (error || rank == MPI_PROC_NULL) return error;
    struct target *target = &win->targets[rank];
    if (target->epoch != EPOCH_NONE)
        return fail(MPI_ERR_RMA_SYNC, "this process has already locked rank %d", rank);
    win->fenced = false;
    win->lock_count++;
    if (!(assertions & MPI_MODE_NOCHECK))
        return acquire(win, target, lock_type == MPI_LOCK_SHARED ? EPOCH_SHARED : EPOCH_EXCLUSIVE);
    target->epoch = EPOCH_UNCHECKED;
    return MPI_SUCCESS;
}

static ALWAYS_INLINE bool holds_lock(const struct win *win, int rank)
{
    return win->targets[rank].epoch != EPOCH_NONE && !win->started;
}

static ALWAYS_INLINE int check_locked(const struct win *win, int rank)
{
    if (likely(holds_lock(win, rank))) return MPI_SUCCESS;
    return fail(MPI_ERR_RMA_SYNC, "this process has not locked rank %d", rank);
}

// Of one target, or of all if it is NULL.
static ALWAYS_INLINE int flush(struct win *win, struct target *target, bool remotely)
{
    if (likely(!win->used)) {
        if (remotely) win_order_memory(win);
        win_give_way(win);
        return MPI_SUCCESS;
    }
    bool waits = target ? target->pending || (remotely && target->unconfirmed) : win->pending;
    int error = win_settle(win, target, remotely);
    if (!waits) win_give_way(win);
    return error;
}

// Of one target, or of all if it is NULL. An order to unlock follows the operations, and its reply confirms
// them. A word in shared memory must wait for them.
static ALWAYS_INLINE int unlock(struct win *win, struct target *target)
{
    int error = win->guards && !win->direct ? win_settle(win, target, true) : MPI_SUCCESS;
    // Release pairs with anyone_holds_all().
    if (!target && win->guards)
        atomic_store_explicit(&win->guards[win->rank].holds_all, false, memory_order_release);
    if (target) release(win, target);
    for (int rank = 0; !target && rank < win->size; rank++) release(win, &win->targets[rank]);
    win->unflushed |= STORES; // the program's own
    return error ? error : flush(win, target, true);
}

int core_win_unlock(int rank, struct win *win)
{
    if (rank == MPI_PROC_NULL) return MPI_SUCCESS;
    if (win->locked_all)
        return fail(MPI_ERR_RMA_SYNC, "only MPI_Win_unlock_all ends MPI_Win_lock_all's epoch");
    int error = check_locked(win, rank);
    if (error) return error;
    win->lock_count--;
    return unlock(win, &win->targets[rank]);
}

static bool anyone_holds_exclusively(const struct win *win)
{
    for (int rank = 0; rank < win->size; rank++)
        if (win->guards[rank].holders == HELD_EXCLUSIVELY) return true;
    return false;
}

// All or none: to wait while holding some could block the very process that is being waited for.
static bool try_lock_all(struct win *win)
{
    for (int rank = 0; rank < win->size; rank++) let_writers_go_first(&win->guards[rank]);
    if (anyone_holds_exclusively(win)) return false;
    win->guards[win->rank].holds_all = true;
    if (likely(!anyone_holds_exclusively(win))) return true;
    win->guards[win->rank].holds_all = false;
    return false;
}

int core_win_lock_all(int assertions, struct win *win)
{
    int error = win_check_assertions(assertions, MPI_MODE_NOCHECK);
    if (error || (error = win_check_no_access(win))) return error;
    bool checks = !(assertions & MPI_MODE_NOCHECK);
    enum epoch epoch = checks && !win->guards ? EPOCH_LOCK_DUE : EPOCH_UNCHECKED;
    for (struct patience patience = {0}; checks && win->guards && !try_lock_all(win);)
        win_wait_for_word(&patience);
    win->fenced = false;
    win->locked_all = true;
    for (int rank = 0; rank < win->size; rank++) win->targets[rank].epoch = epoch;
    return win_admit(win, own_target(win)); // the program may now load and store there
}

static int check_any_locked(const struct win *win)
{
    return likely(is_locked(win)) ? MPI_SUCCESS
                                  : fail(MPI_ERR_RMA_SYNC, "this process holds no lock on the window");
}

int core_win_unlock_all(struct win *win)
{
    if (!win->locked_all) return fail(MPI_ERR_RMA_SYNC, "no MPI_Win_lock_all has opened an epoch");
    win->locked_all = false;
    return unlock(win, NULL);
}

static NO_INLINE int flush_any_rank(struct win *win, int rank, bool remotely)
{
    if (unlikely(rank == MPI_PROC_NULL)) return MPI_SUCCESS;
    int error = check_locked(win, rank);
    return unlikely(error) ? error : flush(win, &win->targets[rank], remotely);
}

static ALWAYS_INLINE int flush_rank(struct win *win, int rank, bool remotely)
{
    bool has_no_orders = is_member(win, rank) && holds_lock(win, rank) && !win->used;
    return likely(has_no_orders) ? flush(win, NULL, remotely) : flush_any_rank(win, rank, remotely);
}

ALWAYS_INLINE int core_win_flush(int rank, struct win *win)
{
    return flush_rank(win, rank, true);
}

ALWAYS_INLINE int core_win_flush_local(int rank, struct win *win)
{
    return flush_rank(win, rank, false);
}

int core_win_flush_all(struct win *win)
{
    int error = check_any_locked(win);
    return error ? error : flush(win, NULL, true);
}

int core_win_flush_local_all(struct win *win)
{
    int error = check_any_locked(win);
    return error ? error : flush(win, NULL, false);
}

int core_win_sync(struct win *win)
{
    win_give_way(win);
    atomic_thread_fence(memory_order_seq_cst);
    return MPI_SUCCESS;
}
