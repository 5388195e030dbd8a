#include "mpi/rma/update.h"
#include <sched.h>

void wait_for_guard(atomic_bool *guard)
{
    enum { SPINS_PER_YIELD = 128 };
    for (unsigned spins = 1; atomic_load_explicit(guard, memory_order_relaxed); spins++) {
        cpu_relax();
        if (spins % SPINS_PER_YIELD == 0) sched_yield();
    }
}

// Streaming stores need not wait for the owner's cache to give up the lines that it has read.
static bool streaming_wins(struct win *win, size_t bytes)
{
    enum { IN_PLACE, STREAMING, WAY_COUNT };
    return bytes >= LONG_COPY &&
           trial_turn(habit_trial(win_habit(win, HABIT_UPDATE), bytes), WAY_COUNT, bytes) == STREAMING;
}

// False unless both sides are pairs with padding that a kernel can combine where they lie.
static bool update_padded(atomic_bool *guard, reduce_kernel *packed, const struct span *memory,
                          const struct span *operand)
{
    enum { GUARDED_PAIRS = 16 << 10 };
    const struct layout *layout = memory->layout;
    reduce_kernel *kernel = layout == operand->layout ? reduction_padded_kernel(packed, layout) : NULL;
    if (!kernel) return false;
    size_t block = GUARDED_PAIRS * (size_t)layout->size;
    for (size_t done = 0, at = 0; done < operand->bytes;
         done += block, at += GUARDED_PAIRS * (size_t)layout->extent) {
        take_guard(guard);
        kernel(memory->base + at, operand->base + at, memory->base + at, MIN(block, operand->bytes - done));
        drop_guard(guard);
    }
    return true;
}

// The guard is dropped between blocks, so that a long update does not hold up the short ones. They go
// forwards and backwards by turns, so that an update begins with what the last one left in the cache. One
// that no cache could hold is faster forwards.
void update_by_blocks(struct win *win, atomic_bool *guard, int operation, enum element element,
                      const struct span *memory, const struct span *operand, const struct span *old)
{
    enum { PAGE = 4 << 10, PACKED_BYTES = 16 << 10, GUARDED_BYTES = 256 << 10 };
    _Alignas(CACHE_LINE) char packed_operand[PACKED_BYTES], packed_memory[PACKED_BYTES];
    if (!old->bytes && update_padded(guard, reduction_kernel(operation, element), memory, operand)) return;
    bool streams = guard && !memory->layout && streaming_wins(win, operand->bytes);
    bool turns = memory->bytes > PACKED_BYTES && memory->bytes < LONGEST_CLASS;
    bool backwards = turns && (win->updated_backwards ^= true);
    size_t block = backwards ? MIN(roundup(memory->bytes / 4, PAGE), GUARDED_BYTES) : GUARDED_BYTES;
    // What is gone over twice must stay in the nearest cache.
    if (memory->layout || operand->layout || streams || (old->bytes && operand->bytes)) block = PACKED_BYTES;
    block -= block % (size_t)element_layouts[element].size;
    size_t last = backwards ? (memory->bytes - 1) / block * block : 0;
    for (size_t done = 0; done < memory->bytes; done += block) {
        size_t at = backwards ? last - done : done, bytes = MIN(block, memory->bytes - at);
        size_t changed = at < operand->bytes ? MIN(bytes, operand->bytes - at) : 0;
        char *here = memory->layout ? packed_memory : memory->base + at;
        if (operand->layout) span_pack(operand, at, changed, packed_operand);
        take_guard(guard);
        if (memory->layout) span_pack(memory, at, bytes, here);
        if (old->bytes) span_unpack(old, at, bytes, here);
        if (changed) {
            const char *incoming = operand->layout ? packed_operand : operand->base + at;
            char *out = streams && changed >= CACHE_LINE ? packed_memory : here;
            reduction_kernel(operation, element)(out, incoming, here, changed);
            if (out != here) reduction_kernels->stream(here, out, changed);
            if (memory->layout) span_unpack(memory, at, changed, here);
        }
        drop_guard(guard);
    }
}
