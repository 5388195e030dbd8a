// One thread at a time is inside the engine and everything built on it. The gate is biased towards the
// program's thread, which passes with plain stores; the helper thread pays for both with membarrier.
// Entries nest, so callbacks may call MPI.
#pragma once
#include "base/compiler.h"
#include <stdatomic.h>

enum { GATE_CLAIMED = 1, GATE_ERRANDS = 2 }; // by a thread of Weft's own; control.h has work to be done

extern INTERNAL struct gate {
    atomic_int depth;                 // the program's nested entries
    atomic_uchar attention;           // why an entry must take the slow way
    bool locking;                     // several program threads, or no membarrier: every entry takes a lock
    bool detour;                      // for the program's calls: `locking`, or they are being profiled
    void (*before_others_pass)(void); // unless NULL, called by a thread that waits, while it is still inside
} gate;

void gate_lock(void);
// The same with no call, or else false; see favour.h.
bool gate_lock_by_favour(void);
void gate_unlock(void);
void gate_attend(void);

// The parts that need no lock.
static ALWAYS_INLINE void gate_step_in(void)
{
    atomic_store_explicit(&gate.depth, atomic_load_explicit(&gate.depth, memory_order_relaxed) + 1,
                          memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst); // the membarrier in gate_claim() makes this a full fence
    // Acquire pairs with gate_release().
    if (unlikely(atomic_load_explicit(&gate.attention, memory_order_acquire))) gate_attend();
}

static ALWAYS_INLINE void gate_step_out(void)
{
    // Release pairs with gate_claim().
    atomic_store_explicit(&gate.depth, atomic_load_explicit(&gate.depth, memory_order_relaxed) - 1,
                          memory_order_release);
}

static ALWAYS_INLINE void gate_enter(void)
{
    if (unlikely(gate.locking)) gate_lock();
    gate_step_in();
}

static ALWAYS_INLINE void gate_leave(void)
{
    gate_step_out();
    if (unlikely(gate.locking)) gate_unlock();
}

// Whether a call would be the outermost, and need no lock. It may then use the next two in place of those.
static ALWAYS_INLINE bool gate_is_free(void)
{
    return !(atomic_load_explicit(&gate.depth, memory_order_relaxed) | gate.detour);
}

// If this is false, there is something to attend to. The call must leave again, and enter as any other.
static ALWAYS_INLINE bool gate_enter_alone(void)
{
    atomic_store_explicit(&gate.depth, 1, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst); // all as in gate_step_in()
    return !atomic_load_explicit(&gate.attention, memory_order_acquire);
}

static ALWAYS_INLINE void gate_leave_alone(void)
{
    atomic_store_explicit(&gate.depth, 0, memory_order_release); // as in gate_step_out()
}

// The rest is for the engine.

void gate_open(bool threads);
// Both let other program threads through, however deeply this one has entered. A sleep says whether it ended
// early, and needs room for one descriptor more.
void gate_yield(void);
struct pollfd;
bool gate_sleep(struct pollfd *descriptors, int count, int64_t nanoseconds);
// Ends those sleeps, as leaving the gate does: this thread may have finished what a sleeper waits for, or
// polled a transport that was armed for it.
void gate_rouse(void);
// The helper's way in. It fails if the program is inside, and the helper gives way when the gate is wanted.
bool gate_claim(void);
void gate_release(void);
bool gate_wanted(void);
