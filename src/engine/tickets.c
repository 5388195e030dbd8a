#include "engine/tickets.h"
#include "base/log.h"
#include "base/memory.h"
#include "engine/transfer.h"

void tickets_add(struct tickets *tickets)
{
    uint32_t count = MAX(64, 2 * tickets->count);
    if (count > 1U << NOTE_BITS) fatal("more than %u long messages are under way at once", tickets->count);
    tickets->holders = reallocate(tickets->holders, count, sizeof(struct rendezvous *));
    tickets->spares = reallocate(tickets->spares, count, sizeof *tickets->spares);
    while (tickets->count < count) ticket_give_back(tickets, tickets->count++);
}

void tickets_free(struct tickets *tickets)
{
    free(tickets->holders);
    free(tickets->spares);
}
