#include "transports/shm/shm.h"
#include "base/log.h"
#include "base/memory.h"
#include "transports/shm/boards.h"
#include "transports/shm/cross_memory.h"
#include <stdio.h>
#include <string.h>

struct shm shm;

static bool shm_open_transport(const struct transport_host *host, char *why, size_t why_capacity)
{
    (void)why, (void)why_capacity;
    node_open(host, !transport_allowed(TRANSPORT_SHM));
    shm = (struct shm){.host = host,
                       .channels = allocate_zeroed(node.size, sizeof(struct channel *)),
                       .connected = allocate_zeroed(node.size, sizeof(struct channel *)),
                       .knocks_answered = allocate_zeroed(roundup(node.size, 8), 1)};
    cross_memory_open();
    return true;
}

void shm_join(void)
{
    node_join(shm.host);
    heap_announce();
}

static void shm_close(void)
{
    if (node.memory) node_mailbox(node.me)->departed = true;
    for (int i = 0; i < shm.connected_count; i++) {
        free(shm.connected[i]->rhythms);
        free(shm.connected[i]);
    }
    free(shm.channels);
    free(shm.connected);
    free(shm.knocks_answered);
    boards_close();
    node_close();
}

static void watch(struct channel *channel)
{
    if (atomic_load_explicit(&channel->in.ring->watched, memory_order_relaxed)) return;
    if (shm.watched_count == WATCH_LIMIT) {
        atomic_store_explicit(&shm.watched[0]->in.ring->watched, false, memory_order_relaxed);
        memmove(shm.watched, shm.watched + 1, --shm.watched_count * sizeof(struct channel *));
    }
    shm.watched[shm.watched_count++] = channel;
    atomic_store_explicit(&channel->in.ring->watched, true, memory_order_relaxed);
}

static struct ring_end start_of(struct ring *ring)
{
    return (struct ring_end){.word = (_Atomic uint64_t *)ring->data, .stamp = 1, .ring = ring};
}

static struct channel *channel_to(int index)
{
    if (shm.channels[index]) return shm.channels[index];
    struct channel *channel = allocate_aligned(sizeof *channel);
    *channel = (struct channel){.endpoint = {.transport = &shm_transport,
                                             .process = node.processes[index],
                                             .message_limit = node.message_limit},
                                .out = start_of(node_ring(node.me, index)),
                                .in = start_of(node_ring(index, node.me)),
                                .ring_filling = {.for_streams = true},
                                .mailbox = node_mailbox(index),
                                .index = index};
    trays_init(&channel->trays, index);
    // The best way changes when either rank moves to another core.
    for (int i = 0; i < STREAM_CLASSES; i++) channel->streams[i].restless = true;
    channel->endpoint.direct_from = cross_memory_threshold(channel);
    return shm.connected[shm.connected_count++] = shm.channels[index] = channel;
}

static struct endpoint *shm_connect(int process)
{
    struct channel *channel = channel_to(node_index_of(process));
    if (shm.watched_count < WATCH_LIMIT) watch(channel);
    return &channel->endpoint;
}

static void *shm_reserve(struct endpoint *to, size_t bytes)
{
    return channel_reserve(channel_of(to), bytes);
}

static void shm_commit(struct endpoint *to, uint32_t label, size_t bytes)
{
    channel_commit(channel_of(to), label, bytes);
}

static bool poll_channel(struct channel *channel)
{
    return channel_poll(channel, shm.host->deliver);
}

// A knock counts as answered once its ring is empty.
static bool answer_knock(int index)
{
    unsigned char knock = atomic_load_explicit(&node_mailbox(node.me)->knocks[index], memory_order_acquire);
    if (knock == shm.knocks_answered[index]) return false;
    struct channel *channel = channel_to(index);
    if (!poll_channel(channel)) {
        shm.knocks_answered[index] = knock;
        return false;
    }
    // A sample of the knocks wins a place, so frequent senders end up watched and an alltoall causes no
    // churn.
    if (shm.watched_count < WATCH_LIMIT || ++shm.knock_count % 61 == 0) watch(channel);
    return true;
}

// The knocks of the eight ranks from `first`, at one look.
static bool knocked(int first)
{
    uint64_t answered;
    memcpy(&answered, shm.knocks_answered + first, sizeof answered);
    _Atomic uint64_t *knocks = (_Atomic uint64_t *)(node_mailbox(node.me)->knocks + first);
    return atomic_load_explicit(knocks, memory_order_relaxed) != answered;
}

static void set_nap(unsigned nap)
{
    atomic_uint *word = &node_mailbox(node.me)->nap;
    if (nap != atomic_load_explicit(word, memory_order_relaxed)) atomic_store(word, nap);
}

// A ring may hold messages with no knock to show for them: it was watched when they were sent, or they
// brought the knock round to where it was. They must not each wait for a sweep of their own.
static bool sweep(struct channel *channel)
{
    if (!poll_channel(channel)) return false;
    shm.knocks_answered[channel->index] =
        atomic_load_explicit(&node_mailbox(node.me)->knocks[channel->index], memory_order_relaxed) - 1;
    return true;
}

bool shm_poll_rest(void)
{
    bool busy = false;
    if (shm.chores) {
        set_nap(0);
        busy = cross_memory_progress();
        shm.chores = !cross_memory_idle();
    }
    for (int first = 0; first < node.size; first += 8)
        if (knocked(first))
            for (int index = first; index < MIN(first + 8, node.size); index++) busy |= answer_knock(index);
    if (shm.connected_count > shm.watched_count)
        busy |= sweep(shm.connected[shm.sweep++ % shm.connected_count]);
    return busy;
}

static bool shm_progress(void)
{
    return shm_poll(shm.host->deliver);
}

static bool has_work(void)
{
    bool work = !cross_memory_idle();
    for (int first = 0; first < node.size; first += 8) work |= knocked(first);
    for (int i = 0; i < shm.connected_count; i++) {
        struct channel *channel = shm.connected[i];
        work |= ring_peek(&channel->in) != 0;
        // A tray is handed back before its message counts as consumed, so this look serves for both.
        if (channel->stalled && channel_find_room(channel, channel->room_until)) work = true;
    }
    return work;
}

static int shm_arm(void)
{
    bool stalled = false;
    for (int i = 0; i < shm.connected_count; i++) stalled |= shm.connected[i]->stalled;
    bell_silence(&node.bell);
    set_nap(1U << 31 | ++shm.nap_count << 1 | (stalled ? NAP_WANTS_ROOM : 0));
    atomic_thread_fence(memory_order_seq_cst); // or the look below could come before the nap is seen
    shm.chores = true;
    return has_work() ? -1 : node.bell.number;
}

void shm_summon_helpers(void)
{
    for (int i = 0; i < shm.connected_count; i++) {
        const struct channel *channel = shm.connected[i];
        if (atomic_load_explicit(&channel->out.ring->consumed, memory_order_relaxed) !=
                channel->out.position &&
            atomic_load_explicit(&channel->mailbox->unfinished, memory_order_relaxed))
            bell_ring(&channel->mailbox->identity.helper_bell);
    }
}

static bool shm_post(struct endpoint *to, struct rdma *operation)
{
    cross_memory_post(channel_of(to), operation);
    shm.chores = true;
    return true;
}

// The kernel copies by address, so there is nothing to pin and no key.
static struct registration *shm_enrol(void *address, size_t bytes, unsigned access)
{
    static struct registration everything = {.key = ""};
    (void)address, (void)bytes, (void)access;
    return &everything;
}

static void shm_withdraw(struct registration *registration)
{
    (void)registration;
}

static union remote_key shm_import_key(struct endpoint *owner, const void *key, size_t key_bytes)
{
    (void)owner, (void)key, (void)key_bytes;
    return (union remote_key){0};
}

static void shm_release_key(union remote_key key)
{
    (void)key;
}

static void shm_describe(char *text, size_t capacity)
{
    snprintf(text, capacity, "rings in unnamed shared memory, and cross-memory attach where it is allowed\n");
}

const struct transport shm_transport = {
    .name = "shm",
    .open = shm_open_transport,
    .flushed = cross_memory_idle,
    .close = shm_close,
    .connect = shm_connect,
    .reserve = shm_reserve,
    .commit = shm_commit,
    .enrol = shm_enrol,
    .withdraw = shm_withdraw,
    .import_key = shm_import_key,
    .release_key = shm_release_key,
    .post = shm_post,
    .progress = shm_progress,
    .arm = shm_arm,
    .describe = shm_describe,
};
