// The transport over simulated adapters that refuse, time out or break.
#include "tests/verbs/traffic.h"
#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

static void connect_by_rdmacm(void)
{
    for (struct peer *peer = peer_of(transport->connect(1)); !peer->queue.queue_pair; usleep(1000)) {
        simulator_answer(0, false);
        transport->progress();
    }
}

// On RoCE the kernel gives a neighbour one second to answer.
static void a_route_that_times_out_is_tried_again(void)
{
    simulator.route_timeouts = 2 * SIMULATED_RANKS;
    traffic_begin();
    EXPECT(!simulator.route_timeouts);
    traffic_end();

    simulator = (struct simulator){.roce = true, .route_timeouts = 2};
    simulator_open(deliver);
    connect_by_rdmacm();
    EXPECT(!simulator.route_timeouts);
    simulator_close();
}

// The next job may well have the same number for its queue pair. A long datagram would put that in error.
static void the_adapter_drops_datagrams_for_an_earlier_job(void)
{
    static const char stray[1000];
    traffic_begin();
    uint32_t earlier = simulator_door_key();
    traffic_end();
    simulator_open(deliver);
    for (int i = 0; i < 200; i++) simulator_send_datagram(earlier, stray, sizeof stray);
    simulator_connect(1);
    simulator_close();
}

// Returns the child's exit status, and its first words.
static int in_child(void (*work)(void), char text[400])
{
    int words[2], status;
    EXPECT(pipe(words) == 0);
    pid_t child = fork();
    if (!child) {
        dup2(words[1], STDERR_FILENO);
        work();
        _exit(0);
    }
    close(words[1]);
    EXPECT(read(words[0], memset(text, 0, 400), 399) >= 0 && waitpid(child, &status, 0) == child);
    close(words[0]);
    return status;
}

static void break_a_rail(void)
{
    traffic_begin();
    simulator_break(adapters[1].port.context);
    sleep(60);
}

// Such an adapter completes nothing more, so a transfer that it carries would never end.
static void the_failure_of_a_rail_ends_the_job(void)
{
    char text[400];
    EXPECT(in_child(break_a_rail, text) && strstr(text, "simulated1:1 has failed"));
}

static void work_despite_a_refusal(void)
{
    char why[256];
    settings.network_timeout = 3600 * (int64_t)SECOND;
    if (!simulator_try_open(deliver, why)) fatal("%s", why);
    if (simulator.roce) {
        connect_by_rdmacm();
    } else {
        mirrors[1] = (struct mirror){simulator_connect(1), 0, 0};
        exchange(1, 200);
        move_long_data(4);
        while (transport->progress() || !transport->flushed()) step_some_queue_pair();
    }
    if (simulator.refusal > 0) log_warning("nothing was refused");
    simulator_close();
}

// Each object that is asked of the adapter fails in turn. Weft does without it, or says why it cannot.
static void a_refusal_is_survived_or_named(void)
{
    for (int roce = 0; roce < 2; roce++) {
        int refusal = 0, survived = 0;
        for (char text[400] = ""; !strstr(text, "nothing was refused");) {
            simulator = (struct simulator){.roce = roce, .refusal = ++refusal};
            int status = in_child(work_despite_a_refusal, text);
            survived += !status;
            if (status && !(WIFEXITED(status) && strstr(text, strerror(ENOMEM))))
                fatal("refusal %d ended with status %#x: %s", refusal, (unsigned)status, text);
        }
        EXPECT(survived > 5 && refusal > survived + 5);
    }
    simulator = (struct simulator){0};
}

int main(int argc, char **argv)
{
    EXPECT(settings_load());
    RUN(a_route_that_times_out_is_tried_again);
    RUN(the_adapter_drops_datagrams_for_an_earlier_job);
    RUN(the_failure_of_a_rail_ends_the_job);
    RUN(a_refusal_is_survived_or_named);
    return 0;
}
