#include "engine/rendezvous.h"
#include "base/counters.h"
#include "base/log.h"
#include "base/memcheck.h"
#include "boot/boot.h"
#include "engine/direct_copy.h"
#include "engine/intake.h"
#include "engine/keyring.h"
#include "engine/pending.h"
#include "engine/pieces.h"
#include "engine/place.h"
#include "engine/receive.h"
#include "engine/stream.h"

struct rendezvous {
    struct link mover;
    struct transfer *transfer;
    struct peer *peer;
    uint32_t ticket, their_ticket;
    uint32_t key_slot; // as offered to this end
    bool sending;
    int parts_left;
    size_t moved, end;   // the sender's part
    struct lease *lease; // unless the memory is out of the network's reach
    struct rdma rdma;    // this end's put or get, if it has any bytes
};

// A message that ends in a window, with room for the key.
#define WITH_KEY(type)                                                                                       \
    struct {                                                                                                 \
        type head;                                                                                           \
        char key[KEY_LIMIT];                                                                                 \
    }

void rendezvous_init(void)
{
    engine.rendezvous_pool.bytes = sizeof(struct rendezvous);
}

void rendezvous_finish(void)
{
    tickets_free(&engine.tickets);
    pool_drain(&engine.rendezvous_pool);
}

void rendezvous_forget_keys(void)
{
    for (uint32_t ticket = 0; ticket < engine.tickets.count; ticket++) {
        struct rendezvous *self = ticket_holder(&engine.tickets, ticket);
        if (!self || !self->lease) continue;
        registry_release(self->lease);
        self->lease = NULL;
    }
}

static struct rendezvous *open_rendezvous(struct peer *peer, struct transfer *transfer, bool sending)
{
    struct rendezvous *self = pool_take(&engine.rendezvous_pool);
    self->transfer = transfer;
    self->peer = peer;
    self->ticket = ticket_take(&engine.tickets, self);
    self->key_slot = 0;
    self->sending = sending;
    self->moved = self->end = self->rdma.bytes = 0;
    self->rdma.refusal = 0;
    self->lease = NULL;
    engine.offers_open += sending;
    count_unfinished(1);
    return transfer->rendezvous = self;
}

// After a get was refused, and once the sender has done its own part: it is to send everything in fragments.
static COLD void ask_again(struct rendezvous *self)
{
    self->moved = 0;
    self->end += self->rdma.bytes;
    self->rdma.refusal = 0;
    self->parts_left = 1;
    struct wire_grant grant = {.bytes = self->end, .ticket = self->ticket};
    peer_tell(self->peer, wire_label(WIRE_GRANT, self->their_ticket), &grant, sizeof grant);
}

static void queue_fragments(struct rendezvous *self, size_t bytes)
{
    self->moved = self->rdma.bytes = 0;
    self->rdma.refusal = 0;
    self->end = bytes;
    peer_queue_mover(self->peer, &self->mover);
}

static void finish_part(struct rendezvous *self)
{
    if (--self->parts_left) return;
    if (unlikely(self->rdma.refusal)) {
        ask_again(self);
        return;
    }
    struct transfer *transfer = self->transfer;
    if (self->lease) registry_release(self->lease);
    ticket_give_back(&engine.tickets, self->ticket);
    engine.offers_open -= self->sending;
    count_unfinished(-1);
    pool_give(&engine.rendezvous_pool, self);
    complete(&transfer->completion);
}

// Whether the first `bytes` of the transfer's data can be, and are best, moved by put and get.
static bool expose(struct rendezvous *self, size_t bytes, unsigned access)
{
    const struct span *data = &self->transfer->data;
    const struct endpoint *endpoint = self->peer->endpoint;
    if (data->layout || !bytes || bytes < endpoint->direct_from) return false;
    if (self->peer->local) {
        registry_expect_visit(data->base, bytes);
        return true;
    }
    const struct envelope *envelope = &self->transfer->entry.envelope;
    if (envelope->context & CONTEXT_EXACT && envelope->tag & PERSISTENT_TAG)
        self->lease = registry_acquire_lasting(endpoint->transport, data->base, bytes, access,
                                               registry_owner(envelope->context, envelope->tag));
    else
        self->lease = registry_acquire_if_it_pays(endpoint->transport, data->base, bytes, access);
    return self->lease;
}

// Returns the length of the key, which is left out if the peer has it in `slot`.
static size_t describe_window(const struct rendezvous *self, struct wire_window *window, char *key,
                              uint16_t *slot)
{
    window->address = (uintptr_t)self->transfer->data.base;
    if (!self->lease) return 0;
    bool known = false;
    if (slot) *slot = keyring_slot_for(self->peer, self->lease, &known);
    if (known) return 0;
    counters.keys_sent++;
    const struct registration *registration = self->lease->registration;
    memcpy(key, registration->key, registration->key_bytes);
    return registration->key_bytes;
}

static void rdma_done(struct rdma *rdma)
{
    struct rendezvous *self = CONTAINER_OF(rdma, struct rendezvous, rdma);
    if (!self->key_slot) self->peer->endpoint->transport->release_key(rdma->key);
    if (self->sending && rdma->refusal) {
        queue_fragments(self, rdma->bytes);
        return;
    }
    if (self->sending) rdma->bytes = 0;
    if (!self->sending && !rdma->refusal) {
        tell_taken(self->peer, self->their_ticket);
        if (self->transfer->combine.kernel) receive_piece(self->transfer, 0, rdma->bytes, rdma->local);
    }
    finish_part(self);
}

// `window` is the last field of a message that ends at `message_end`.
static void queue_rdma(struct rendezvous *self, size_t from, size_t to, const struct wire_window *window,
                       const char *message_end)
{
    struct endpoint *endpoint = self->peer->endpoint;
    const char *key = (const char *)(window + 1);
    union remote_key imported = self->key_slot
                                    ? keyring_key(self->peer, self->key_slot)
                                    : endpoint->transport->import_key(endpoint, key, message_end - key);
    self->rdma = (struct rdma){.kind = self->sending ? RDMA_PUT : RDMA_GET,
                               .local = self->transfer->data.base + from,
                               .registration = self->lease ? self->lease->registration : NULL,
                               .remote = window->address + from,
                               .key = imported,
                               .bytes = to - from,
                               .notice = self->sending ? wire_label(WIRE_PUT, self->their_ticket) : 0,
                               .done = rdma_done};
    peer_queue_mover(self->peer, &self->mover);
}

static bool offer_with_sample(struct peer *to, const struct wire_offer *offer, const struct transfer *send)
{
    if (!to->wants_sample || !to->local) return false;
    to->wants_sample = false;
    struct channel *channel = channel_of(to->endpoint);
    size_t at = next_cut(to, offer->length), bytes = offer->length - at;
    return at && !to->busy && trickle_pays(channel, bytes) &&
           trickle_send(channel, wire_label(WIRE_SAMPLE, send->entry.envelope.note),
                        &(struct trickle_head){.offer = *offer}, &send->data, at, bytes, 1);
}

void rendezvous_offer(struct peer *to, struct transfer *send, bool may_bring_data)
{
    const struct envelope *envelope = &send->entry.envelope;
    struct rendezvous *self = open_rendezvous(to, send, true);
    self->parts_left = 1;
    send->stage = STAGE_OFFERED;
    counters.rendezvous_sends++;
    if (may_bring_data && pieces_send_synchronous(to, send, self->ticket)) return;
    WITH_KEY(struct wire_offer) offer;
    offer.head = (struct wire_offer){.envelope = {envelope->context, envelope->tag},
                                     .length = send->data.bytes,
                                     .ticket = self->ticket,
                                     .epoch = (uint16_t)engine.epoch};
    size_t key_bytes = 0;
    if (expose(self, send->data.bytes, ACCESS_REMOTE_READ))
        key_bytes = describe_window(self, &offer.head.window, offer.key, &offer.head.key_slot);
    if (!offer_with_sample(to, &offer.head, send))
        peer_tell(to, wire_label(WIRE_OFFER, envelope->note), &offer, sizeof offer.head + key_bytes);
}

void rendezvous_cancel(struct transfer *send)
{
    struct wire_envelope envelope = {send->entry.envelope.context, send->entry.envelope.tag};
    send->stage = STAGE_MOVING;
    peer_tell(send->rendezvous->peer, wire_label(WIRE_CANCEL, send->rendezvous->ticket), &envelope,
              sizeof envelope);
}

// How much of the message the sender is to move. `offered` is its address there, or 0.
static size_t divide_work(struct rendezvous *self, size_t bytes, uint64_t offered)
{
    const struct transfer *receive = self->transfer;
    // Within a node, combining out of the ring is as cheap as copying out of it. Across the network, data to
    // be combined lands in the target first, which must not be the other operand.
    if (receive->combine.kernel && (self->peer->local || receive->combine.operand == receive->data.base))
        return bytes;
    if (!offered || !expose(self, bytes, ACCESS_LOCAL_WRITE)) return bytes;
    if (!self->peer->local || self->peer->process == job.rank) return 0;
    bool in_heap = heap_reach(channel_of(self->peer->endpoint)->index, offered, bytes);
    if (!direct_copy_wins(bytes, in_heap, offers_taken() == 1)) return bytes;
    // Two cores copy faster than one, unless each has a message to get anyway.
    return engine.offers_open ? 0 : bytes / 2 & -(size_t)CACHE_LINE;
}

bool rendezvous_accept(struct peer *from, struct transfer *receive, const struct wire_offer *offer,
                       size_t bytes, bool awaited, size_t sample)
{
    size_t length = receive_accept_long(from, receive, offer->length);
    if (!length) {
        tell_taken(from, offer->ticket);
        complete(&receive->completion);
        return false;
    }
    struct rendezvous *self = open_rendezvous(from, receive, false);
    self->their_ticket = offer->ticket;
    self->key_slot = offer->key_slot;
    self->end = divide_work(self, length, offer->epoch == (uint16_t)engine.epoch ? offer->window.address : 0);
    bool gets = self->end < length, in_pieces = self->end == offer->length;
    if (in_pieces) self->moved = sample;
    self->parts_left = (self->end > 0) + gets;
    if (self->end) {
        WITH_KEY(struct wire_grant) grant;
        grant.head = (struct wire_grant){.bytes = self->end - self->moved,
                                         .ticket = self->ticket,
                                         .receiver_gets = gets,
                                         .wants_sample = in_pieces && awaited};
        size_t key_bytes = gets ? describe_window(self, &grant.head.window, grant.key, NULL) : 0;
        peer_tell(from, wire_label(WIRE_GRANT, offer->ticket), &grant, sizeof grant.head + key_bytes);
    }
    if (!gets) return in_pieces;
    memcheck_define(receive->data.base, length);
    queue_rdma(self, self->end, length, &offer->window, (const char *)offer + bytes);
    return false;
}

static void hear_grant(struct rendezvous *self, const struct wire_grant *grant, size_t bytes)
{
    self->transfer->stage = STAGE_MOVING;
    self->their_ticket = grant->ticket;
    self->parts_left += grant->receiver_gets;
    self->peer->wants_sample = grant->wants_sample;
    if (grant->window.address)
        queue_rdma(self, 0, grant->bytes, &grant->window, (const char *)grant + bytes);
    else
        queue_fragments(self, grant->bytes);
}

static void hear_fragment(struct rendezvous *self, const char *message, size_t bytes)
{
    size_t length = bytes - WIRE_LONG_OFFSET;
    if (length > self->end - self->moved)
        fatal("rank %d sent more than it was asked for", self->peer->process);
    self->moved += length;
    intake_message(self->peer, &(struct intake){self->transfer, self->end - self->moved, length, self->end},
                   message);
    if (self->moved == self->end) finish_part(self);
}

static bool can_obey(const struct rendezvous *self, const struct wire_grant *grant)
{
    const struct span *data = &self->transfer->data;
    bool exposed = !data->layout && (self->peer->local || self->lease);
    return grant->bytes && grant->bytes <= data->bytes && grant->receiver_gets <= 1 &&
           (exposed || !grant->window.address);
}

static bool is_awaited(const struct rendezvous *self, enum wire_kind kind, const void *message)
{
    bool moving = self->moved < self->end || self->rdma.bytes; // a sender, its own part
    switch (kind) {
    case WIRE_GRANT: return self->sending && !moving && can_obey(self, message);
    case WIRE_TAKEN:
    case WIRE_CANCELLED: return self->sending && self->parts_left > moving;
    case WIRE_FRAGMENT:
    case WIRE_PUT: return !self->sending && self->moved < self->end;
    default: return false;
    }
}

void rendezvous_hear(struct peer *from, enum wire_kind kind, uint32_t ticket, const void *message,
                     size_t bytes)
{
    struct rendezvous *self = ticket_holder(&engine.tickets, ticket);
    if (!self || self->peer != from || !is_awaited(self, kind, message))
        fatal("rank %d speaks of a message that is not under way", from->process);
    switch (kind) {
    case WIRE_GRANT: hear_grant(self, message, bytes); break;
    case WIRE_FRAGMENT: hear_fragment(self, message, bytes); break;
    default:
        if (kind == WIRE_PUT) self->moved = self->end;
        if (kind == WIRE_CANCELLED) self->transfer->completion.outcome = OUTCOME_CANCELLED;
        finish_part(self);
    }
}

char *rendezvous_place(struct peer *from, uint32_t ticket, size_t length)
{
    struct rendezvous *self = ticket_holder(&engine.tickets, ticket);
    if (!self || self->peer != from || self->sending || length > self->end - self->moved) return NULL;
    return place_in(self->transfer, self->end - self->moved - length);
}

static bool send_fragment(struct rendezvous *self)
{
    uint32_t label = wire_label(WIRE_FRAGMENT, self->their_ticket);
    const struct span *data = &self->transfer->data;
    size_t length = stream_send(self->peer, label, NULL, data, self->end - self->moved);
    if (!length) length = pieces_send_next(self->peer, label, NULL, data, self->end, self->moved);
    if (!length) return false;
    self->moved += length;
    if (self->moved == self->end) {
        list_remove(&self->mover);
        finish_part(self);
    }
    return true;
}

bool rendezvous_move(struct link *mover)
{
    struct rendezvous *self = CONTAINER_OF(mover, struct rendezvous, mover);
    if (!self->rdma.bytes) return send_fragment(self);
    struct endpoint *endpoint = self->peer->endpoint;
    if (!endpoint->transport->post(endpoint, &self->rdma)) return false;
    list_remove(mover);
    return true;
}

void pendings_add_rendezvous(struct pendings *list)
{
    for (uint32_t ticket = 0; ticket < engine.tickets.count; ticket++) {
        const struct rendezvous *self = ticket_holder(&engine.tickets, ticket);
        if (self) pendings_add(list, self->transfer, self->sending);
    }
}
