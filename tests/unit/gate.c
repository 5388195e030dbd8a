// A gate that takes threads lets one in at a time, whoever is favoured.
#include "engine/gate.h"
#include "../engine/forbid.h"
#include "base/counters.h"
#include "engine/favour.h"
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/wait.h>

#include <cmocka.h>

enum { ANY_STREAK = 70000 };

static atomic_int occupants, clashes;
static atomic_bool over;

static void occupy(void)
{
    clashes += occupants++ != 0;
    for (int i = 0; i < 4; i++) cpu_relax();
    occupants--;
}

// Returns how many favours there have been.
static uint64_t visit(void)
{
    gate_enter();
    gate_enter();
    gate_leave(); // which must not let the thread out
    occupy();
    uint64_t favours = counters.favoured_threads;
    gate_leave();
    return favours;
}

// The other threads may have no core of their own.
static void visit_for_a_while(void)
{
    for (int i = 0; i < 100; i++) visit();
    sched_yield();
}

static bool earn_favour(void)
{
    uint64_t before = visit();
    for (int i = 0; i < ANY_STREAK; i++)
        if (visit() != before) return true;
    return false;
}

static void *visit_once(void *done)
{
    visit();
    *(atomic_bool *)done = true;
    return NULL;
}

static void *claim_all_along(void *claims)
{
    for (; !over; sched_yield()) {
        if (!gate_claim()) continue;
        occupy();
        ++*(atomic_int *)claims;
        gate_release();
    }
    return NULL;
}

// The visitor comes while this thread goes in and out, or while it stays inside until it is asked to leave.
static void receive_visitor(bool stays)
{
    pthread_t visitor;
    atomic_bool done = false;
    if (stays) gate_enter(), occupants++;
    pthread_create(&visitor, NULL, visit_once, &done);
    if (stays) {
        while (!gate_wanted() && !done) sched_yield();
        clashes += done;
        occupants--;
        while (!done) gate_yield();
        gate_leave();
    }
    while (!done) visit_for_a_while();
    pthread_join(visitor, NULL);
}

static void visit_among_claims(void)
{
    pthread_t claimer;
    atomic_int claims = 0;
    over = false;
    pthread_create(&claimer, NULL, claim_all_along, &claims);
    while (claims < 200) visit_for_a_while();
    over = true;
    pthread_join(claimer, NULL);
}

static void need_membarrier(void)
{
    if (!fence_all_threads()) skip();
}

static void another_thread_ends_a_favour(void **state)
{
    (void)state;
    need_membarrier();
    for (int round = 0; round < 40; round++) {
        receive_visitor(false);
        earn_favour(); // unless it was earned while the visitor was leaving
        uint64_t before = visit();
        receive_visitor(round % 2);
        earn_favour();
        assert_true(visit() > before);
    }
    assert_int_equal(clashes, 0);
}

static void the_helper_ends_no_favour(void **state)
{
    (void)state;
    need_membarrier();
    earn_favour();
    uint64_t before = visit();
    visit_among_claims();
    earn_favour();
    assert_int_equal(visit(), before);
    receive_visitor(true);
    earn_favour();
    assert_int_equal(visit(), before + 1);
    assert_int_equal(clashes, 0);
}

static void *earn_and_wait(void *barrier)
{
    earn_favour();
    pthread_barrier_wait(barrier);
    while (!over) sched_yield();
    visit();
    return NULL;
}

static void many_threads_are_favoured_in_turn(void **state)
{
    (void)state;
    need_membarrier();
    pthread_t threads[12];
    pthread_barrier_t barrier;
    uint64_t before = visit();
    over = false;
    pthread_barrier_init(&barrier, NULL, 2);
    for (size_t i = 0; i < LENGTH(threads); i++) {
        pthread_create(&threads[i], NULL, earn_and_wait, &barrier);
        pthread_barrier_wait(&barrier);
    }
    over = true;
    for (size_t i = 0; i < LENGTH(threads); i++) pthread_join(threads[i], NULL);
    assert_in_range(visit() - before, 2, LENGTH(threads));
    assert_int_equal(clashes, 0);
}

// In a child, since it cannot be undone.
static void assert_favours_end_without_membarrier(void (*disturb)(void))
{
    enum { NO_FILTERS = 77 };
    int status;
    pid_t child = fork();
    if (!child) {
        bool earned = earn_favour();
        if (!forbid(SYS_membarrier, EPERM)) _exit(NO_FILTERS);
        disturb();
        receive_visitor(false);
        _exit(!earned || earn_favour() || clashes);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    if (WIFEXITED(status) && WEXITSTATUS(status) == NO_FILTERS) skip();
    assert_int_equal(status, 0);
}

static void stay_for_visitor(void)
{
    receive_visitor(true);
}

static void favours_end_once_membarrier_is_forbidden(void **state)
{
    (void)state;
    need_membarrier();
    receive_visitor(false);
    assert_favours_end_without_membarrier(visit_among_claims);
    assert_favours_end_without_membarrier(stay_for_visitor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(another_thread_ends_a_favour),
                                       cmocka_unit_test(the_helper_ends_no_favour),
                                       cmocka_unit_test(many_threads_are_favoured_in_turn),
                                       cmocka_unit_test(favours_end_once_membarrier_is_forbidden)};
    gate_open(true);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
