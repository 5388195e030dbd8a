// The program never wakes the helper on its short paths. The helper looks in on a timer, often while the
// program is starting non-blocking operations and seldom otherwise; a rank that is kept waiting rings for it;
// and once it has found work unfinished, it sleeps on the transports themselves.
#include "engine/helper.h"
#include "base/log.h"
#include "base/thread.h"
#include "engine/pause.h"
#include "engine/rendezvous.h"
#include "engine/wait.h"
#include <errno.h>
#include <fenv.h>
#include <poll.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    SHORTEST_PERIOD = 4 * MILLISECOND,
    LONGEST_PERIOD = 128 * MILLISECOND,
    ALARM_DELAY = 50 * MICROSECOND, // so that the starting call has returned
    LINGER_TIME = 50 * MICROSECOND, // for the next piece of a long message
    TIME_SLICE = 500 * MICROSECOND,
    WORTH_AN_ALARM = 64 << 10, // bytes
};

enum { ALARM, BELL, OWN_DESCRIPTORS };

static struct {
    pthread_t thread;
    struct descriptor alarm;
    bool running;
    atomic_bool stopping;
    atomic_bool started_lately; // the program has left an operation unfinished since the helper last looked
    atomic_bool drowsy;         // the helper will not look again soon
    atomic_bool alarmed;        // it will look within ALARM_DELAY
    atomic_bool reminding;      // the network is holding messages back
    femode_t floating_point;
    bool may_rest; // the program has started a long operation since the last rest
    int64_t rest;  // to be taken before the next turn
} helper;

static COLD void set_alarm(int64_t delay)
{
    atomic_store_explicit(&helper.drowsy, false, memory_order_relaxed);
    timerfd_settime(helper.alarm.number, 0, &(struct itimerspec){.it_value = clock_timespec(delay)}, NULL);
}

static NO_INLINE void note_long_work(void)
{
    helper.may_rest = true;
    // An adapter can move data while the program computes, so there an early look always pays.
    if ((engine.network || atomic_load_explicit(&helper.drowsy, memory_order_relaxed)) &&
        !atomic_exchange(&helper.alarmed, true))
        set_alarm(ALARM_DELAY);
}

ALWAYS_INLINE void engine_continue_in_background(size_t bytes)
{
    atomic_store_explicit(&helper.started_lately, true, memory_order_relaxed);
    if (unlikely(bytes >= WORTH_AN_ALARM) && helper.running) note_long_work();
}

// The helper reads `reminding` after it has cleared `alarmed`.
bool helper_remind(bool wanted)
{
    helper.reminding = wanted && helper.running;
    if (helper.running && !helper.alarmed) set_alarm(wanted ? REMINDER_DELAY : 0);
    return helper.running;
}

void engine_note_floating_point_mode(void)
{
    fegetmode(&helper.floating_point);
}

void helper_adopt_floating_point_mode(void)
{
    fesetmode(&helper.floating_point);
}

static bool has_unfinished_work(void)
{
    return atomic_load_explicit(engine.unfinished, memory_order_relaxed) > 0;
}

// A program that has posted long receives is often about to send as well. The helper would hold that up, and
// two ranks take much longer to copy in turn than at once. So the program first gets about the time that the
// copies would take.
static bool plan_rest(void)
{
    enum { BYTES_A_NANOSECOND = 10 };
    if (!engine.long_arrival) return false;
    size_t to_come = MIN(engine.posted_bytes, engine.posted.count * engine.long_arrival);
    size_t bytes = engine.long_arrival * MAX(offers_taken(), 1) + to_come;
    engine.long_arrival = 0;
    int64_t rest = (int64_t)MIN(bytes / BYTES_A_NANOSECOND, SHORTEST_PERIOD);
    if (rest <= ALARM_DELAY || !helper.may_rest || engine.offers_open) return false;
    helper.may_rest = false;
    helper.rest = rest;
    return true;
}

// Works until there is nothing to do now. Returns how many of `descriptors` will say when there is.
static int take_a_turn(struct pollfd *descriptors)
{
    helper_adopt_floating_point_mode();
    engine.long_arrival = 0;
    for (struct patience patience = {0}; !gate_wanted();) {
        if (engine_advance()) {
            if (plan_rest()) break;
            patience = (struct patience){0};
        } else if (!has_unfinished_work()) {
            break;
        } else if (engine.crowded || !rendezvous_under_way() || idle_time(&patience) > LINGER_TIME) {
            shm_summon_helpers();
            int count = engine_arm(descriptors);
            if (count) return count;
        }
    }
    return 0;
}

// From Linux 6.12, a thread with a shorter slice runs as soon as it wakes. Its share of the core is
// unchanged.
static void ask_for_short_slices(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) || attributes.policy != SCHED_OTHER)
        return;
    attributes.runtime = TIME_SLICE;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static bool sleep_on(struct pollfd *descriptors, int count, int64_t nanoseconds)
{
    struct timespec limit = clock_timespec(nanoseconds);
    if (ppoll(descriptors, count, &limit, NULL) <= 0) return false;
    descriptor_use(&node.helper_bell); // unlike a timer, a socket can be told from others of its kind
    uint64_t expirations;
    if (descriptors[ALARM].revents &&
        read(descriptor_use(&helper.alarm), &expirations, sizeof expirations) < 0 && errno != EAGAIN)
        fatal("the helper thread's timer failed: %m");
    if (descriptors[BELL].revents) bell_silence(&node.helper_bell);
    return true;
}

// The bell would end it at once, since the sender is waiting. The alarm must, for what the network holds
// back.
static bool take_rest(struct pollfd *descriptors)
{
    if (!helper.rest) return false;
    descriptors[BELL].revents = 0;
    if (!helper.reminding) sleep_on(descriptors, ALARM + 1, helper.rest);
    helper.rest = 0;
    return true;
}

static void *helper_main(void *unused)
{
    pthread_setname_np(pthread_self(), "weft-progress");
    ask_for_short_slices();
    struct pollfd descriptors[OWN_DESCRIPTORS + TRANSPORT_LIMIT] = {
        [ALARM] = {.fd = helper.alarm.number, .events = POLLIN},
        [BELL] = {.fd = node.helper_bell.number, .events = POLLIN}};
    int64_t period = SHORTEST_PERIOD;
    for (int armed = 0; !helper.stopping;) {
        bool woken = take_rest(descriptors) || sleep_on(descriptors, OWN_DESCRIPTORS + armed,
                                                        helper.reminding ? REMINDER_DELAY : period);
        helper.alarmed = false;
        bool lively = atomic_exchange_explicit(&helper.started_lately, false, memory_order_relaxed) || woken;
        period = lively ? SHORTEST_PERIOD : MIN(2 * period, LONGEST_PERIOD);
        atomic_store_explicit(&helper.drowsy, !lively, memory_order_relaxed);
        armed = 0;
        // Even an idle rank is looked in on now and then: others may be cancelling, connecting or out of
        // room.
        if ((has_unfinished_work() || helper.reminding || period == LONGEST_PERIOD) && gate_claim()) {
            armed = take_a_turn(descriptors + OWN_DESCRIPTORS);
            if (pause_attend()) armed = 0;
            descriptors[BELL].fd = node.helper_bell.number; // a pause makes a new one
            gate_release();
        }
    }
    return unused;
}

void helper_start(void)
{
    int alarm = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (alarm < 0) fatal("cannot make a timer: %m");
    helper.alarm = descriptor_keep(alarm);
    helper.stopping = helper.alarmed = false;
    helper.running = true;
    helper.thread = start_quiet_thread(helper_main, NULL);
}

void helper_stop(void)
{
    if (!helper.running) return;
    helper.running = false;
    helper.stopping = true;
    set_alarm(1);
    pthread_join(helper.thread, NULL);
    close(descriptor_use(&helper.alarm));
}
