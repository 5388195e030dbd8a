// Waiting for a peer: for room, for its message while asleep, for a flush, and for one that is dead.
#include "base/clock.h"
#include "contract.h"
#include <signal.h>
#include <unistd.h>

static void send_until_refused(int to, size_t bytes)
{
    enum { TOO_MUCH = 256 << 20, LEAST_COST = 64, PATIENCE = 30 * MILLISECOND };
    size_t taken = 0;
    for (int64_t last = clock_now(); clock_now() - last < PATIENCE; host_progress())
        while (try_numbered(to, bytes)) {
            taken += bytes + LEAST_COST;
            EXPECT(taken < TOO_MUCH, "%zu bytes were taken for a rank that receives nothing", taken);
            last = clock_now();
        }
}

// Rank 1 sits in a fence while rank 0 fills every buffer. Then room must come back, and wake a sleeper.
void a_busy_receiver_holds_the_sender_back(void)
{
    barrier();
    flush_and_fence();
    if (job.rank == 0) send_until_refused(1, MIN(limit_to(1), 3000));
    boot_fence();
    if (job.rank == 0) {
        for (int i = 0; i < 20; i++) send_numbered(1, limit_to(1));
        end_numbered(1);
    } else if (job.rank == 1) {
        usleep(20000);
        await_end_of_numbered(0);
    }
}

// A descriptor that is always readable would keep every other promise, so the turns are counted too.
void a_message_wakes_a_sleeper(void)
{
    enum { NAP_MICROSECONDS = 100000, TOO_MANY_TURNS = 200 };
    barrier();
    flush_and_fence();
    if (job.rank == 0) {
        usleep(NAP_MICROSECONDS);
        for (int rank = 1; rank < job.size; rank++) send_numbered(rank, 8);
        return;
    }
    int turns = 0;
    for (; partners[0].heard[NUMBERED] == partners[0].awaited[NUMBERED]; turns++)
        if (!host_progress()) sleep_on(transport->arm());
    EXPECT(turns < TOO_MANY_TURNS, "an idle rank could not sleep: it took %d turns", turns);
    await(0, NUMBERED, 1);
}

// Arms without sleeping, arms again, sends while armed, and sleeps with no progress() first.
void nothing_is_lost_after_arming(void)
{
    struct partner *previous = &partners[previous_rank()];
    for (int round = 0; round < 200; round++) {
        if (round % 2) transport->arm();
        int descriptor = transport->arm();
        bool sent = try_numbered(next_rank(), round);
        if (sent && previous->heard[NUMBERED] == previous->awaited[NUMBERED]) sleep_on(descriptor);
        if (!sent) send_numbered(next_rank(), round);
        await(previous_rank(), NUMBERED, 1);
    }
}

static int arm_when_idle(void)
{
    int descriptor;
    while ((descriptor = transport->arm()) < 0) host_progress();
    return descriptor;
}

// For TCP. While one thread sleeps on the descriptor, another may spin through many messages. Rank 0 plays
// both in turn. The last message must wake it, whether it arms again or not.
void a_busy_socket_still_wakes_a_sleeper(void)
{
    enum { EXCHANGES = 200 };
    bool was_sleepy = sleepy;
    sleepy = false;
    for (int arms_again = 0; arms_again < 2; arms_again++) {
        barrier();
        flush_and_fence(); // connecting would wake it too
        int descriptor = arm_when_idle();
        for (int i = 0; i < EXCHANGES; i++) barrier();
        if (arms_again) descriptor = arm_when_idle();
        flush_and_fence();
        if (job.rank == 1) send_numbered(0, 8);
        if (job.rank == 0) {
            sleep_on(descriptor);
            await(1, NUMBERED, 1);
        }
    }
    sleepy = was_sleepy;
}

// Rank 0 makes no progress once it is flushed, and rank 1 joins the fence only when it has everything.
void flushed_messages_need_no_more_progress(void)
{
    enum { BURST = 100 };
    if (job.rank == 0)
        for (int i = 0; i < BURST; i++) send_numbered(1, limit_to(1));
    if (job.rank == 1) {
        usleep(20000);
        await(0, NUMBERED, BURST);
    }
    flush_and_fence();
}

// Never returns: whoever runs it looks for the transport's message, and hides the death from the launcher.
void a_dead_peer_ends_the_job(void)
{
    barrier();
    flush_and_fence();
    if (job.rank == 1) raise(SIGKILL);
    for (;;) {
        if (job.rank == 0) try_numbered(1, 8);
        host_progress();
        usleep(10000);
    }
}
