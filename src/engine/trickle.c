#include "engine/trickle.h"
#include <sched.h>

enum { FIRST_CHUNK = 2 * WIRE_CUT, LONGEST_CHUNK = 34 * WIRE_CUT };

// Of the `left` bytes that are still to be written. `marks` is how many more there is room for.
static size_t chunk_length(size_t left, size_t wanted, size_t marks)
{
    if (!marks || left <= wanted + wanted / 2) return left;
    return left - (left - wanted + WIRE_CUT / 2) / WIRE_CUT * WIRE_CUT;
}

bool trickle_send(struct channel *channel, uint32_t label, const struct trickle_head *head,
                  const struct span *data, size_t at, size_t bytes, int trays)
{
    size_t whole = WIRE_LONG_OFFSET + bytes;
    char *message = trays > 1 ? channel_reserve_row(channel, trays) : channel_reserve_long(channel, whole);
    if (!message) return false;
    char *chunk = message + WIRE_LONG_OFFSET;
    struct trickle_mark *mark = trickle_marks(chunk, bytes);
    size_t marks = ((trays - 1) * node.tray_bytes + node.message_limit - whole) / sizeof *mark;
    size_t wanted = at + bytes == data->bytes ? FIRST_CHUNK : LONGEST_CHUNK;
    for (size_t left = bytes, length; left; marks--, wanted = MIN(2 * wanted, LONGEST_CHUNK)) {
        length = chunk_length(left, wanted, marks);
        left -= length;
        if (left) atomic_store_explicit(&mark->length, 0, memory_order_relaxed);
        pack_for(channel, data, at + left, length, chunk);
        chunk += roundup(length, CACHE_LINE);
        if (left + length < bytes) {
            atomic_store_explicit(&mark[-1].length, length, memory_order_release);
        } else {
            memcpy(message, head, offsetof(struct trickle_head, chunk));
            ((struct trickle_head *)message)->chunk = length;
            channel_commit_long(channel, label, whole);
        }
        mark++;
    }
    return true;
}

size_t trickle_await(const struct trickle_mark *mark)
{
    enum { SPINS_PER_YIELD = 4096 * BLINKS_PER_RELAX }; // the writer may have lost its core
    size_t length;
    for (unsigned spins = 1; !(length = atomic_load_explicit(&mark->length, memory_order_acquire)); spins++) {
        cpu_blink();
        if (spins % SPINS_PER_YIELD == 0) sched_yield();
    }
    return length;
}
