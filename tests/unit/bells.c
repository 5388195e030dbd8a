// The kernel charges a datagram to its sender until it is read, and ranks need not read their bells soon.
#include "transports/shm/node.h"
#include <setjmp.h>
#include <stdarg.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cmocka.h>

enum { SLEEPERS = 300, RINGS = 8 };

static void every_sleeper_of_a_large_node_is_woken(void **state)
{
    (void)state;
    node_open(&(struct transport_host){0}, true);
    int bells[SLEEPERS];
    for (int i = 0; i < SLEEPERS; i++) {
        struct socket_name name;
        bells[i] = bell_open(&name).number;
        for (int ring = 0; ring < RINGS; ring++) bell_ring(&name);
    }
    for (int i = 0; i < SLEEPERS; i++) {
        char sound;
        assert_int_equal(recv(bells[i], &sound, 1, MSG_DONTWAIT), 1);
        close(bells[i]);
    }
    node_close();
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_sleeper_of_a_large_node_is_woken)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
