#include "engine/favour.h"
#include "base/counters.h"
#include "base/thread.h"
#include <linux/membarrier.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FIRST_STREAK = 256, LONGEST_STREAK = 64 << 10, MOST_THREADS = 8, NAP_MICROSECONDS = 50 };

// Each is one thread's for good, since a thread may write `inside` long after it has last been favoured.
struct favour {
    uintptr_t thread;
    atomic_bool inside;
};

static struct favour nobody;
static _Atomic(struct favour *) favoured = &nobody;
static atomic_bool ending;

static struct {
    struct favour of[MOST_THREADS], *suspended;
    uintptr_t last_thread;
    unsigned streak, needed;
} favours;

static bool membarrier(int command)
{
    return !syscall(SYS_membarrier, command, 0, 0);
}

bool favour_open(void)
{
    favours.needed = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) ? FIRST_STREAK : 0;
    return favours.needed;
}

bool fence_all_threads(void)
{
    return membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
}

ALWAYS_INLINE struct favour *favour_enter(void)
{
    struct favour *favour = atomic_load_explicit(&favoured, memory_order_acquire);
    if (unlikely(favour->thread != thread_identity())) return NULL;
    atomic_store_explicit(&favour->inside, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst); // fence_all_threads() makes this a full fence
    // Acquire pairs with favour_resume().
    if (likely(atomic_load_explicit(&favoured, memory_order_acquire) == favour)) return favour;
    favour_leave(favour);
    return NULL;
}

ALWAYS_INLINE void favour_leave(struct favour *favour)
{
    atomic_store_explicit(&favour->inside, false, memory_order_release); // pairs with whoever ends the favour
}

bool favour_is_ending(void)
{
    return atomic_load_explicit(&ending, memory_order_relaxed);
}

// Afterwards, that thread is seen to be inside, or will see that it is not favoured.
static struct favour *withdraw(void)
{
    enum { NAPS_FOR_ANY_STORE_TO_LAND = 200 };
    struct favour *favour = atomic_exchange(&favoured, &nobody);
    if (favour == &nobody || fence_all_threads()) return favour;
    favours.needed = 0;
    for (int i = 0; i < NAPS_FOR_ANY_STORE_TO_LAND; i++) usleep(NAP_MICROSECONDS);
    return favour;
}

static COLD void end_favour(void)
{
    enum { YIELDS = 100 };
    const struct favour *favour = withdraw();
    ending = true;
    for (int i = 0; i < YIELDS && favour->inside; i++) sched_yield();
    while (favour->inside) usleep(NAP_MICROSECONDS);
    ending = false;
    // That has cost microseconds on every core that runs a thread, so the next must be earned by more.
    favours.needed = MIN(4 * favours.needed, LONGEST_STREAK);
}

static COLD void begin_favour(uintptr_t thread)
{
    for (struct favour *favour = favours.of; favour < favours.of + MOST_THREADS; favour++) {
        if (!favour->thread) favour->thread = thread;
        if (favour->thread != thread) continue;
        favoured = favour;
        counters.favoured_threads++;
        return;
    }
}

void favour_note_entry(void)
{
    uintptr_t self = thread_identity();
    if (self != favours.last_thread) {
        if (unlikely(atomic_load_explicit(&favoured, memory_order_relaxed) != &nobody)) end_favour();
        favours.last_thread = self;
        favours.streak = 0;
    } else if (favours.streak < favours.needed && unlikely(++favours.streak == favours.needed)) {
        begin_favour(self);
    }
}

bool favour_suspend(void)
{
    favours.suspended = withdraw();
    if (favours.suspended->inside) return false;
    if (!favours.needed) favours.suspended = &nobody;
    return true;
}

void favour_resume(void)
{
    favoured = favours.suspended;
}
