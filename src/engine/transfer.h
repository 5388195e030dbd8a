// One message on its way, for point-to-point calls and for the steps of a schedule alike. The caller owns a
// transfer, fills in its first part, and keeps it and its data's layout alive until it is done.
#pragma once
#include "base/list.h"
#include "data/reduction.h"
#include "data/span.h"

enum outcome { OUTCOME_OK, OUTCOME_TRUNCATED, OUTCOME_CANCELLED, OUTCOME_MISMATCH };

// How anything that takes time ends. `then`, unless NULL, is called once `done` is set: perhaps inside the
// call that started the work, perhaps on the helper thread. It may free the object and start other work.
struct completion {
    bool done;
    enum outcome outcome : 8; // so that one store sets both
    void (*then)(struct completion *);
};

static inline void complete(struct completion *completion)
{
    completion->done = true;
    if (completion->then) completion->then(completion);
}

enum { ANY_PROCESS = -1, NOTE_BITS = 28 };
#define ANY_TAG UINT64_MAX
// Marks the contexts of collectives, where no wildcard is used. A communicator's id leaves it clear.
#define CONTEXT_EXACT (UINT64_C(1) << 63)
// There, marks the tags of messages that will be repeated with the same buffers.
#define PERSISTENT_TAG (UINT64_C(1) << 63)

// Messages with equal context, tag and process meet their receives in the order in which both were started.
struct envelope {
    uint64_t context, tag;
    int process;   // the other end's rank in the job
    uint32_t note; // NOTE_BITS for the receiver, not matched: the sender's rank in its communicator, say
};

// An envelope's place in a table.
struct entry {
    struct link link;
    struct envelope envelope;
};

struct transfer;

// Given a whole message where it lies. False if that is to be received after all.
typedef bool serve_function(struct transfer *listener, uint32_t note, const void *message);

struct transfer {
    struct completion completion; // the caller sets `then`
    struct entry entry;           // the caller sets the envelope; a receive ends with the message's own there
    struct span data;
    // Receives only. With a kernel, each piece that arrives is combined with `operand` into `data`, which
    // then has no layout. The caller sets `kernel`, to NULL if there is none.
    struct {
        reduce_kernel *kernel;
        const char *operand;
        uint32_t unit; // divides 960
        bool arrival_on_left;
    } combine;
    size_t length; // when a receive is done: the message's length, which is more than data.bytes if truncated

    // The engine's own.
    uint16_t stage;
    uint16_t has_pages; // in the part that is warmed, if there is one
    int32_t warmed;     // bytes of a receive, or -1 if it is to be left cold; see warming.h
    union {
        uint64_t order;
        struct rendezvous *rendezvous;
        serve_function *serve;
    };
};

// The two parts of send_now(). The first serves most short messages within the node, and makes no call unless
// it sends.
bool send_short(struct envelope to, const struct span *data);
bool send_otherwise(struct envelope to, const struct span *data);

// Sends at once if that is possible, and otherwise does nothing and returns false.
static ALWAYS_INLINE bool send_now(struct envelope to, const struct span *data)
{
    return likely(send_short(to, data)) || send_otherwise(to, data);
}

// The same for a message that is put together where it is to lie, which is possible only within the node.
// Unless this gives NULL, the next call into the engine is send_in_place_end(), which is given it back.
void *send_in_place_begin(struct envelope to, size_t bytes);
void send_in_place_end(struct envelope to, size_t bytes, void *data);
// A synchronous send is not done until a receive has matched it.
void send_start(struct transfer *send, bool synchronous);
// For data that may change once this returns. Unless all can go at once, it is sent from a copy in `room`.
void send_start_or_copy(struct transfer *send, char *room);
void receive_start(struct transfer *receive);
// The same from ANY_PROCESS, for a server whose messages no other receive wants. It slows none of those.
// While it waits, `serve` may deal with messages in its stead, unless that is NULL.
void receive_listen(struct transfer *receive, serve_function *serve);
// Ends the transfer with OUTCOME_CANCELLED, now or soon, unless it has met its partner.
void transfer_cancel(struct transfer *transfer);

// A message that came before its receive.
struct arrival;
// The first that `wanted` matches, or NULL. It stays valid until the engine is next called.
struct arrival *arrival_find(const struct envelope *wanted);
struct envelope arrival_envelope(const struct arrival *arrival);
size_t arrival_length(const struct arrival *arrival);
// Takes it out of matching and keeps it for receive_claimed(), which ignores the transfer's envelope.
void arrival_claim(struct arrival *arrival);
void receive_claimed(struct transfer *receive, struct arrival *arrival);
