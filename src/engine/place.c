#include "engine/place.h"
#include "engine/early.h"
#include "engine/receive.h"
#include "engine/rendezvous.h"

_Static_assert((int)WIRE_LONG_OFFSET == DRAFT_BYTES, "the data is what follows the head");

static char *place_next(struct peer *from, size_t length)
{
    if (length > from->inflow.missing) return NULL;
    size_t at = from->inflow.missing - length;
    if (!from->inflow.receive) return (char *)from->inflow.arrival->message + at;
    return at + length <= from->inflow.accepted ? place_in(from->inflow.receive, at) : NULL;
}

// It is matched now, as if it had begun with an empty piece, and is delivered as its own next piece.
static void begin_inflow(struct peer *from, uint32_t note, struct wire_first first)
{
    union {
        struct wire_first first;
        char padded[WIRE_LONG_OFFSET];
    } empty = {first};
    receive_first(from, note, &empty.first, sizeof empty);
}

// What is malformed is left for the delivery to refuse.
void *engine_place(struct endpoint *from, uint32_t *label, const void *head, size_t bytes)
{
    struct peer *peer = from->user;
    if (!peer || bytes < WIRE_LONG_OFFSET + WIRE_LONG_DATA) return NULL;
    uint32_t kind = *label >> NOTE_BITS, number = *label & ((1U << NOTE_BITS) - 1);
    size_t length = bytes - WIRE_LONG_OFFSET;
    struct wire_first first = *(const struct wire_first *)head;
    bool begins = kind == WIRE_EAGER ||
                  (kind == WIRE_FIRST && first.length >= length && first.length <= WIRE_LONGEST_EAGER);
    if (begins && !peer->inflow.missing) {
        if (kind == WIRE_EAGER) first = (struct wire_first){.envelope = first.envelope, .length = length};
        begin_inflow(peer, number, first);
        *label = wire_label(kind = WIRE_NEXT, 0);
    }
    char *target = kind == WIRE_NEXT       ? place_next(peer, length)
                   : kind == WIRE_FRAGMENT ? rendezvous_place(peer, number, length)
                                           : NULL;
    peer->placed = target;
    return target;
}
