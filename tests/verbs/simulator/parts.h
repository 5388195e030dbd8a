// What the simulator's files share. The connector's thread uses them too, so all is under one lock.
#pragma once
#include "base/memory.h"
#include "tests/verbs/simulator/simulator.h"
#include <pthread.h>
#include <sys/eventfd.h>

// NOLINTBEGIN(bugprone-macro-parentheses)
#define QUEUE(type)                                                                                          \
    struct {                                                                                                 \
        type *items;                                                                                         \
        unsigned capacity, added, taken;                                                                     \
    }
// NOLINTEND(bugprone-macro-parentheses)
#define QUEUE_MAKE(queue, count)                                                                             \
    ((queue).items = allocate(((queue).capacity = (count)) * sizeof *(queue).items))
#define QUEUE_AT(queue, index) (&(queue).items[(index) % (queue).capacity])
#define QUEUE_ADD(queue)                                                                                     \
    (REQUIRE((queue).added - (queue).taken < (queue).capacity), QUEUE_AT(queue, (queue).added++))
#define QUEUE_TAKE(queue) ((queue).taken == (queue).added ? NULL : QUEUE_AT(queue, (queue).taken++))

enum { READS = 8 }; // that a queue pair can serve at once

struct domain {
    struct ibv_pd base;
    struct domain *protection; // itself, unless it is a parent domain
    struct ibv_td *thread;
    unsigned users;
};

struct completion_entry {
    struct ibv_wc completion;
    struct queue_pair *sender; // whose slots are free up to `frees` once this is polled
    unsigned frees;
};

struct completion_queue {
    struct ibv_cq base;
    QUEUE(struct completion_entry) entries;
    bool armed;
    unsigned unacknowledged, users, drainings;
};

struct receive {
    uint64_t id;
    struct ibv_sge room;
};

struct receive_queue {
    struct ibv_srq base;
    QUEUE(struct receive) entries;
    unsigned users;
};

struct work {
    struct ibv_send_wr request;
    struct ibv_sge piece;
    size_t placed;
    char inline_data[SIMULATED_INLINE];
};

struct queue_pair {
    struct ibv_qp base;
    struct ibv_qp_init_attr_ex wanted;
    uint32_t qkey, destination;
    uint8_t reads_served, reads_issued;
    QUEUE(struct work) sends;
    unsigned carried, acknowledged;
    struct receive_queue own; // unless it has a shared one
};

struct route_handle {
    struct ibv_ah base;
    uint16_t lid;
};

extern pthread_mutex_t simulator_lock;
extern pthread_cond_t simulator_drained;  // the connector's thread has found a queue empty
extern struct queue_pair *simulator_door; // for datagrams
extern const struct ibv_context_ops simulator_data_path;

static inline struct domain *domain_of(struct ibv_pd *domain)
{
    return CONTAINER_OF(domain, struct domain, base);
}

static inline int simulator_descriptor(void)
{
    return eventfd(0, EFD_CLOEXEC | EFD_SEMAPHORE);
}

static inline void simulator_unlock(pthread_mutex_t **lock)
{
    pthread_mutex_unlock(*lock);
}

// To the end of the block.
#define LOCKED                                                                                               \
    __attribute__((cleanup(simulator_unlock))) pthread_mutex_t *held = &simulator_lock;                      \
    pthread_mutex_lock(held)

// Whether this object is the one to fail, with errno set.
bool simulator_refuses(void);
// Zeroed, and counted until it is freed.
void *simulator_make(size_t bytes);
int simulator_free(void *object);

struct ibv_qp *simulator_make_queue_pair(struct ibv_context *context, struct ibv_qp_init_attr_ex *wanted);
struct queue_pair *simulator_find(uint32_t number);
// Aborts unless a region of that domain allows it.
char *simulator_reach(struct ibv_pd *domain, uint32_t key, uint64_t address, size_t bytes, unsigned access);
