// Messages that came before their receives. When they take too much memory, their senders are told to send
// only offers, so that the receiver keeps draining and a later message can still find its receive.
#pragma once
#include "engine/peer.h"

struct arrival {
    struct entry entry;
    struct link link;
    struct alias *aliases; // its envelope as each wild pattern sees it, once one is in use
    struct peer *from;
    uint32_t bytes;
    uint32_t ticket; // the sender's, if it waits for a receive
    bool is_offer, sender_waits, in_tables;
    uint64_t message[]; // a wire_offer, or an eager message's data
};

static ALWAYS_INLINE unsigned pattern_of(const struct envelope *envelope)
{
    return (envelope->process == ANY_PROCESS ? WILD_PROCESS : 0) | (envelope->tag == ANY_TAG ? WILD_TAG : 0);
}

static ALWAYS_INLINE bool envelope_accepts(const struct envelope *wanted, const struct envelope *message)
{
    return likely(wanted->context == message->context) &&
           (likely(wanted->tag == message->tag) || wanted->tag == ANY_TAG) &&
           (likely(wanted->process == message->process) || wanted->process == ANY_PROCESS);
}

static inline struct envelope as_pattern(struct envelope envelope, unsigned pattern)
{
    if (pattern & WILD_PROCESS) envelope.process = ANY_PROCESS;
    if (pattern & WILD_TAG) envelope.tag = ANY_TAG;
    return envelope;
}

void early_init(void);
void early_finish(void);

// With room for the message. It takes part in matching from early_keep() on.
struct arrival *early_create(struct peer *from, struct envelope envelope, bool is_offer, size_t bytes);
void early_keep(struct arrival *arrival);
// For one that is not, or no longer, in matching.
void early_free(struct arrival *arrival);
// The sender has cancelled: forgets its offer and tells it so, unless a receive has matched.
void early_cancel(struct peer *from, const struct wire_envelope *envelope, uint32_t ticket);
