// The one interface that moves bytes between processes. A transport knows nothing of tags or datatypes.
//
// Calls come from one thread at a time, though not always the same one, and none of them blocks. "No room
// now" (NULL or false) is an ordinary result: the caller tries again after progress(). A failure that cannot
// be mended ends the job, naming both ends. Nothing is called back except from inside progress().
#pragma once
#include "base/clock.h"
#include "base/settings.h"

// In the order of WEFT_TRANSPORTS's values.
enum transport_kind { TRANSPORT_SHM, TRANSPORT_VERBS, TRANSPORT_UCX };

static inline bool transport_allowed(enum transport_kind kind)
{
    return settings.transports >> kind & 1;
}

// WEFT_NETWORK_TIMEOUT, in nanoseconds.
static inline int64_t network_patience(void)
{
    return MAX(settings.network_timeout, SECOND);
}

// One for each peer in use, made by the transport, which embeds it in its own state.
struct endpoint {
    const struct transport *transport;
    int process;          // the peer's rank in the job
    size_t message_limit; // the longest short message, at least 1024; one of that length always fits in time
    size_t direct_from; // from this length on, put and get beat short messages; SIZE_MAX if they cannot work
    bool streams;       // as TCP does: long messages are best sent unasked, as runs of short ones
    void *user;         // the caller's; NULL at first
};

// What a transport asks of the rest of the process.
struct transport_host {
    int rank, size, local_rank, local_size;
    bool over_tcp; // for UCX, which otherwise opens only on RDMA
    void (*publish)(const char *key, const void *value, size_t bytes); // as in boot.h; only in open()
    void *(*fetch)(int rank, const char *key, size_t *bytes);          // as in boot.h; only after open()
    // Only in open(), and slow: how far each device, named by its directory in sysfs, is from this process.
    // Less is nearer. It may be NULL.
    void (*measure_distances)(const char *const *devices, size_t count, int *distances);
    // A short message, 8-byte aligned and valid until this returns, or a put's notice (no bytes). The host
    // may call anything from here but progress(), arm() and close(). `from` may be new: the peer spoke first.
    void (*deliver)(struct endpoint *from, uint32_t label, const void *message, size_t bytes);
    // Optional, and called likewise: the first DRAFT_BYTES have come of the next message from that peer. If
    // this returns an address, the rest is written there, and is missing when it is delivered. The label may
    // be changed.
    void *(*place)(struct endpoint *from, uint32_t *label, const void *head, size_t bytes);
    // Optional, for a transport that holds messages back. Until it is told false, the host calls progress()
    // within about REMINDER_DELAY of being told true, whatever the program does. False if it cannot.
    bool (*remind)(bool wanted);
    const void *call_depth; // optional: an int that is 0 while the program is outside the library
};
enum { REMINDER_DELAY = 200 * MICROSECOND };

enum access_right {
    ACCESS_LOCAL_WRITE = 1,
    ACCESS_REMOTE_READ = 2,
    ACCESS_REMOTE_WRITE = 4,
    ACCESS_REMOTE_ATOMIC = 8
};
enum { KEY_LIMIT = 512, DRAFT_BYTES = 56, RUN_LIMIT = 32 };

// A short message that lies in two places. The head is of up to DRAFT_BYTES.
struct parts {
    uint32_t label;
    const void *head, *body;
    size_t head_bytes, body_bytes;
};

// Memory that put, get and atomics may touch. Embedded like an endpoint.
struct registration {
    const void *key; // what a peer needs in order to reach it
    size_t key_bytes;
    bool costless; // nothing was pinned, so it is not worth keeping for another time
};

// A peer's key, made ready for use on one endpoint.
union remote_key {
    uint64_t word;
    void *object;
};

enum rdma_kind { RDMA_PUT, RDMA_GET, RDMA_FETCH_ADD, RDMA_COMPARE_SWAP };

// A one-sided operation of any length above zero. It belongs to the transport until `done`, which means that
// it has taken effect at both ends. Operations are not ordered with each other or with short messages.
struct rdma {
    enum rdma_kind kind;
    void *local; // an atomic leaves the old 64-bit value here
    struct registration *registration;
    uint64_t remote; // the address in the peer
    union remote_key key;
    size_t bytes;
    uint64_t operand, expected; // atomics: what to add or swap in; what the word must hold to be swapped
    uint32_t notice;            // put: unless 0, the label that the peer is delivered once the data is there
    int refusal;                // starts as 0; within a node, an errno if the kernel would not copy it all
    void (*done)(struct rdma *);
    uint64_t transport_state[6];
};

struct transport {
    const char *name;

    // Publishes this process's address. False, with the reason in `why`, if the transport cannot serve here.
    // The host fences after it, and may open again after close().
    bool (*open)(const struct transport_host *host, char *why, size_t why_capacity);
    // Optional: after that fence and before any other call, unless the host closes at once.
    void (*fenced)(void);
    // True once all that was committed or posted has reached its peer, so that nothing is lost by close().
    bool (*flushed)(void);
    // The host closes only when every process is flushed, has released its registrations and keys, and has
    // stopped calling progress().
    void (*close)(void);

    // The same endpoint each time for one peer, itself included. It may have no room until it is connected.
    struct endpoint *(*connect)(int process);

    // Short messages reach a peer in order. reserve() gives 8-byte-aligned room; commit(), with the same
    // length and with no other call in between, sends it. The label is the caller's, and is never 0.
    void *(*reserve)(struct endpoint *to, size_t bytes);
    void (*commit)(struct endpoint *to, uint32_t label, size_t bytes);
    // Optional: the same in one call, for up to DRAFT_BYTES that were written at `draft` just before. After
    // false, reserve() may still have room.
    void *draft;
    bool (*send_draft)(struct endpoint *to, uint32_t label, size_t bytes);
    // Optional too, and false likewise: sends a head of up to DRAFT_BYTES and a body as one message, without
    // copying the body first.
    bool (*send_parts)(struct endpoint *to, uint32_t label, const void *head, size_t head_bytes,
                       const void *body, size_t body_bytes);
    // For an endpoint that streams: the same for up to RUN_LIMIT messages. Returns how many it took.
    size_t (*send_run)(struct endpoint *to, const struct parts *messages, size_t count);

    // NULL if the memory cannot be pinned now; errno says why.
    struct registration *(*enrol)(void *address, size_t bytes, unsigned access);
    void (*withdraw)(struct registration *);
    union remote_key (*import_key)(struct endpoint *owner, const void *key, size_t key_bytes);
    void (*release_key)(union remote_key);
    bool (*post)(struct endpoint *to, struct rdma *operation);

    // Does a bounded amount of work, and says whether there was any.
    bool (*progress)(void);
    // Before a sleep: a descriptor that turns readable when progress() has work, room to send included, or -1
    // if it has work already. The caller polls the descriptor and never reads it, and may call anything in
    // the meantime. It may also never sleep, and arm again. A dead link may wake nobody: it is found
    // by a later progress().
    int (*arm)(void);

    // For `weft info`: the devices that could be used, a line each, or why there are none. Needs no open().
    void (*describe)(char *text, size_t capacity);
};
