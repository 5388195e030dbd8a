// The memory that a node's ranks share, and the bells by which they wake each other. The memory has no name,
// so a killed job leaves nothing, and a page costs nothing until two ranks talk through it.
#pragma once
#include "base/descriptor.h"
#include "transports/shm/heap.h"
#include "transports/transport.h"
#include <stdatomic.h>
#include <sys/types.h>
#include <sys/un.h>

// Neighbouring cache lines are fetched in pairs, so words with different writers stay this far apart.
enum { APART = 2 * CACHE_LINE, PAGE_BYTES = 4096 };

struct socket_name {
    unsigned length;
    struct {
        sa_family_t family;
        char path[14]; // the kernel picks an abstract name of six bytes
    } address;
};

// Fixed once the node has joined.
struct identity {
    pid_t pid;
    uint64_t token,
        token_address;           // reading it back proves that `pid` is this process in the reader's eyes too
    uint64_t call_depth_address; // the host's
    struct socket_name bell, helper_bell;
};

enum { NAP_WANTS_ROOM = 1 };
// For each pair of ranks; and how many of them each end can count on, in hand or on their way back.
enum { TRAY_COUNT = 16, TRAYS_ASSURED = 4 };
// For each rank; see boards.h.
enum {
    BOARD_COUNT = 8,
    BOARD_BYTES = (64 << 10) + APART,
    BOARD_MESSAGE_LIMIT = BOARD_BYTES - sizeof(uint64_t)
};
enum { DESK_BYTES = (1280 << 10) + 5 * APART };

// One for each rank.
struct mailbox {
    struct identity identity;
    atomic_int home; // 1 more than the CPU where the rank last waited; see engine/home.h
    _Alignas(APART) _Atomic uint64_t awaited; // while it has given way and needs one message; otherwise 0
    _Alignas(APART) _Atomic uint64_t minutes; // the first rank's serve the node; see engine/meeting.c
    _Alignas(APART) struct heap_notice heap;
    _Alignas(APART) atomic_uint nap;          // 0 while the rank polls; otherwise a new number for each sleep
    _Alignas(APART) atomic_size_t unfinished; // operations that could advance while the rank is outside MPI
    atomic_bool departed;                     // the rank will read nothing more
    _Alignas(APART)
        atomic_uchar knocks[]; // byte i: rank i changes it with each message that is not watched for
};

// One for each ordered pair of ranks. The receiver writes these words.
struct ring {
    _Alignas(APART) _Atomic uint64_t consumed;
    _Alignas(APART) atomic_uint handed_back; // see trays.h
    _Alignas(APART) atomic_bool watched; // the receiver polls the ring itself, so there is no need to knock
    _Alignas(APART) char data[];         // `capacity` bytes, and then room for the last message to run over
};

extern INTERNAL struct node {
    int size, me;
    const int *processes; // [size], ascending
    int usable_cpus;      // by the ranks' affinity masks together
    unsigned news;        // the engine's: what the first rank put here before joining, all have afterwards
    size_t capacity, short_lap; // of a ring; see ring_advance()
    size_t ring_message_limit, message_limit;
    struct descriptor bell, helper_bell, ringer;
    char *memory;
    size_t mailbox_bytes, ring_bytes, tray_bytes, trays_offset, boards_offset, desks_offset, total_bytes;
} node;

// Before and after the job's fence. With `alone`, the node is this process only.
void node_open(const struct transport_host *host, bool alone);
void node_join(const struct transport_host *host);
void node_close(void);

// -1 for a process elsewhere.
int node_index_of(int process);

static inline struct mailbox *node_mailbox(int index)
{
    return (struct mailbox *)(node.memory + index * node.mailbox_bytes);
}

static inline struct ring *node_ring(int from, int to)
{
    return (struct ring *)(node.memory + node.size * node.mailbox_bytes +
                           ((size_t)to * node.size + from) * node.ring_bytes);
}

static inline char *node_trays(int one, int other)
{
    size_t pair = (size_t)MAX(one, other) * (MAX(one, other) + 1) / 2 + MIN(one, other);
    return node.memory + node.trays_offset + pair * TRAY_COUNT * node.tray_bytes;
}

// As far into a line as a message in a ring.
static inline char *board_message(int writer, unsigned board)
{
    return node.memory + node.boards_offset + ((size_t)writer * BOARD_COUNT + board) * BOARD_BYTES +
           sizeof(uint64_t);
}

// One for each rank, where there can be meetings; see engine/meeting.h.
static inline bool node_has_desks(void)
{
    return node.size > 2 && node.size <= 32;
}

static inline char *node_desk(int index)
{
    return node.memory + node.desks_offset + (size_t)index * DESK_BYTES;
}

struct descriptor bell_open(struct socket_name *name);
void bell_ring(const struct socket_name *bell);
void bell_silence(const struct descriptor *bell);
