// How an origin has a target's engine act on a window. A target carries out orders one at a time, in the
// order of their arrival. So accumulates are atomic and ordered, replies need no names, and any reply
// confirms all of that origin's earlier orders. Only a get of more than SHORT_BYTES may read the memory after
// its turn.
#pragma once
#include "base/settings.h"
#include "mpi/request.h"
#include "mpi/rma/window.h"

// In the context of the window's own communicator.
enum win_tag { TAG_ORDER, TAG_ENCLOSURE, TAG_REPLY, TAG_GRANT, TAG_POST };

enum order_kind {
    ORDER_PUT,
    ORDER_UPDATE,
    ORDER_COMPLETE, // MPI_Win_complete
    ORDER_GET,      // from here on, they are answered
    ORDER_FETCH_AND_UPDATE,
    ORDER_INVITE, // the reply is a struct remote_invitation
    ORDER_CONFIRM,
    ORDER_UNLOCK,
    ORDER_LOCK_SHARED, // from here on, with a grant, which may come out of turn
    ORDER_LOCK_EXCLUSIVE,
};

// It has two enclosures: the exported layout, unless the memory is one run; and the operand, if any. They
// follow it in its own message if both fit, and otherwise each in a message of its own.
struct order {
    int64_t offset; // in the target's window
    uint64_t bytes, operand_bytes;
    uint32_t layout_words;
    uint8_t kind, operation, element;
    bool in_pieces; // the origin has found the kernel's copy slower, so the engine is not to try it again
};

enum { SHORT_BYTES = 8192 };

struct order_message {
    struct order order;
    char enclosures[SHORT_BYTES];
};

static inline size_t order_layout_bytes(const struct order *order)
{
    return order->layout_words * sizeof(uint64_t);
}

static inline bool order_is_whole(const struct order *order)
{
    return order_layout_bytes(order) + order->operand_bytes <= SHORT_BYTES;
}

// The operand or the reply. The engine sends data that has a layout only in pieces.
static inline struct span order_data(const struct order *order, struct span data)
{
    if (order->in_pieces && data.bytes > (size_t)settings.eager_limit)
        data.layout = &element_layouts[ELEMENT_BYTE];
    return data;
}

// An order's note is its origin's rank. A reply's is true if one of the orders that it confirms was refused.
static inline struct envelope win_envelope(const struct win *win, int rank, enum win_tag tag, uint32_t note)
{
    return (struct envelope){win->comm->context.id, tag, win->comm->peers[rank], note};
}

// origin.c

// One operation, as its origin sees it. A span that it does not use is empty.
struct errand {
    enum order_kind kind;
    int operation;
    enum element element;
    struct span memory; // its base is an offset in the target's window
    struct span operand, result;
};

// Unless `request` is NULL, it gets one that completes when the errand's buffers are free.
void errand_start(struct win *win, int rank, struct errand errand, struct request **request);
// For the kinds that touch no memory. One that ends an epoch takes effect after all of its operations.
void order_send(struct win *win, struct target *target, enum order_kind kind);

// Has the target pin its memory and send the key, for the first operation that wants them.
void target_ask_for_invitation(struct win *win, struct target *target);
// Until nothing is pending.
void target_await(struct target *target);

// settle.c

// Waits until the operations on a target, or on all if it is NULL, are complete here and, with `remotely`,
// there too. Fails if a target has refused one.
int win_settle(struct win *win, struct target *target, bool remotely);

// Takes the targets with nothing pending or unconfirmed off the window's `used`.
void win_forget_idle_targets(struct win *win);

// fence.c

// Before anything is done to a target that is lagging.
void tally_await(struct win *win, struct target *target);

// atomics.c

// Collective, once the memory is there: sets `adapter_atomics` if every member can.
void win_try_adapter_atomics(struct win *win);
// Does the whole errand, or returns false if it must go as an order.
bool update_by_adapter(struct win *win, struct target *target, const struct errand *errand);

// server.c

// Sends an empty message, without waiting.
void server_tell(struct win *win, int origin, enum win_tag tag);
void server_start(struct win *win);
// No order may be on its way.
void server_stop(struct win *win);
