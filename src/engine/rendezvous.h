// Messages that wait for their receive. The sender offers; the receiver then divides the work. The first part
// is the sender's to move, by a put or in fragments; the rest the receiver gets for itself.
//
// Within a node, the receiver would be idle until its answer had come back as a fragment. So where the last
// offer found its receive waiting and went in fragments, the next brings its first one along, as a sample.
// That is dropped if it cannot be used at once.
#pragma once
#include "engine/peer.h"

void rendezvous_init(void);
void rendezvous_finish(void);
// With the network drained. The offers that are open will be sent in fragments.
void rendezvous_forget_keys(void);
// A send that waits only because it is synchronous may bring its data.
void rendezvous_offer(struct peer *to, struct transfer *send, bool may_bring_data);
void rendezvous_cancel(struct transfer *send);
// `awaited`: the receive was there first. Says whether the caller is to store the `sample` bytes that came
// with the offer.
bool rendezvous_accept(struct peer *from, struct transfer *receive, const struct wire_offer *offer,
                       size_t bytes, bool awaited, size_t sample);
// For the kinds whose label holds one of this process's tickets.
void rendezvous_hear(struct peer *from, enum wire_kind kind, uint32_t ticket, const void *message,
                     size_t bytes);
// Where the data of a fragment that has begun to arrive can go, or NULL.
char *rendezvous_place(struct peer *from, uint32_t ticket, size_t length);
// Moves a piece for the first of a peer's movers, unless there is no room.
bool rendezvous_move(struct link *mover);

static inline void tell_taken(struct peer *sender, uint32_t ticket)
{
    peer_tell(sender, wire_label(WIRE_TAKEN, ticket), NULL, 0);
}

static inline bool rendezvous_under_way(void)
{
    return tickets_out(&engine.tickets);
}
