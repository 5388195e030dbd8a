// Opens the transports that the job needs, and closes them in step with the other ranks.
#include "engine/engine.h"
#include "base/cpu_quota.h"
#include "base/log.h"
#include "base/thread.h"
#include "boot/boot.h"
#include "engine/early.h"
#include "engine/helper.h"
#include "engine/network.h"
#include "engine/rendezvous.h"
#include "engine/turns.h"
#include "topo/machine/hardware.h"
#include <sched.h>
#include <unistd.h>

struct engine engine;

struct transport_host engine_host = {.call_depth = &gate.depth,
                                     .publish = engine_publish,
                                     .fetch = engine_fetch,
                                     .measure_distances = hardware_measure_distances,
                                     .deliver = engine_deliver};

static bool node_is_crowded(void)
{
    // Without shm the other ranks' masks are unknown. Take a rank that is bound to have been bound apart.
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    long cpus = node.size == job.local_size ? node.usable_cpus : online;
    return job.local_size > 1 && (job.local_size > cpus || job.local_size > cpu_quota());
}

int engine_shared_cores(void)
{
    return node.usable_cpus <= FEW_CORES && node.size >= 2 * node.usable_cpus ? node.usable_cpus : 0;
}

void engine_open_transports(void)
{
    engine_host.rank = job.rank;
    engine_host.size = job.size;
    engine_host.local_rank = job.local_rank;
    engine_host.local_size = job.local_size;
    shm_transport.open(&engine_host, NULL, 0);
    if (node.size < job.size) network_open(&engine_host);
    boot_fence();
    if (engine.network) network_survey();
    shm_join();
    if (engine.network) network_agree(&engine_host);
    engine.unfinished = &node_mailbox(node.me)->unfinished;
    engine.crowded = node_is_crowded();
    log_note(LOG_ENGINE, "%d ranks by shm, %d by %s; waiting %s", node.size, job.size - node.size,
             engine.network ? engine.network->name : "network",
             engine.crowded ? "yields at once" : "spins first");
}

void engine_start(bool threads)
{
    engine = (struct engine){.peers = allocate_zeroed(job.size, sizeof(struct peer *))};
    list_init(&engine.busy_peers);
    list_init(&engine.shared_sends);
    list_init(&engine.local_copies);
    list_init(&engine.chores);
    list_init(&engine.queued);
    table_init(&engine.posted);
    table_init(&engine.listeners);
    early_init();
    peers_init();
    rendezvous_init();
    // Registering for membarrier is quick only before a transport has started threads.
    gate_open(threads);

    engine_open_transports();
    engine_note_floating_point_mode();
    if (settings.background_progress) helper_start();
}

static void *fence_aside(void *passed)
{
    boot_fence();
    *(atomic_bool *)passed = true;
    return NULL;
}

static void pause_unless_busy(void)
{
    if (!engine_advance()) usleep(50);
}

void engine_flush(void)
{
    while (engine.network && !engine.network->flushed()) pause_unless_busy();
}

// A peer's flush may need this process to answer, so it keeps answering until all have flushed.
static void close_network(void)
{
    engine_flush();
    network_publish_refusal();
    atomic_bool passed = false;
    pthread_t fence = start_quiet_thread(fence_aside, &passed);
    while (!passed) pause_unless_busy();
    pthread_join(fence, NULL);
    network_report_refusal();
    boot_fence(); // a rank that was still answering would take a peer's closing for its death
    network_close();
}

void engine_close_transports(void)
{
    if (engine.network) close_network();
    shm_transport.close();
}

// Its backlog is what a faulty program has left unreceived. A parcel begins with its link.
static void free_peer(struct peer *peer)
{
    if (!peer) return;
    LIST_EACH_SAFE (at, &peer->backlog) free(at);
    free(peer->duels);
    free(peer);
}

static void free_state(void)
{
    early_finish();
    rendezvous_finish();
    pool_drain(&engine.parcel_pool);
    for (int process = 0; process < job.size + job.other_processes; process++)
        free_peer(engine.peers[process]);
    free(engine.peers);
    free(engine.posted.buckets);
    free(engine.listeners.buckets);
}

// What a faulty program has left unreceived may never find room.
static bool has_more_to_send(void)
{
    LIST_EACH (at, &engine.busy_peers) {
        const struct peer *peer = CONTAINER_OF(at, struct peer, busy_link);
        if (!peer->local || !channel_of(peer->endpoint)->mailbox->departed) return true;
    }
    return false;
}

void engine_stop(void)
{
    helper_stop();
    while (has_more_to_send()) pause_unless_busy();
    engine_close_transports();
    free_state();
}
