// Stores or combines a long piece as it is delivered. Within a node the time goes into fetching its lines
// from another core, and much is lost whenever the fetching stops and starts again. A loop of vectors can
// keep it going across chunks and messages; the C library's copy need not fetch the target. Each wins
// somewhere, so they duel.
#pragma once
#include "engine/peer.h"

// The piece's bytes belong from `at` on in their message, of which the receive takes the first `accepted`.
struct intake {
    const struct transfer *receive;
    size_t at, bytes, accepted;
};

// For a message that is all there, of which the receive takes `bytes`.
void intake_whole(struct peer *from, const struct transfer *receive, const char *data, size_t bytes);
// For a piece behind a head, which may have been placed already, or may still be trickling in.
void intake_message(struct peer *from, const struct intake *piece, const char *message);
