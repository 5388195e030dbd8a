// What engines say to each other. A label is a kind and one number; the message holds the rest.
#pragma once
#include "engine/transfer.h"

// A ticket names one end of a rendezvous, in the process that holds that end.
enum wire_kind {
    WIRE_EAGER = 1, // note; wire_envelope, then the data
    WIRE_FIRST,     // note; wire_first, then a piece of an eager message; see pieces.h
    WIRE_NEXT,  // its next piece; nothing else comes between them, other than the fragments of a rendezvous
    WIRE_OFFER, // note; wire_offer: a message that waits for its receive
    WIRE_GRANT, // sender's ticket; wire_grant: the part that the sender is to move
    WIRE_FRAGMENT,  // receiver's ticket; the next piece of that part
    WIRE_PUT,       // receiver's ticket: all of that part has been put
    WIRE_TAKEN,     // sender's ticket: the receiver has got the rest for itself, or has it already
    WIRE_CANCEL,    // sender's ticket; wire_envelope
    WIRE_CANCELLED, // sender's ticket
    WIRE_THROTTLE,  // 1 to stop eager messages, 0 to allow them again
    WIRE_DRAIN,     // a drain_word
    WIRE_NOTICE,    // a notice_topic
    WIRE_SAMPLE,    // note; within a node, wire_offer and then the first piece; see rendezvous.h
};

static inline uint32_t wire_label(enum wire_kind kind, uint32_t number)
{
    return (uint32_t)kind << NOTE_BITS | number;
}

struct wire_envelope {
    uint64_t context, tag;
};

struct wire_first {
    struct wire_envelope envelope;
    uint64_t length;
    uint32_t ticket,
        synchronous; // if it is, the sender waits for WIRE_TAKEN, and can cancel as after an offer
};

static inline struct wire_first first_of(const struct envelope *to, size_t length)
{
    return (struct wire_first){{to->context, to->tag}, length, 0, false};
}

// Memory that the peer may reach directly, unless `address` is 0. Its key follows, to the message's end.
struct wire_window {
    uint64_t address;
};

struct wire_offer {
    struct wire_envelope envelope;
    uint64_t length;
    uint32_t ticket;
    uint16_t epoch;    // the window is of no use once the transports have been reopened
    uint16_t key_slot; // unless 0; see keyring.h
    struct wire_window window;
};

struct wire_grant {
    uint64_t bytes; // from the start of the message
    uint32_t ticket;
    uint16_t receiver_gets;
    uint16_t wants_sample; // with the next offer
    struct wire_window window;
};

// Long data starts this far into its message, which in shared memory is the start of a cache line.
enum { WIRE_LONG_OFFSET = 56, WIRE_LONG_DATA = 256 };

enum { WIRE_LONGEST_EAGER = 16 << 20 };

// Messages are cut at multiples of this. It is whole cache lines, and whole elements of any predefined
// reduction: a power of two up to 32 bytes, or a packed pair of 6, 12 or 20.
enum { WIRE_CUT = 960 };

static inline size_t wire_eager_offset(size_t length)
{
    return length < WIRE_LONG_DATA ? sizeof(struct wire_envelope) : WIRE_LONG_OFFSET;
}

static inline size_t wire_eager_length(size_t message_bytes)
{
    return message_bytes - wire_eager_offset(message_bytes - sizeof(struct wire_envelope));
}
