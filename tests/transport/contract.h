// The promises of transports/transport.h, checked on any transport: `mpiexec -n 3 contract NAME [CHECK...]`.
// host.c plays the engine's part; the other files hold the checks, which all ranks run together.
#pragma once
#include "base/log.h"
#include "boot/boot.h"
#include "transports/shm/shm.h"

#define EXPECT(condition, ...)                                                                               \
    do {                                                                                                     \
        if (!(condition)) fatal(__VA_ARGS__);                                                                \
    } while (0)

// The top bits of a label. The rest is the sender's `detail`, which must come through unchanged.
enum kind { BARRIER, NUMBERED, WINDOW, LANDED, ECHO, RELAY, KIND_COUNT };
enum { DETAIL_BITS = 28, DETAIL_MASK = (1 << DETAIL_BITS) - 1 };

static inline uint32_t make_label(enum kind kind, uint32_t detail)
{
    return (uint32_t)(15 - kind) << DETAIL_BITS | (detail & DETAIL_MASK);
}

// Counts since the start, of what was exchanged with one rank.
struct partner {
    struct endpoint *endpoint;
    uint32_t sent[KIND_COUNT], heard[KIND_COUNT], awaited[KIND_COUNT];
    char *placed; // its next message, if the transport has been given room for it
    uint32_t placings, refusals;
};

// host.c
extern const struct transport *transport;
extern struct partner *partners;
extern bool sleepy; // waits sleep on arm()'s descriptor and do not spin
extern bool in_progress;
extern unsigned reminders; // that the transport has asked for

void host_open(void);
void host_close(void);
struct endpoint *endpoint_of(int rank);
bool host_progress(void);
void sleep_on(int descriptor);
void wait_turn(void);
bool try_send(int to, enum kind kind, uint32_t detail, const void *message, size_t bytes);
void send_message(int to, enum kind kind, uint32_t detail, const void *message, size_t bytes);
void await(int from, enum kind kind, uint32_t count); // that many more than were awaited before
void barrier(void);
// A fence, inside which this rank makes no progress.
void flush_and_fence(void);
void fill_pattern(void *data, size_t bytes, uint32_t seed);
void expect_pattern(const void *data, size_t bytes, uint32_t seed, const char *what);

static inline int next_rank(void)
{
    return (job.rank + 1) % job.size;
}

static inline int previous_rank(void)
{
    return (job.rank + job.size - 1) % job.size;
}

static inline size_t limit_to(int rank)
{
    return endpoint_of(rank)->message_limit;
}

typedef void listener(int from, uint32_t detail, const void *message, size_t bytes);
typedef void check(void);

// messages.c
bool try_numbered(int to, size_t bytes);
void send_numbered(int to, size_t bytes);
// For when only the sender knows how many it sent: an empty barrier message follows the last of them.
void end_numbered(int to);
void await_end_of_numbered(int from);
listener hear_numbered, hear_echo, hear_relay;
check both_sides_connect_at_once, a_stranger_speaks_first, a_stranger_is_called_back_while_sending,
    deliver_may_connect, every_length_arrives_in_order, all_send_to_all_and_themselves, deliver_may_send,
    long_messages_are_placed, bursts_are_gathered, runs_arrive_in_order;

// waiting.c
check a_busy_receiver_holds_the_sender_back, a_message_wakes_a_sleeper, nothing_is_lost_after_arming,
    a_busy_socket_still_wakes_a_sleeper, flushed_messages_need_no_more_progress, a_dead_peer_ends_the_job;

// one_sided.c
listener hear_window, hear_landed;
check a_notice_follows_its_data, a_done_put_has_arrived, a_done_get_has_arrived,
    many_operations_are_in_flight, long_transfers_arrive_whole, contended_additions_each_count_once,
    contended_swaps_have_one_winner, a_key_to_read_does_not_write, a_key_ends_with_its_memory;
