#include "engine/meeting.h"
#include "base/clock.h"
#include "base/counters.h"
#include "engine/engine.h"
#include "engine/state.h"
#include "transports/shm/node.h"
#include <string.h>

// The node's minutes are one word. From the top: how many have come to the present meeting, its table, and
// its number. The next table takes over with each meeting that is held, and only then. A rank reads one
// before it comes again, so all have done so once the next meeting is held.
enum { TABLE_COUNT = 4 };
#define ONE_MORE (UINT64_C(1) << 56)
#define NEXT_TABLE (ONE_MORE / TABLE_COUNT)
#define TABLE (ONE_MORE - NEXT_TABLE)
#define NUMBER (NEXT_TABLE - 1)

struct meeting_seat {
    struct agenda agenda;
    char part[];
};

// A rank's desk has its seats, and then its row of the square.
enum { SEAT_BYTES = MEETING_LONGEST_PART + APART, ROW_BYTES = DESK_BYTES - TABLE_COUNT * SEAT_BYTES };

static struct {
    uint64_t begun;          // so many meetings
    uint64_t table;          // of the last
    void (*then)(bool held); // NULL unless this rank is in that one
    unsigned polls;
    unsigned failures; // meetings that it has attended since the last was held
    bool turned;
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

static struct meeting_seat *seat_at(uint64_t table, int rank)
{
    return (struct meeting_seat *)(node_desk(rank) + table / NEXT_TABLE * SEAT_BYTES);
}

static uint64_t next_table(void)
{
    return (self.table + NEXT_TABLE) & TABLE;
}

char *meeting_part(int rank)
{
    return seat_at(self.table, rank)->part;
}

// An odd number of lines, which staggers the cells in the caches.
size_t meeting_cell_bytes(void)
{
    return ((ROW_BYTES / CACHE_LINE / (node.size + 1UL) - 1) | 1) * CACHE_LINE;
}

static char *cell_at(int row, int column)
{
    return node_desk(row) + DESK_BYTES - ROW_BYTES + column * meeting_cell_bytes();
}

char *meeting_cell(int from, int to)
{
    return self.turned ? cell_at(to, from) : cell_at(from, to);
}

void meeting_turn_square(void)
{
    self.turned = !self.turned;
}

void *meeting_margin(int rank)
{
    return cell_at(rank, node.size);
}

uint64_t meeting_number(void)
{
    return self.begun;
}

bool meeting_begin(void)
{
    while (meeting_end()) continue;
    self.begun++;
    uint64_t seen = read_minutes();
    self.table = seen & TABLE;
    return !is_over(seen);
}

// A rank that has left may be changing its seat. But then the minutes have changed, and the answer is not
// used.
static bool all_agree(const struct agenda *agenda)
{
    for (int index = 0; index < node.size; index++)
        if (memcmp(&seat_at(self.table, index)->agenda, agenda, sizeof *agenda) != 0) return false;
    return true;
}

static void count_in(const struct agenda *agenda)
{
    for (uint64_t seen = read_minutes(); !is_over(seen);) {
        bool last = seen / ONE_MORE == node.size - 1U;
        uint64_t wanted = !last               ? seen + ONE_MORE
                          : all_agree(agenda) ? next_table() | self.begun
                                              : called_off();
        if (change_minutes(&seen, wanted)) return;
    }
}

// Nobody reads the next table now. So the other cores' copies of this rank's seat there can be taken from
// them while it gives way.
static void claim_next_seat(size_t length)
{
    enum { MOST_BYTES = 17 * CACHE_LINE };
    char *seat = (char *)seat_at(next_table(), node.me);
    for (size_t at = 0; at < MIN(sizeof(struct meeting_seat) + length, MOST_BYTES); at += CACHE_LINE)
        prefetch_to_write(seat + at);
}

void meeting_attend(struct agenda agenda, size_t length, void (*then)(bool held))
{
    seat_at(self.table, node.me)->agenda = agenda;
    self.then = then;
    self.polls = 0;
    count_unfinished(1);
    count_in(&agenda);
    claim_next_seat(length);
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
    void (*then)(bool held) = self.then;
    uint64_t seen = read_minutes();
    if (!is_over(seen)) return false;
    self.then = NULL;
    count_unfinished(-1);
    bool held = (seen & TABLE) != self.table;
    self.failures = held ? 0 : self.failures + 1;
    counters.meetings += held;
    then(held);
    return true;
}

// The cause, such as a burst of calls or a slow rank, would most likely spoil the next few as well; and more,
// if none has been held since the last time.
bool meeting_end(void)
{
    enum { FEWEST_OFF = 16, MOST_DOUBLINGS = 4 };
    if (!self.then) return false;
    uint64_t wanted = called_off() + (FEWEST_OFF << MIN(self.failures, MOST_DOUBLINGS)) - 1;
    for (uint64_t seen = read_minutes(); !is_over(seen);)
        if (change_minutes(&seen, wanted)) break;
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
