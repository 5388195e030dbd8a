// In a small window on one node, the members of a fence meet at flags in shared memory. Flags wake no sleeper
// and tell nothing to the diagnosis of hangs. So a member that tires of waiting marks the flag that is not
// yet raised. Everyone reads every flag, and a mark sends them all on to a barrier of messages.
//
// A fence must also know that every put and update has been carried out. Where those go as orders, each flag
// comes with how many its member has sent to each other, and each waits for its own. That saves asking the
// targets. But a member can then leave the fence before its target has, so its next operation there waits.
#include "base/clock.h"
#include "mpi/collective.h"
#include "mpi/rma/order.h"

enum { MARKED = 1, RAISED = 2 }; // a flag's word counts its raisings

// Nobody can be more than one fence ahead, so two sets of flags are enough.
static struct fence_flag *flag_at(const struct win *win, int place)
{
    return &win->guards[place].flags[win->fences % 2];
}

// Gives this member's place. Flags change hands, since a cache may hand a line over to its reader.
static int begin_fence(struct win *win)
{
    return (int)(((uint64_t)win->rank + ++win->fences / 2) % (unsigned)win->size);
}

// False if the flag is marked, which can happen only before it is raised.
static bool await_flag(struct fence_flag *flag, uint64_t raised)
{
    enum { LONGEST_WAIT = 50 * MICROSECOND };
    uint64_t word;
    for (struct patience patience = {0}; (word = flag->word) == raised - RAISED;) {
        if (patience.idle_since && clock_now() - patience.idle_since > LONGEST_WAIT)
            atomic_compare_exchange_strong(&flag->word, &word, word | MARKED);
        else
            win_wait_for_word(&patience);
    }
    return word == raised;
}

NO_INLINE int win_barrier(struct win *win)
{
    return collective_run(&win->comm->context, &(struct call){.collective = COLL_BARRIER});
}

static int meet(struct win *win, int own_place)
{
    _Atomic uint64_t *own = &flag_at(win, own_place)->word;
    uint64_t word = atomic_fetch_add(own, RAISED) + RAISED, raised = word & ~(uint64_t)MARKED;
    bool met = word == raised;
    if (unlikely(win->fences % CALLS_PER_POLL == 0)) engine_poll(); // this member may always come last
    cpu_hold_back();
    for (int place = 0; place < win->size && met; place++)
        met = place == own_place || await_flag(flag_at(win, place), raised);
    if (likely(met)) return MPI_SUCCESS;
    int error = win_barrier(win);
    *own = raised;
    return error;
}

// As meet(), and then this member carries out the orders that it has been sent. Its own flag's line may have
// moved to a reader by then, so it does not read that again.
static int meet_and_tally(struct win *win, int own_place)
{
    struct fence_flag *own = flag_at(win, own_place);
    uint64_t due = 0;
    uint32_t targets = 0;
    for (int rank = 0; rank < win->size; rank++) {
        struct target *target = &win->targets[rank];
        own->orders_sent[rank] = target->orders - target->tallied;
        targets |= (uint32_t)(target->orders != target->tallied) << rank;
        target->tallied = target->orders;
        target->unconfirmed = false;
    }
    own->targets = targets;
    int error = meet(win, own_place);
    win_forget_idle_targets(win);
    if (error) return error;

    for (int place = 0; place < win->size; place++) {
        if (place == own_place) continue;
        targets |= flag_at(win, place)->targets;
        due += flag_at(win, place)->orders_sent[win->rank];
    }
    for (int rank = 0; rank < win->size; rank++) win->targets[rank].lagging = targets >> rank & 1;
    if (!due) return MPI_SUCCESS;
    win->orders_owed += (int64_t)due;
    for (struct patience patience = {0}; win->orders_owed > 0;) engine_wait_turn(&patience);
    // Release pairs with tally_await().
    atomic_store_explicit(&win->guards[win->rank].tallied, win->fences, memory_order_release);
    return MPI_SUCCESS;
}

void tally_await(struct win *win, struct target *target)
{
    _Atomic uint64_t *tallied = &win->guards[rank_of(win, target)].tallied;
    for (struct patience patience = {0}; atomic_load_explicit(tallied, memory_order_acquire) < win->fences;)
        win_wait_for_word(&patience);
    target->lagging = false;
}

int win_quiesce(struct win *win)
{
    // Either way of meeting orders the stores into mapped memory.
    bool unsettled = win->tallying ? win->pending > 0 : win->used != NULL;
    int refusal = unsettled ? win_settle(win, NULL, !win->tallying) : MPI_SUCCESS;
    if (!win->guards || win->size > FENCE_LIMIT) return win_barrier(win) ?: refusal;
    int place = begin_fence(win);
    return (win->tallying ? meet_and_tally(win, place) : meet(win, place)) ?: refusal;
}
