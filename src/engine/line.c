#include "engine/line.h"
#include "base/clock.h"
#include "engine/home.h"
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LONGEST_ROUND = 50 * MICROSECOND }; // of turns, among ranks that only communicate

// Each waste puts off the next by its price, once what has been saved up is spent. Returns until when.
static int64_t pay(int64_t paid_until, int64_t now, int64_t price)
{
    enum { MOST_SAVED = 16 };
    return MAX(paid_until, now - MOST_SAVED * price) + price;
}

static bool shares_core(int index)
{
    return home_is_shared(node_mailbox(index), node_mailbox(node.me));
}

bool line_is_next(int64_t now, int source, uint64_t need)
{
    enum { LONGEST_KEPT = 8 * MICROSECOND };
    static uint64_t last_need;
    static int64_t paid_until, kept_until; // the second is 0 once it has passed
    if (now < paid_until) return false;
    for (int index = source; index != node.me; index = index + 1 < node.size ? index + 1 : 0)
        if (shares_core(index)) return false;
    if (need != last_need) last_need = need, kept_until = now + LONGEST_KEPT;
    if (now < kept_until) return true;
    if (kept_until) paid_until = pay(paid_until, now, MILLISECOND);
    kept_until = 0;
    return false;
}

static int64_t last_turn(int index)
{
    return atomic_load_explicit(&node_mailbox(index)->gave_way, memory_order_relaxed);
}

// The others in this rank's line, ascending. Returns how many, or 0 if one has stepped out.
static int find_others(int64_t now, int *others)
{
    int count = 0;
    for (int index = 0; index < node.size; index++) {
        if (index == node.me || !shares_core(index) || now - last_turn(index) > LONGEST_ROUND) continue;
        if (atomic_load_explicit(&node_mailbox(index)->followed, memory_order_relaxed)) return 0;
        others[count++] = index;
    }
    return count;
}

// The lowest stays where it is.
static bool is_in_order(const int *others, int count)
{
    int below = others[0], before = others[0];
    for (int i = 1; i < count; i++) {
        if (others[i] < node.me) below = others[i];
        if (last_turn(others[i]) > last_turn(before)) before = others[i];
    }
    return below > node.me || before == below;
}

// Where a sleeper comes back into the line depends on the kernel. So it tries wakers until the place is
// right.
static void step_out(int waker)
{
    atomic_int *followed = &node_mailbox(waker)->followed;
    struct timespec limit = clock_timespec(LONGEST_ROUND);
    *followed = 1;
    if (syscall(SYS_futex, followed, FUTEX_WAIT, 1, &limit)) *followed = 0;
}

bool line_keep(int64_t now, bool may_step_out)
{
    enum { TURNS_PER_LOOK = 4, MOST_OTHERS = 4 }; // a longer line takes too many tries
    static unsigned turns;
    static int64_t paid_until;
    struct mailbox *own = node_mailbox(node.me);
    atomic_store_explicit(&own->gave_way, now, memory_order_relaxed);
    if (atomic_load_explicit(&own->followed, memory_order_relaxed)) {
        own->followed = 0;
        syscall(SYS_futex, &own->followed, FUTEX_WAKE, 1);
        return false;
    }
    if (!may_step_out || ++turns % TURNS_PER_LOOK || now < paid_until) return false;
    int others[node.size], count = find_others(now, others);
    if (count < 2 || count > MOST_OTHERS || is_in_order(others, count)) return false;
    paid_until = pay(paid_until, now, 4L * MILLISECOND);
    step_out(others[now / MICROSECOND % count]);
    return true;
}
