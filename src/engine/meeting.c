#include "engine/meeting.h"
#include "base/clock.h"
#include "base/counters.h"
#include "engine/engine.h"
#include "engine/state.h"
#include "transports/shm/node.h"
#include <string.h>

// The node's minutes are one word. From the top: how many have come to the present meeting, its table, and
// its number. The two tables change places with each meeting that is held, and only then. A rank reads one
// before it comes again, so all have done so before that table is used again.
#define ONE_MORE (UINT64_C(1) << 56)
#define TABLE (UINT64_C(1) << 55)
#define NUMBER (TABLE - 1)

struct meeting_seat {
    struct agenda agenda;
    char part[];
};
_Static_assert(sizeof(struct meeting_seat) + MEETING_LONGEST_PART <= BOARD_BYTES,
               "a seat is as long as a board");

static struct {
    uint64_t begun;                  // so many meetings
    uint64_t table;                  // of the last
    void (*then)(const char *parts); // NULL unless this rank is in that one
    unsigned polls;
} self;

static _Atomic uint64_t *minutes(void)
{
    return &node_mailbox(0)->minutes;
}

// Pairs with change_minutes().
static uint64_t read_minutes(void)
{
    return atomic_load_explicit(minutes(), memory_order_acquire);
}

static bool change_minutes(uint64_t *seen, uint64_t wanted)
{
    return atomic_compare_exchange_weak_explicit(minutes(), seen, wanted, memory_order_acq_rel,
                                                 memory_order_acquire);
}

static bool is_over(uint64_t seen)
{
    return (seen & NUMBER) >= self.begun;
}

static uint64_t called_off(void)
{
    return self.table | self.begun;
}

static struct meeting_seat *seat_of(int index)
{
    return node_seat(index, !!self.table);
}

int64_t meeting_part_of(int process)
{
    return (char *)node_seat(node_index_of(process), 0) - (char *)node_seat(0, 0);
}

char *meeting_begin(void)
{
    while (meeting_end()) continue;
    self.begun++;
    uint64_t seen = read_minutes();
    self.table = seen & TABLE;
    return is_over(seen) ? NULL : seat_of(node.me)->part;
}

// A rank that has left may be changing its seat. But then the minutes have changed, and the answer is not
// used.
static bool all_agree(const struct agenda *agenda)
{
    for (int index = 0; index < node.size; index++)
        if (memcmp(&seat_of(index)->agenda, agenda, sizeof *agenda) != 0) return false;
    return true;
}

void meeting_attend(struct agenda agenda, void (*then)(const char *parts))
{
    seat_of(node.me)->agenda = agenda;
    self.then = then;
    self.polls = 0;
    count_unfinished(1);
    for (uint64_t seen = read_minutes(); !is_over(seen);) {
        bool last = seen / ONE_MORE == node.size - 1U;
        if (change_minutes(&seen, !last ? seen + ONE_MORE : called_off() ^ (all_agree(&agenda) ? TABLE : 0)))
            return;
    }
}

// A rank that makes its calls in another order may never come, and one that tests or is busy never sleeps.
static bool has_waited_long(void)
{
    enum { POLLS_PER_CLOCK_READ = 64, PATIENCE = MILLISECOND };
    static int64_t since;
    if (++self.polls % POLLS_PER_CLOCK_READ) return false;
    if (self.polls == POLLS_PER_CLOCK_READ) since = clock_now();
    return clock_now() - since > PATIENCE;
}

// Later meetings may be over too, but none of them can have been held without this rank.
static bool leave_if_over(void)
{
    void (*then)(const char *parts) = self.then;
    uint64_t seen = read_minutes();
    if (!is_over(seen)) return false;
    self.then = NULL;
    count_unfinished(-1);
    bool held = (seen & TABLE) != self.table;
    counters.meetings += held;
    then(held ? seat_of(0)->part : NULL);
    return true;
}

// The cause, such as a burst of calls or a slow rank, would most likely spoil the next few as well.
bool meeting_end(void)
{
    enum { ALSO_OFF = 15 };
    if (!self.then) return false;
    for (uint64_t seen = read_minutes(); !is_over(seen);)
        if (change_minutes(&seen, called_off() + ALSO_OFF)) break;
    return leave_if_over();
}

bool meeting_poll(void)
{
    return self.then && (leave_if_over() || (has_waited_long() && meeting_end()));
}

uint64_t meeting_attended(void)
{
    return self.then ? self.begun : 0;
}

bool meeting_is_over(uint64_t number)
{
    return (read_minutes() & NUMBER) >= number;
}

void meetings_adjourn(void)
{
    atomic_fetch_or(minutes(), NUMBER);
}

uint64_t meetings_save(void)
{
    return read_minutes();
}

// By whoever is first. After a restart, the node may no longer be crowded.
void meetings_restore(uint64_t saved)
{
    atomic_compare_exchange_strong(minutes(), &(uint64_t){0}, engine_shared_cores() ? saved : NUMBER);
}
