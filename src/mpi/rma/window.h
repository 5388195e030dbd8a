// Windows. A process reaches a target's memory by loads and stores where it has it mapped, and otherwise by
// orders (order.h), which the target's engine serves. Where every process has all of it mapped, the window
// is "direct", and nobody need serve anything. A window on one node keeps its locks in shared memory.
#pragma once
#include "base/memory.h"
#include "data/long_copy.h"
#include "engine/remote.h"
#include "mpi/comm.h"
#include "mpi/info.h"
#include "mpi/op.h"

// What lets this process reach one target, other than a fence.
enum epoch {
    EPOCH_NONE,
    EPOCH_LOCK_DUE,  // MPI_Win_lock_all asks for a distant lock only when that target is first used
    EPOCH_POST_DUE,  // and MPI_Win_start waits for a target's post only then
    EPOCH_AWAITED,   // a thread is waiting for the one or the other
    EPOCH_STARTED,   // from here on, operations may go ahead
    EPOCH_UNCHECKED, // locked with nothing to give back: by MPI_MODE_NOCHECK, or under `holds_all`
    EPOCH_SHARED,
    EPOCH_EXCLUSIVE,
};

enum { HELD_EXCLUSIVELY = -1 };
enum { FENCE_LIMIT = 32 }; // members that meet at flags; each reads them all

// See fence.c.
struct fence_flag {
    _Alignas(2 * CACHE_LINE) _Atomic uint64_t word;
    uint32_t targets; // a bit for each member that has been sent any orders
    uint64_t orders_sent[FENCE_LIMIT];
};

// For each member of a window on one node, in shared memory.
struct guard {
    _Alignas(2 * CACHE_LINE) atomic_int holders; // of its lock, or HELD_EXCLUSIVELY
    atomic_int writers_waiting;
    // It holds every member's lock, shared. With a word of its own, MPI_Win_lock_all moves no cache line.
    _Alignas(2 * CACHE_LINE) atomic_bool holds_all;
    _Alignas(2 * CACHE_LINE) atomic_bool updating;
    _Alignas(2 * CACHE_LINE) _Atomic uint64_t tallied; // the last fence whose orders it has carried out
    _Alignas(2 * CACHE_LINE) _Atomic uint64_t served[FENCE_LIMIT]; // of each origin's `orders`
    struct fence_flag flags[2];
};

// What this process knows of a member.
struct target {
    _Alignas(16) char *base; // if `mapped`
    int64_t size, unit;
    enum epoch epoch;
    bool mapped;
    bool unconfirmed; // it has been sent orders since the last one that it must answer
    bool listed;      // among the window's `used`
    bool trespassed;  // as an origin, it named memory that is not attached here, and has yet to be told
    bool asked;       // for an invitation to its memory
    bool lagging;     // it may not have carried out the orders of the last tally
    uint64_t orders, tallied; // without an answer, that it has been sent: so far, and by the last tally
    uint64_t served;          // of its own `orders` to this process
    int pending;              // operations that are not complete at this end
    int loose;                // those of them that touch its memory at no fixed place among the orders
    // For long puts and gets within a node, which go by order only while the target answers promptly.
    bool trusted;             // it was seen in a call, and has not been late since
    size_t bytes_entrusted;   // by such orders that are pending
    size_t shunned, shunning; // how many more bytes are not to try it, and how many that was last time
    struct target *next_used;
    struct remote *remote;  // for long puts and gets, or NULL
    struct remote *atomics; // with `adapter_atomics`, once it has been needed
};

struct win_region {
    int64_t start, end;
};

// The memory that is attached to a dynamic window.
struct regions {
    void *tree; // of nodes to free()
};

// Of long operations in mapped memory.
enum habit { HABIT_GET, HABIT_PUT, HABIT_UPDATE, HABIT_COUNT };

struct win {
    struct subject subject;
    int rank, size;
    struct target *targets; // [size]
    struct guard *guards;   // [size], or NULL
    bool direct;
    bool tallying;        // its fences count orders
    bool adapter_atomics; // they make every update of an aligned 8-byte element
    struct comm *comm;    // its own

    bool fenced;     // the last fence may have opened an epoch,
    bool fence_used; // and an operation has shown that it did
    bool locked_all, started, exposed;
    int lock_count; // targets locked one by one
    int started_count, *started_ranks;
    int completions_due; // from the origins to which it is exposed

    struct target *used; // those that may have anything pending or unconfirmed
    int pending;         // operations and replies
    int refused_by;      // the rank of a target that refused an operation, or MPI_PROC_NULL
    uint64_t fences;     // so far, at flags
    int64_t orders_owed; // those that have been tallied for this member, less those that it has carried out
    unsigned quiet_calls;
    enum { LOADS = 1, STORES = 2 } unflushed; // what operations have done in mapped memory
    bool updated_backwards;
    struct server *server;
    struct copy_habit *habits; // [HABIT_COUNT], once one has been needed

    int flavor, disp_unit;
    void *memory; // what the window allocated, or NULL
    size_t memory_bytes;
    struct opening opening;
    struct regions regions;
    struct attributes attributes;
    struct info *hints;
    struct group *group; // once it has been needed
};

extern INTERNAL struct handle_table win_handles;

// For a rare call. If the span's own address were taken, it could not stay in registers on the usual way.
#define ON_STACK(it) (&(struct span){(it).base, (it).layout, 0, (it).bytes})

static inline int rank_of(const struct win *win, const struct target *target)
{
    return (int)(target - win->targets);
}

// Or else it is MPI_PROC_NULL.
static inline bool is_member(const struct win *win, int rank)
{
    return (unsigned)rank < (unsigned)win->size;
}

static inline struct target *own_target(const struct win *win)
{
    return &win->targets[win->rank];
}

static inline struct copy_habit *win_habit(struct win *win, enum habit habit)
{
    if (unlikely(!win->habits)) win->habits = allocate_zeroed(HABIT_COUNT, sizeof *win->habits);
    return &win->habits[habit];
}

static inline bool win_allocates(int flavor)
{
    return flavor == MPI_WIN_FLAVOR_ALLOCATE || flavor == MPI_WIN_FLAVOR_SHARED;
}

static inline bool is_locked(const struct win *win)
{
    return win->locked_all || win->lock_count;
}

// The offsets, from where `count` elements are said to be, of their lowest byte and of the end of their
// highest. False if those overflow. There is at least one element, and their size does not overflow.
static inline bool reach_of(const struct layout *layout, int64_t offset, int64_t count,
                            struct win_region *reach)
{
    int64_t last, low;
    if (likely(layout->dense))
        return !__builtin_add_overflow(offset, layout->true_lower_bound, &reach->start) &&
               !__builtin_add_overflow(reach->start, count * layout->size, &reach->end);
    return !__builtin_mul_overflow(count - 1, layout->extent, &last) &&
           !__builtin_add_overflow(offset, layout->true_lower_bound, &low) &&
           !__builtin_add_overflow(low, MIN(last, 0), &reach->start) &&
           !__builtin_add_overflow(low, MAX(last, 0), &reach->end) &&
           !__builtin_add_overflow(reach->end, layout->true_extent, &reach->end);
}

// For the table.
static inline bool op_reads_origin(const struct op *op)
{
    return op->operation != REDUCE_NO_OP;
}

// What was done in mapped memory comes before whatever this process reads or says next. After gets alone,
// that takes less.
static ALWAYS_INLINE void win_order_memory(struct win *win)
{
    if (win->unflushed == LOADS)
        atomic_thread_fence(memory_order_acq_rel);
    else
        atomic_thread_fence(memory_order_seq_cst);
    win->unflushed = 0;
}

enum { CALLS_PER_POLL = 256 };

// For calls that had nothing to wait for. A program may repeat them until another process has acted, which
// may need this one's engine or its core.
static inline void win_give_way(struct win *win)
{
    if (unlikely(!win->direct || ++win->quiet_calls % CALLS_PER_POLL == 0)) engine_poll();
}

// Nothing wakes a process when a word changes, so each of its naps must be as short as the first.
static inline void win_wait_for_word(struct patience *patience)
{
    patience->naps = 0;
    engine_wait_turn(patience);
}

// memory.c
bool win_is_neighbor(const struct win *win, int rank);
// Collective: gives each target its `size` bytes, and maps those that it can.
int win_allocate_memory(struct win *win, bool contiguous, size_t alignment);
// Collective, instead: shares only the guards, if it can.
int win_share_guards(struct win *win);
void win_free_memory(struct win *win);
void win_release(struct win *win);

// spares.c, for a window on one node
// Collective: sets `memory`, which is not cleared, or gives all members false.
bool win_take_spare(struct win *win, size_t bytes, size_t alignment);
// False if the memory is not worth keeping.
bool win_keep_spare(const struct win *win);
void win_discard_spares(void);

// regions.c
bool regions_hold(const struct regions *regions, const struct span *memory);

// properties.c
void win_take_hints(struct win *win, const struct info *info);

// active.c
int win_check_assertions(int assertions, int allowed);
// Fails if an access epoch is open.
int win_check_no_access(const struct win *win);
int win_check_not_exposed(const struct win *win);
void win_await_post(struct win *win, struct target *target);

// fence.c. Collective: returns when every member's operations are complete.
int win_quiesce(struct win *win);
// Collective, by messages alone.
int win_barrier(struct win *win);

// For an operation that has passed all other checks, since it shows that the last fence has opened an epoch
// if nothing else has.
static ALWAYS_INLINE bool win_admits_at_once(struct win *win, const struct target *target)
{
    if (likely(target->epoch >= EPOCH_STARTED) || win->fence_used) return true;
    return win->fence_used = target->epoch == EPOCH_NONE && win->fenced;
}

// passive.c. For an operation on a target that is not ready: waits for what is due, or fails.
int win_admit(struct win *win, struct target *target);
