#include "transports/shm/trays.h"
#include "base/pages.h"
#include <string.h>

void trays_init(struct trays *trays, int peer)
{
    *trays = (struct trays){.memory = node_trays(node.me, peer),
                            .handed_back = &node_ring(peer, node.me)->handed_back,
                            .handed_back_to_us = &node_ring(node.me, peer)->handed_back};
    // A rank that sends to itself is both ends, and starts with one end's trays.
    for (; trays->count < TRAY_COUNT / 2; trays->count++)
        trays->held[trays->count] = trays->count + (node.me < peer) * TRAY_COUNT / 2;
}

int trays_collect(struct trays *trays)
{
    unsigned word =
        atomic_load_explicit(trays->handed_back_to_us, memory_order_acquire); // pairs with trays_keep()
    for (unsigned fresh = word ^ trays->collected; fresh; fresh &= fresh - 1) {
        memmove(trays->held + 1, trays->held, TRAY_COUNT - 1);
        trays->held[0] = __builtin_ctz(fresh);
        trays->count++;
    }
    trays->lent |= word ^ trays->collected;
    trays->collected = word;
    return trays->count;
}

static void populate_if_due(struct trays *trays, size_t bytes)
{
    enum { POPULATE_AFTER = 4 };
    if (likely(trays->populated) || (bytes <= node.tray_bytes / 4 && ++trays->filled <= POPULATE_AFTER))
        return;
    pages_bring_in(trays->memory, TRAY_COUNT * node.tray_bytes, false);
    trays->populated = true;
}

// Only the lines that were read are in this core's cache. So a message in unequal pieces is answered on the
// same trays, piece for piece, and not in the opposite order.
unsigned trays_choose(struct trays *trays, size_t bytes)
{
    populate_if_due(trays, bytes);
    uint8_t *latest = &trays->held[trays->count - 1], tray = *latest;
    for (uint8_t *at = latest; at >= trays->held; at--) {
        if (trays->read_bytes[*at] != bytes) continue;
        tray = *at;
        for (; at < latest; at++) at[0] = at[1];
        break;
    }
    trays->sent[1] = trays->sent[0];
    return trays->sent[0] = *latest = tray;
}

static void hold_row(struct trays *trays, unsigned first, int length)
{
    while (length--) trays->held[trays->count++] = first + length;
}

int trays_choose_row(struct trays *trays, int wanted)
{
    populate_if_due(trays, node.tray_bytes);
    unsigned held = 0, first = 0;
    int length = 0, others = 0;
    for (int i = 0; i < trays->count; i++) held |= 1U << trays->held[i];
    for (int i = trays->count; i-- && length < wanted;) {
        int adjacent = __builtin_ctz(~(held >> trays->held[i]));
        if (adjacent > length) first = trays->held[i], length = MIN(adjacent, wanted);
    }
    for (int i = 0; i < trays->count; i++)
        if (trays->held[i] - first >= (unsigned)length) trays->held[others++] = trays->held[i];
    trays->count = others;
    hold_row(trays, first, length);
    return length;
}

void trays_keep(struct trays *trays, unsigned first, int length, size_t bytes)
{
    trays->read_bytes[first] = bytes;
    trays->lent &= ~(((1U << length) - 1) << first);
    hold_row(trays, first, length);
    trays->unanswered = 0;
    trays_collect(trays);
    for (; trays->count > TRAY_COUNT - TRAYS_ASSURED; trays->count--) {
        unsigned word = atomic_load_explicit(trays->handed_back, memory_order_relaxed);
        atomic_store_explicit(trays->handed_back, word ^ 1U << trays->held[0], memory_order_release);
        memmove(trays->held, trays->held + 1, TRAY_COUNT - 1);
    }
}
