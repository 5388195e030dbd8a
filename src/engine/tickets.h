// The small numbers by which a peer names a rendezvous of this process. They fit in a label's note.
#pragma once
#include "base/compiler.h"

// Starts as all zero.
struct tickets {
    struct rendezvous **holders; // NULL where spare
    uint32_t *spares;
    uint32_t count, spare_count;
};

COLD void tickets_add(struct tickets *tickets);
void tickets_free(struct tickets *tickets);

static inline uint32_t ticket_take(struct tickets *tickets, struct rendezvous *holder)
{
    if (!tickets->spare_count) tickets_add(tickets);
    uint32_t ticket = tickets->spares[--tickets->spare_count];
    tickets->holders[ticket] = holder;
    return ticket;
}

static inline void ticket_give_back(struct tickets *tickets, uint32_t ticket)
{
    tickets->holders[ticket] = NULL;
    tickets->spares[tickets->spare_count++] = ticket;
}

// NULL for any number that is not out, so it may come from a peer.
static inline struct rendezvous *ticket_holder(const struct tickets *tickets, uint32_t ticket)
{
    return ticket < tickets->count ? tickets->holders[ticket] : NULL;
}

static inline uint32_t tickets_out(const struct tickets *tickets)
{
    return tickets->count - tickets->spare_count;
}
