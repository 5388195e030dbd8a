#include "tests/verbs/traffic.h"
#include <errno.h>

struct mirror mirrors[SIMULATED_RANKS];
void (*on_delivery)(void);
unsigned seed;

unsigned draw(unsigned bound)
{
    return (unsigned)rand_r(&seed) % bound;
}

// A message's label is its number, from which its length and its bytes follow.
static size_t length_of(uint32_t label)
{
    return label % 61 ? label % 50 : label * 97 % (MESSAGE_LIMIT + 1);
}

void deliver(struct endpoint *from, uint32_t label, const void *message, size_t bytes)
{
    EXPECT(label == ++mirrors[from->process].heard && bytes == length_of(label));
    for (size_t at = 0; at < bytes; at++) EXPECT(((const uint8_t *)message)[at] == (uint8_t)(label + at));
    if (on_delivery) on_delivery();
}

static uint8_t *fill(uint8_t *room, uint32_t label)
{
    for (size_t at = 0; room && at < length_of(label); at++) room[at] = (uint8_t)(label + at);
    return room;
}

bool try_send(int rank)
{
    struct endpoint *to = &mirrors[rank].peer->endpoint;
    uint32_t label = mirrors[rank].sent + 1;
    size_t bytes = length_of(label);
    if (bytes > DRAFT_BYTES || (fill(transport->draft, label), !transport->send_draft(to, label, bytes))) {
        if (!fill(transport->reserve(to, bytes), label)) return false;
        transport->commit(to, label, bytes);
    }
    mirrors[rank].sent++;
    return true;
}

struct ibv_qp *line_to(int rank)
{
    return mirrors[rank].peer->queue.queue_pair;
}

void carry_all(struct ibv_qp *queue_pair)
{
    while (simulator_carry(queue_pair, 0)) continue;
}

void exchange(int rank, int messages)
{
    for (uint32_t goal = mirrors[rank].sent + messages; mirrors[rank].heard < goal;) {
        if (mirrors[rank].sent < goal) try_send(rank);
        carry_all(line_to(rank));
        simulator_acknowledge(line_to(rank), false);
        transport->progress();
    }
}

void step_some_queue_pair(void)
{
    struct ibv_qp *queue_pair;
    while (!(queue_pair = simulator_queue_pair(draw(SIMULATED_QUEUE_PAIRS)))) continue;
    if (draw(8))
        simulator_carry(queue_pair, draw(1 << 20));
    else
        simulator_acknowledge(queue_pair, false);
}

void traffic_begin(void)
{
    settings.network_timeout = 3600 * (int64_t)SECOND; // so that no probe changes the course of a check
    simulator_open(deliver);
    for (int rank = 0; rank < SIMULATED_RANKS; rank++)
        mirrors[rank] = (struct mirror){simulator_connect(rank), 0, 0};
}

void traffic_end(void)
{
    on_delivery = NULL;
    while (transport->progress() || !transport->flushed()) step_some_queue_pair();
    for (int rank = 0; rank < SIMULATED_RANKS; rank++) EXPECT(mirrors[rank].heard == mirrors[rank].sent);
    simulator_close();
    EXPECT(settings_load());
}

static void done(struct rdma *operation)
{
    operation->done = NULL;
}

static void operate(struct rdma operation)
{
    operation.done = done;
    for (bool posted = false; operation.done; transport->progress()) {
        posted = posted || transport->post(&mirrors[1].peer->endpoint, &operation);
        step_some_queue_pair();
    }
}

static struct registration *enrol(void *address, size_t bytes, unsigned access)
{
    struct registration *registration = transport->enrol(address, bytes, access);
    EXPECT(registration || (errno == ENOMEM && (registration = transport->enrol(address, bytes, access))));
    return registration;
}

void move_long_data(uint64_t rounds)
{
    static uint64_t near[100000], far[LENGTH(near)];
    struct registration *local = enrol(near, sizeof near, ACCESS_LOCAL_WRITE);
    unsigned reading = adapter_count > 1 ? 0 : ACCESS_REMOTE_READ; // a striped put implies it
    struct registration *remote =
        enrol(far, sizeof far, reading | ACCESS_REMOTE_WRITE | ACCESS_REMOTE_ATOMIC);
    struct rdma operation = {
        .local = near, .registration = local, .remote = (uintptr_t)far, .bytes = sizeof far};
    operation.key = transport->import_key(&mirrors[1].peer->endpoint, remote->key, remote->key_bytes);
    for (uint64_t round = 0; round < rounds; round++) {
        operation.kind = round % 2 ? RDMA_PUT : RDMA_GET;
        for (size_t i = 0; i < LENGTH(near); i++) (round % 2 ? near : far)[i] = i + round;
        operate(operation);
        for (size_t i = 0; i < LENGTH(near); i++) EXPECT(near[i] == i + round && far[i] == near[i]);
    }
    operation.kind = RDMA_FETCH_ADD;
    operation.operand = 5;
    operate(operation);
    EXPECT(near[0] == rounds - 1 && far[0] == rounds + 4);
    transport->release_key(operation.key);
    transport->withdraw(local);
    transport->withdraw(remote);
}
