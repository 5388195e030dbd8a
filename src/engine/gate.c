#include "engine/gate.h"
#include "base/clock.h"
#include "base/settings.h"
#include "base/thread.h"
#include "engine/control.h"
#include "engine/favour.h"
#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct gate gate;

// Held by the helper while it has claimed the gate and, when locking, by whoever is inside unfavoured.
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_uintptr_t holder;
static struct favour *holders_favour; // or NULL
static atomic_int queued;

// The threads in gate_sleep(), when locking. Their bell lasts until the last of them is back.
static struct {
    int count, bell;
    bool roused;
} sleepers;

void gate_open(bool threads)
{
    // The control thread needs membarrier too, but is not worth a mutex.
    gate.detour = gate.locking = (!favour_open() && settings.background_progress) || threads;
}

ALWAYS_INLINE bool gate_lock_by_favour(void)
{
    // The favoured thread's nested entries must leave it inside.
    if (atomic_load_explicit(&holder, memory_order_relaxed) == thread_identity()) return true;
    struct favour *favour = favour_enter();
    if (unlikely(!favour)) return false;
    holders_favour = favour;
    atomic_store_explicit(&holder, thread_identity(), memory_order_relaxed);
    return true;
}

void gate_lock(void)
{
    if (gate_lock_by_favour()) return;
    if (pthread_mutex_trylock(&mutex)) {
        queued++;
        pthread_mutex_lock(&mutex);
        queued--;
    }
    favour_note_entry();
    holders_favour = NULL;
    atomic_store_explicit(&holder, thread_identity(), memory_order_relaxed);
}

static ALWAYS_INLINE void unlock(void)
{
    atomic_store_explicit(&holder, 0, memory_order_relaxed);
    if (likely(holders_favour))
        favour_leave(holders_favour);
    else
        pthread_mutex_unlock(&mutex);
}

void gate_rouse(void)
{
    if (likely(!sleepers.count) || sleepers.roused) return;
    sleepers.roused = true;
    eventfd_write(sleepers.bell, 1);
}

static NO_INLINE void rouse_and_unlock(void)
{
    gate_rouse();
    unlock();
}

void gate_unlock(void)
{
    if (atomic_load_explicit(&gate.depth, memory_order_relaxed)) return;
    if (unlikely(sleepers.count))
        rouse_and_unlock();
    else
        unlock();
}

static int suspend(void)
{
    if (!gate.locking) return 0;
    if (gate.before_others_pass) gate.before_others_pass();
    int depth = atomic_exchange_explicit(&gate.depth, 0, memory_order_relaxed);
    unlock();
    return depth;
}

static void resume(int depth)
{
    if (!gate.locking) return;
    gate_lock();
    atomic_store_explicit(&gate.depth, depth, memory_order_relaxed);
}

void gate_yield(void)
{
    int depth = suspend();
    sched_yield();
    resume(depth);
}

bool gate_sleep(struct pollfd *descriptors, int count, int64_t nanoseconds)
{
    struct timespec limit = clock_timespec(nanoseconds);
    if (!gate.locking) return ppoll(descriptors, count, &limit, NULL);
    if (sleepers.roused) {
        gate_yield(); // to those who have yet to come back
        return true;
    }
    // With no descriptor to spare, the sleep just lasts its time.
    if (!sleepers.count++) sleepers.bell = eventfd(0, EFD_CLOEXEC);
    descriptors[count] = (struct pollfd){.fd = sleepers.bell, .events = POLLIN};
    int depth = suspend();
    bool woken = ppoll(descriptors, count + 1, &limit, NULL);
    resume(depth);
    woken |= sleepers.roused;
    if (--sleepers.count) return woken;
    close(sleepers.bell);
    sleepers.roused = false;
    return woken;
}

// The helper cannot claim again now that the depth is raised.
COLD void gate_attend(void)
{
    if (gate.attention & GATE_CLAIMED) {
        queued++;
        pthread_mutex_lock(&mutex);
        queued--;
        pthread_mutex_unlock(&mutex);
    }
    // A nested entry comes from a callback, in the middle of something.
    if (gate.attention & GATE_ERRANDS && gate.depth == 1) control_serve();
}

static void drop_claim(void)
{
    if (gate.locking) favour_resume();
    gate.attention &= ~GATE_CLAIMED; // pairs with gate_enter()
    pthread_mutex_unlock(&mutex);
}

bool gate_claim(void)
{
    if (atomic_load_explicit(&gate.depth, memory_order_relaxed) || pthread_mutex_trylock(&mutex))
        return false;
    if (!gate.locking) gate.attention |= GATE_CLAIMED;
    // Acquire pairs with gate_leave().
    if (gate.locking ? favour_suspend()
                     : fence_all_threads() && !atomic_load_explicit(&gate.depth, memory_order_acquire))
        return true;
    drop_claim();
    return false;
}

void gate_release(void)
{
    gate_rouse();
    drop_claim();
}

bool gate_wanted(void)
{
    return atomic_load_explicit(&queued, memory_order_relaxed) > 0 || favour_is_ending();
}
