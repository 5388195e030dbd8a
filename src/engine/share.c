#include "engine/share.h"
#include "engine/peer.h"
#include "transports/shm/boards.h"

// A board carries an eager message, so each reader must be taking those.
static bool find_readers(const struct shared_send *send, struct channel **readers)
{
    if (send->data.bytes > MIN((size_t)settings.eager_limit, BOARD_MESSAGE_LIMIT - WIRE_LONG_OFFSET))
        return false;
    for (int i = 0; i < send->count; i++) {
        struct peer *peer = peer_of(send->processes[i]);
        if (!peer->local || peer->eager_below <= ONE_LINE || !list_empty(&peer->backlog)) return false;
        readers[i] = channel_of(peer->endpoint);
    }
    return true;
}

bool shared_sends_advance(void)
{
    struct shared_send *send = CONTAINER_OF(engine.shared_sends.next, struct shared_send, link);
    struct channel *readers[send->count];
    bool declined = !find_readers(send, readers);
    if (!declined) {
        char *message = board_reserve(readers, send->count);
        if (!message) return false;
        for (int i = 0; unlikely(profiling) && i < send->count; i++)
            count_traffic(peer_of(send->processes[i])->endpoint, send->data.bytes);
        size_t bytes = write_eager(NULL, message, &send->envelope, &send->data);
        board_commit(readers, send->count, wire_label(WIRE_EAGER, send->envelope.note), bytes);
    }
    list_remove(&send->link);
    count_unfinished(-1);
    send->then(send, declined);
    return true;
}

void send_shared(struct shared_send *send)
{
    bool first = list_empty(&engine.shared_sends);
    list_append(&engine.shared_sends, &send->link);
    count_unfinished(1);
    if (first) shared_sends_advance();
}
