#include "engine/pieces.h"
#include "engine/trickle.h"

bool peer_send_uncopied(struct peer *peer, uint32_t label, struct wire_first head, const char *data,
                        size_t bytes)
{
    _Static_assert((int)WIRE_LONG_OFFSET <= DRAFT_BYTES, "it is a head");
    char padded[WIRE_LONG_OFFSET] = {0};
    memcpy(padded, &head, sizeof head);
    return engine.network->send_parts(peer->endpoint, label, padded, sizeof padded, data, bytes);
}

// A row of trays is handed back all at once, which would leave the reader idle if the writer were waiting for
// it. And a rank that is receiving as well does better to take turns at the two.
static int trays_for(const struct peer *peer, size_t left)
{
    struct trays *trays = &channel_of(peer->endpoint)->trays;
    if (left <= piece_limit(peer) || left > trays->count * longest_cut(peer) || offers_taken() ||
        peer->inflow.missing)
        return 1;
    return trays_choose_row(trays, (int)howmany(left, longest_cut(peer)));
}

// Sends `data` from `*at` to `end`. It may begin sooner, where a row of trays takes more.
static bool send_piece(struct peer *peer, uint32_t label, struct wire_first first, const struct span *data,
                       size_t *at, size_t end)
{
    size_t bytes = end - *at;
    if (peer->local && trickle_pays(channel_of(peer->endpoint), bytes)) {
        int trays = trays_for(peer, end);
        *at -= MIN(*at, (trays - 1) * longest_cut(peer));
        return trickle_send(channel_of(peer->endpoint), label, &(struct trickle_head){.first = first}, data,
                            *at, end - *at, trays);
    }
    if (may_go_uncopied(peer->local, data, bytes) &&
        peer_send_uncopied(peer, label, first, data->base + *at, bytes))
        return true;
    char *message = peer_reserve(peer, peer->local, WIRE_LONG_OFFSET + bytes);
    if (!message) return false;
    pack_for(peer_channel(peer, peer->local), data, *at, bytes, message + WIRE_LONG_OFFSET);
    *(struct trickle_head *)message = (struct trickle_head){.first = first, .chunk = bytes};
    peer_commit(peer, peer->local, label, WIRE_LONG_OFFSET + bytes);
    return true;
}

size_t pieces_send_next(struct peer *peer, uint32_t label, const struct wire_first *header,
                        const struct span *data, size_t length, size_t sent)
{
    size_t left = length - sent, at = next_cut(peer, left);
    return send_piece(peer, label, header ? *header : (struct wire_first){0}, data, &at, left) ? left - at
                                                                                               : 0;
}

bool pieces_send_synchronous(struct peer *peer, const struct transfer *send, uint32_t ticket)
{
    const struct envelope *to = &send->entry.envelope;
    struct wire_first first = {{to->context, to->tag}, send->data.bytes, ticket, true};
    return first.length < peer->whole_below && list_empty(&peer->backlog) &&
           send_piece(peer, wire_label(WIRE_FIRST, to->note), first, &send->data, &(size_t){0}, first.length);
}

#define NO_ROOM SIZE_MAX

// Returns how much has gone, or NO_ROOM.
static size_t begin_eager(struct peer *peer, const struct envelope *to, const struct span *data)
{
    if (data->bytes <= piece_limit(peer))
        return send_eager(peer, peer->local, to, data) ? data->bytes : NO_ROOM;
    struct wire_first first = first_of(to, data->bytes);
    return pieces_send_next(peer, wire_label(WIRE_FIRST, to->note), &first, data, data->bytes, 0) ?: NO_ROOM;
}

bool pieces_push(struct peer *peer, const struct transfer *send)
{
    const struct span *data = &send->data;
    if (!peer->sent) {
        size_t sent = begin_eager(peer, &send->entry.envelope, data);
        if (sent == NO_ROOM) return false;
        peer->sent = sent;
    }
    for (size_t piece; peer->sent < data->bytes; peer->sent += piece) {
        piece = pieces_send_next(peer, wire_label(WIRE_NEXT, 0), NULL, data, data->bytes, peer->sent);
        if (!piece) return false;
    }
    peer->sent = 0;
    return true;
}
