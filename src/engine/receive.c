#include "engine/receive.h"
#include "base/log.h"
#include "engine/early.h"
#include "engine/intake.h"
#include "engine/keyring.h"
#include "engine/place.h"
#include "engine/posted.h"
#include "engine/rendezvous.h"

static void stop_listening(struct transfer *receive)
{
    table_remove(&engine.listeners, &receive->entry);
    receive->stage = STAGE_MOVING;
    count_unfinished(-1);
}

static ALWAYS_INLINE struct transfer *find_listener(struct envelope envelope)
{
    envelope.process = ANY_PROCESS;
    struct entry *entry = engine.listeners.count ? table_find(&engine.listeners, &envelope) : NULL;
    return entry ? CONTAINER_OF(entry, struct transfer, entry) : NULL;
}

static ALWAYS_INLINE struct transfer *take_listener(struct transfer *listener, struct envelope envelope)
{
    if (!listener) return NULL;
    stop_listening(listener);
    listener->entry.envelope = envelope;
    return listener;
}

static ALWAYS_INLINE struct transfer *take_posted(struct envelope envelope)
{
    struct transfer *receive = posted_find(envelope);
    if (unlikely(!receive)) return NULL;
    posted_remove(receive);
    receive->entry.envelope = envelope;
    return receive;
}

static struct transfer *take_receive(struct envelope envelope)
{
    return take_posted(envelope) ?: take_listener(find_listener(envelope), envelope);
}

static ALWAYS_INLINE void receive_whole(struct transfer *receive, const void *data, size_t length)
{
    receive_piece(receive, 0, receive_accept(receive, length), data);
    complete(&receive->completion);
}

static ALWAYS_INLINE struct envelope envelope_from(const struct peer *from, uint32_t note,
                                                   const void *message)
{
    const struct wire_envelope *head = message;
    return (struct envelope){head->context, head->tag, from->process, note};
}

// An offer is kept whole, and of an eager message only the data.
static NO_INLINE void keep(struct peer *from, uint32_t note, const void *message, const void *part,
                           size_t bytes)
{
    struct arrival *arrival = early_create(from, envelope_from(from, note, message), part == message, bytes);
    copy_bytes(arrival->message, part, bytes);
    if (arrival->is_offer) arrival->ticket = ((const struct wire_offer *)part)->ticket;
    early_keep(arrival);
}

static ALWAYS_INLINE void note_length(struct peer *from, const char *data, size_t length)
{
    if (length > FEW_LINES && from->local) channel_note_long(channel_of(from->endpoint), data);
}

static NO_INLINE void receive_long(struct peer *from, struct transfer *receive, const char *data,
                                   size_t length)
{
    note_length(from, data, length);
    warming_note_long(receive, length);
    intake_whole(from, receive, data, receive_accept(receive, length));
    complete(&receive->completion);
}

static ALWAYS_INLINE void receive_data(struct peer *from, struct transfer *receive, const char *data,
                                       size_t length)
{
    if (length < WIRE_LONG_DATA)
        receive_whole(receive, data, length);
    else
        receive_long(from, receive, data, length);
}

static NO_INLINE void receive_unposted(struct peer *from, uint32_t note, const void *message,
                                       const char *data, size_t length)
{
    // A server has much to decide before it comes to the data.
    if (length >= WIRE_LONG_DATA) prefetch_lines(data, MIN(length, OPENING));
    struct envelope envelope = envelope_from(from, note, message);
    struct transfer *listener = find_listener(envelope);
    note_length(from, data, length);
    if (!listener)
        keep(from, note, message, data, length);
    else if (!listener->serve || !listener->serve(listener, note, data))
        receive_data(from, take_listener(listener, envelope), data, length);
}

ALWAYS_INLINE void receive_eager(struct peer *from, uint32_t note, const void *message, size_t bytes)
{
    size_t length = wire_eager_length(bytes);
    const char *data = (const char *)message + bytes - length;
    struct transfer *receive = take_posted(envelope_from(from, note, message));
    if (likely(receive))
        receive_data(from, receive, data, length);
    else
        receive_unposted(from, note, message, data, length);
}

// It must not pass an earlier message.
bool receive_from_self(struct peer *self, struct envelope envelope, const struct span *data)
{
    const struct channel *channel = channel_of(self->endpoint);
    if (!self->clear || channel->in.position != channel->out.position) return false;
    struct transfer *receive = posted_find(envelope);
    if (!receive || receive->combine.kernel || receive->data.bytes < data->bytes) return false;
    receive = take_posted(envelope);
    receive_accept(receive, data->bytes);
    span_copy(&receive->data, data);
    complete(&receive->completion);
    return true;
}

void receive_first(struct peer *from, uint32_t note, const struct wire_first *first, size_t bytes)
{
    struct envelope envelope = envelope_from(from, note, first);
    from->inflow.missing = first->length;
    from->inflow.receive = take_receive(envelope);
    if (from->inflow.receive) {
        from->inflow.accepted = receive_accept_long(from, from->inflow.receive, first->length);
        if (first->synchronous) tell_taken(from, first->ticket);
    } else {
        from->inflow.arrival = early_create(from, envelope, false, first->length);
        from->inflow.arrival->sender_waits = first->synchronous;
        from->inflow.arrival->ticket = first->ticket;
    }
    count_unfinished(1);
    receive_next(from, (const char *)first, bytes);
}

// No later message from that peer can have come, so one that found no receive can wait until now to look
// again.
static void finish_early_inflow(struct arrival *arrival)
{
    struct transfer *receive = take_receive(arrival_envelope(arrival));
    if (receive)
        receive_claimed(receive, arrival);
    else
        early_keep(arrival);
}

void receive_next(struct peer *from, const char *message, size_t bytes)
{
    size_t length = bytes - WIRE_LONG_OFFSET;
    if (length > from->inflow.missing) fatal("rank %d sent more than it announced", from->process);
    size_t at = from->inflow.missing -= length;
    struct transfer *receive = from->inflow.receive;
    if (receive) {
        intake_message(from, &(struct intake){receive, at, length, from->inflow.accepted}, message);
    } else {
        struct transfer keeping = {.data.base = (char *)from->inflow.arrival->message};
        intake_message(from, &(struct intake){&keeping, at, length, from->inflow.arrival->bytes}, message);
    }
    if (at) return;
    count_unfinished(-1);
    if (receive)
        complete(&receive->completion);
    else
        finish_early_inflow(from->inflow.arrival);
}

void receive_offer(struct peer *from, uint32_t note, const struct wire_offer *offer, size_t bytes)
{
    if (offer->key_slot && bytes > sizeof *offer)
        keyring_keep(from, offer->key_slot, offer + 1, bytes - sizeof *offer);
    struct transfer *receive = take_receive(envelope_from(from, note, offer));
    if (receive)
        rendezvous_accept(from, receive, offer, bytes, true, 0);
    else
        keep(from, note, offer, offer, bytes);
}

void receive_sample(struct peer *from, uint32_t note, const struct wire_offer *offer, size_t bytes)
{
    static const struct transfer nowhere;
    size_t sample = bytes - WIRE_LONG_OFFSET;
    struct intake piece = {&nowhere, offer->length - sample, sample, 0};
    struct transfer *receive = take_receive(envelope_from(from, note, offer));
    if (!receive)
        keep(from, note, offer, offer, sizeof *offer);
    else if (rendezvous_accept(from, receive, offer, sizeof *offer, true, sample))
        piece.receive = receive, piece.accepted = offer->length;
    intake_message(from, &piece, (const char *)offer); // the tray is not free until all has trickled in
}

void receive_claimed(struct transfer *receive, struct arrival *arrival)
{
    transfer_begin(receive, STAGE_MOVING);
    receive->entry.envelope = arrival_envelope(arrival);
    if (!arrival->is_offer && unlikely(arrival->sender_waits)) tell_taken(arrival->from, arrival->ticket);
    if (arrival->is_offer)
        rendezvous_accept(arrival->from, receive, (const struct wire_offer *)arrival->message, arrival->bytes,
                          false, 0);
    else
        receive_whole(receive, arrival->message, arrival->bytes);
    early_free(arrival);
}

static NO_INLINE bool receive_early(struct transfer *receive)
{
    struct arrival *arrival = arrival_find(&receive->entry.envelope);
    if (!arrival) return false;
    arrival_claim(arrival);
    receive_claimed(receive, arrival);
    return true;
}

ALWAYS_INLINE void receive_start(struct transfer *receive)
{
    if (unlikely(!list_empty(&engine.arrivals)) && receive_early(receive)) return;
    transfer_begin(receive, STAGE_POSTED);
    posted_add(receive);
}

void receive_listen(struct transfer *receive, serve_function *serve)
{
    if (!list_empty(&engine.arrivals) && receive_early(receive)) return;
    transfer_begin(receive, STAGE_LISTENING);
    receive->serve = serve;
    count_unfinished(1);
    table_add(&engine.listeners, &receive->entry);
}

void transfer_cancel(struct transfer *transfer)
{
    if (transfer->completion.done) return;
    if (transfer->stage == STAGE_OFFERED) {
        rendezvous_cancel(transfer);
    } else if (transfer->stage == STAGE_POSTED || transfer->stage == STAGE_LISTENING) {
        if (transfer->stage == STAGE_POSTED)
            posted_remove(transfer);
        else
            stop_listening(transfer);
        warming_note_unfilled(transfer, 0);
        transfer->length = 0;
        transfer->completion.outcome = OUTCOME_CANCELLED;
        complete(&transfer->completion);
    } else {
        transfer->stage = STAGE_UNWANTED;
    }
}
