// Checked messages and one-sided operations over the simulated adapters, whose peers mirror what is sent.
#pragma once
#include "base/log.h"
#include "tests/verbs/simulator/simulator.h"

#define EXPECT(condition) ((condition) ? (void)0 : fatal("line %d: not so: %s", __LINE__, #condition))
// In main(): runs the check if it is the one named, or if none is.
#define RUN(check) (argc < 2 || !strcmp(argv[1], #check) ? check() : (void)0)

static const struct transport *const transport = &verbs_transport;
extern struct mirror {
    struct peer *peer;
    uint32_t sent, heard;
} mirrors[SIMULATED_RANKS];
extern void (*on_delivery)(void);
extern unsigned seed; // of draw()

unsigned draw(unsigned bound);
void deliver(struct endpoint *from, uint32_t label, const void *message, size_t bytes);
bool try_send(int rank);
struct ibv_qp *line_to(int rank);
void carry_all(struct ibv_qp *queue_pair);
void exchange(int rank, int messages);
void step_some_queue_pair(void);
void traffic_begin(void);
void traffic_end(void);
void move_long_data(uint64_t rounds);
