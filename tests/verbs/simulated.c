// The whole transport over simulated adapters, which do what hardware may and Soft-RoCE does not.
#include "tests/verbs/traffic.h"
#include "transports/verbs/budget.h"
#include "transports/verbs/handshake.h"
#include <poll.h>

// Whatever arrives after a rank has armed must wake it.
static void sleep_through_an_arrival(int rank)
{
    struct pollfd sleep = {.fd = transport->arm(), .events = POLLIN};
    if (sleep.fd < 0 || !try_send(rank)) return;
    carry_all(line_to(rank));
    EXPECT(poll(&sleep, 1, 60000) == 1);
}

static void reply_at_random(void)
{
    if (!draw(50)) try_send((int)draw(SIMULATED_RANKS));
}

// The traffic moves from rank to rank, so that the one ring changes hands.
static void run_at_random(void)
{
    enum { MESSAGES_A_TURN = 8000 };
    settings.verbs_rings = 1;
    traffic_begin();
    on_delivery = reply_at_random;
    for (int busy = 0; busy < SIMULATED_RANKS; busy++) {
        for (uint32_t goal = mirrors[busy].heard + MESSAGES_A_TURN; mirrors[busy].heard < goal;) {
            for (unsigned burst = draw(100) ? draw(2) : 200; burst-- && try_send(busy);) continue;
            for (unsigned steps = draw(20); steps--;) step_some_queue_pair();
            if (draw(2)) transport->progress();
            if (!draw(1000)) sleep_through_an_arrival(busy);
        }
    }
    EXPECT(verbs.count.rings > 1 && !verbs.count.by_polling == simulator.out_of_order && !simulator.unready);
    traffic_end();
}

static void messages_keep_their_order_whatever_the_adapter_does(void)
{
    for (unsigned round = 1; round <= 6; round++) {
        seed = round;
        simulator.out_of_order = round == 5;
        if (round >= 3) settings.verbs_inline = round == 3 ? 0 : 1024;
        run_at_random();
    }
}

static void send_to_rank_1(void)
{
    EXPECT(try_send(1));
    on_delivery = NULL;
}

// Rank 1 is asked to leave its ring while its send queue is full of silent frames. The first free slot goes
// to a message, ahead of the answer.
static void a_peer_keeps_to_its_ring_until_it_has_said_that_it_leaves(void)
{
    settings.verbs_rings = 1;
    traffic_begin();
    exchange(1, 200);
    exchange(2, 7000);
    EXPECT(mirrors[1].peer->ring.recalled && mirrors[1].peer->aim.kind == FRAME_SILENT_MESSAGE);
    while (try_send(1)) continue;
    carry_all(line_to(1));
    transport->progress();
    EXPECT(mirrors[1].peer->owes_control);
    simulator_acknowledge(line_to(1), false);
    EXPECT(try_send(2));
    carry_all(line_to(2));
    on_delivery = send_to_rank_1;
    transport->progress();
    carry_all(line_to(1));
    traffic_end();
}

// All that the credits allow is sent before any of it is read, so that only control frames bring them back.
static void send_a_window(int rank)
{
    for (bool sent = true; sent; simulator_acknowledge(line_to(rank), false)) {
        for (sent = false; try_send(rank);) sent = true;
        carry_all(line_to(rank));
    }
    while (transport->progress()) carry_all(line_to(rank));
}

static void windows_widen_only_as_far_as_there_are_receives(void)
{
    simulator.out_of_order = true;
    settings.verbs_rings = SIMULATED_RANKS;
    traffic_begin();
    for (int rank = 0; rank < SIMULATED_RANKS; rank++)
        for (int turn = 0; turn < 100; turn++) send_a_window(rank);
    EXPECT(mirrors[0].peer->window > BUSY_WINDOW);
    EXPECT(verbs.receives_promised <= (int)budget.receives && !simulator.unready);
    traffic_end();
}

static uint64_t probes_when_due(void)
{
    uint64_t before = verbs.count.probes;
    connector.probe_due = connector.news = true;
    transport->progress();
    for (int rank = 0; rank < SIMULATED_RANKS; rank++) {
        carry_all(line_to(rank));
        simulator_acknowledge(line_to(rank), false);
    }
    transport->progress();
    return verbs.count.probes - before;
}

static void only_idle_peers_are_probed(void)
{
    traffic_begin();
    for (int turn = 0; turn < 3; turn++) {
        exchange(1, 1);
        uint64_t probes = probes_when_due();
        exchange(1, 1);
        EXPECT(probes + probes_when_due() == SIMULATED_RANKS - 1);
    }
    EXPECT(probes_when_due() + probes_when_due() == SIMULATED_RANKS);
    traffic_end();
}

static void long_transfers_are_cut_and_striped(void)
{
    traffic_begin();
    move_long_data(10);
    EXPECT(verbs.count.striped_bytes > 800000);
    traffic_end();
}

int main(int argc, char **argv)
{
    EXPECT(settings_load());
    RUN(messages_keep_their_order_whatever_the_adapter_does);
    RUN(a_peer_keeps_to_its_ring_until_it_has_said_that_it_leaves);
    RUN(windows_widen_only_as_far_as_there_are_receives);
    RUN(only_idle_peers_are_probed);
    RUN(long_transfers_are_cut_and_striped);
    return 0;
}
