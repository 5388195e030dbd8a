// What the accumulating calls do to a window's memory, whichever process does it.
//
// One guard serves updates of every length and type. The processor's atomics would cost a short update just
// as much, and would force a long one to go element by element.
#pragma once
#include "data/span.h"
#include "mpi/rma/window.h"

// Beside the values of enum reduce_operation. Its operand is the new value and then the expected one.
enum { COMPARE_AND_SWAP = REDUCE_OPERATION_COUNT };

void wait_for_guard(atomic_bool *guard);

static ALWAYS_INLINE void take_guard(atomic_bool *guard)
{
    // Acquire pairs with drop_guard().
    while (guard && unlikely(atomic_exchange_explicit(guard, true, memory_order_acquire)))
        wait_for_guard(guard);
}

static ALWAYS_INLINE void drop_guard(atomic_bool *guard)
{
    if (guard) atomic_store_explicit(guard, false, memory_order_release); // pairs with take_guard()
}

// The two halves of update_memory(): for short runs, and for all else.
static ALWAYS_INLINE void update_at_once(atomic_bool *guard, int operation, enum element element,
                                         struct span memory, struct span operand, struct span old)
{
    size_t bytes = memory.bytes;
    reduce_kernel *kernel = operation == COMPARE_AND_SWAP ? NULL : reduction_kernel(operation, element);
    take_guard(guard);
    if (old.bytes) copy_bytes(old.base, memory.base, bytes);
    if (unlikely(!kernel)) {
        if (!memcmp(memory.base, operand.base + bytes, bytes)) memcpy(memory.base, operand.base, bytes);
    } else if (operand.bytes) {
        kernel(memory.base, operand.base, memory.base, operand.bytes);
    }
    drop_guard(guard);
}
void update_by_blocks(struct win *win, atomic_bool *guard, int operation, enum element element,
                      const struct span *memory, const struct span *operand, const struct span *old);

// Copies `memory` to `old`, unless that is empty, and combines `operand`, which may be shorter, into it. Each
// element changes atomically: under `guard` in a direct window, and otherwise because only its owner does
// this, inside the gate.
static ALWAYS_INLINE void update_memory(struct win *win, atomic_bool *guard, int operation,
                                        enum element element, struct span memory, struct span operand,
                                        struct span old)
{
    enum { SHORT_UPDATE = 8192 };
    if (unlikely(memory.bytes > SHORT_UPDATE || memory.layout || operand.layout || old.layout))
        update_by_blocks(win, guard, operation, element, ON_STACK(memory), ON_STACK(operand), ON_STACK(old));
    else
        update_at_once(guard, operation, element, memory, operand, old);
}
