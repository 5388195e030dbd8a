#include "engine/stream.h"

static size_t send_run(struct peer *peer, uint32_t label, const struct wire_first *header, const char *data,
                       size_t left)
{
    char head[WIRE_LONG_OFFSET] = {0};
    if (header) memcpy(head, header, sizeof *header);
    struct parts run[RUN_LIMIT];
    size_t count = 0;
    for (size_t end = left, at; end && count < RUN_LIMIT; end = at) {
        at = next_cut(peer, end);
        run[count++] = (struct parts){label, head, data + at, sizeof head, end - at};
        if (header) label = wire_label(WIRE_NEXT, 0);
    }
    count = engine.network->send_run(peer->endpoint, run, count);
    return count ? data + left - (const char *)run[count - 1].body : 0;
}

size_t stream_send(struct peer *peer, uint32_t label, const struct wire_first *header,
                   const struct span *data, size_t left)
{
    if (!peer->endpoint->streams || data->layout || left <= piece_limit(peer)) return 0;
    return send_run(peer, label, header, data->base, left);
}

bool stream_push(struct peer *peer, const struct transfer *send)
{
    if (!peer->endpoint->streams) return pieces_push(peer, send);
    const struct envelope *to = &send->entry.envelope;
    struct wire_first first = first_of(to, send->data.bytes);
    size_t left = send->data.bytes - peer->sent;
    peer->sent += peer->sent ? stream_send(peer, wire_label(WIRE_NEXT, 0), NULL, &send->data, left)
                             : stream_send(peer, wire_label(WIRE_FIRST, to->note), &first, &send->data, left);
    return pieces_push(peer, send);
}
