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

static size_t trickle_next(struct peer *peer, uint32_t label, struct wire_first first,
                           const struct span *data, size_t left)
{
    int trays = trays_for(peer, left);
    size_t at = next_cut(peer, left);
    at -= MIN(at, (trays - 1) * longest_cut(peer));
    return trickle_send(channel_of(peer->endpoint), label, &(struct trickle_head){.first = first}, data, at,
                        left - at, trays)
               ? left - at
               : 0;
}

size_t pieces_send_next(struct peer *peer, uint32_t label, const struct wire_first *header,
                        const struct span *data, size_t length, size_t sent)
{
    size_t at = next_cut(peer, length - sent), bytes = length - sent - at;
    struct wire_first first = header ? *header : (struct wire_first){0};
    if (peer->local && trickle_pays(channel_of(peer->endpoint), bytes))
        return trickle_next(peer, label, first, data, length - sent);
    if (may_go_uncopied(peer->local, data, bytes) &&
        peer_send_uncopied(peer, label, first, data->base + at, bytes))
        return bytes;
    char *message = peer_reserve(peer, peer->local, WIRE_LONG_OFFSET + bytes);
    if (!message) return 0;
    *(struct trickle_head *)message = (struct trickle_head){.first = first, .chunk = bytes};
    span_pack(data, at, bytes, message + WIRE_LONG_OFFSET);
    peer_commit(peer, peer->local, label, WIRE_LONG_OFFSET + bytes);
    return bytes;
}

#define NO_ROOM SIZE_MAX

// Returns how much has gone, or NO_ROOM.
static size_t begin_eager(struct peer *peer, const struct envelope *to, const struct span *data)
{
    if (data->bytes <= piece_limit(peer))
        return send_eager(peer, peer->local, to, data) ? data->bytes : NO_ROOM;
    struct wire_first first = {{to->context, to->tag}, data->bytes};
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
