#include "coll/run/meet_sum.h"
#include "engine/home.h"
#include "engine/meeting.h"
#include <sched.h>
#include <string.h>

// With more ranks, a hub has less to do. Longer terms crowd the caches, and a second round of turns costs
// less.
enum { MOST_RANKS = 16, LONGEST_TERM = 192 << 10 };
enum { LONGEST_UNCUT = 16 << 10 }; // bytes of all ranks

// Of one slice, in the margin.
struct total {
    _Atomic uint64_t state; // twice the meeting's number once a rank has taken it on, and 1 more when done
    _Alignas(CACHE_LINE) char bytes[];
};

// There is a cell for each pair of ranks, and each has its cost.
bool meet_sum_is_long(size_t bytes, int ranks)
{
    enum { WORTH_A_CELL = 32 }; // bytes of each term
    return bytes > LONGEST_UNCUT / MOST_RANKS && bytes >= (size_t)WORTH_A_CELL * ranks * ranks;
}

bool meet_sum_pays(size_t bytes, int ranks)
{
    return ranks <= MOST_RANKS &&
           bytes <= (meet_sum_is_long(bytes, ranks) ? LONGEST_TERM : (size_t)LONGEST_UNCUT / ranks);
}

size_t meet_sum_give(const struct brackets *brackets, const char *term)
{
    const struct bracketed_slice *slices = brackets->slices;
    if (brackets->slice_count == 1) {
        memcpy(meeting_part(node.me), term, slices->bytes);
        return slices->bytes;
    }
    for (int index = 0; index < node.size; index++)
        memcpy(meeting_cell(node.me, index), term + slices[index].start, slices[index].bytes);
    return 0;
}

// A rank's sum so far goes into its place among the `sums`.
static void add_up(const struct bracketed_slice *slice, reduce_kernel *kernel, const char **terms,
                   char *const *sums, char *result)
{
    const struct addition *last = &slice->additions[node.size - 2];
    for (const struct addition *addition = slice->additions; addition <= last; addition++) {
        const char *sum = terms[addition->sum], *term = terms[addition->term];
        char *target = addition == last ? result : sums[addition->sum];
        kernel(target, addition->term_on_left ? term : sum, addition->term_on_left ? sum : term,
               slice->bytes);
        terms[addition->sum] = target;
    }
}

static void take_short(const struct bracketed_slice *whole, reduce_kernel *kernel, char *result)
{
    char scratch[LONGEST_UNCUT], *sums[MOST_RANKS];
    const char *terms[MOST_RANKS];
    for (int rank = 0; rank < node.size; rank++)
        terms[rank] = meeting_part(rank), sums[rank] = scratch + rank * whole->bytes;
    add_up(whole, kernel, terms, sums, result);
}

// Whoever has taken it on waits for nothing, but may have lost its core. No other thread may come in now.
static void await_total(const struct total *total, uint64_t done)
{
    enum { MOST_SPINS = 1024 };
    for (int spins = 0; atomic_load_explicit(&total->state, memory_order_acquire) != done;)
        if (spins < MOST_SPINS)
            spins++, cpu_relax();
        else
            sched_yield();
}

static void take_slice(const struct bracketed_slice *slice, int index, reduce_kernel *kernel, char *result)
{
    struct total *total = meeting_margin(index);
    uint64_t taken = 2 * meeting_number(), seen = atomic_load_explicit(&total->state, memory_order_relaxed);
    if (seen < taken && atomic_compare_exchange_strong(&total->state, &seen, taken)) {
        char *cells[MOST_RANKS];
        const char *terms[MOST_RANKS];
        for (int rank = 0; rank < node.size; rank++) terms[rank] = cells[rank] = meeting_cell(rank, index);
        add_up(slice, kernel, terms, cells, total->bytes);
        atomic_store_explicit(&total->state, taken + 1, memory_order_release); // pairs with await_total()
    }
    await_total(total, taken + 1);
    memcpy(result + slice->start, total->bytes, slice->bytes);
}

// Those of the ranks on this core come first: the other cores are likely at work on the rest.
void meet_sum_take(const struct brackets *brackets, reduce_kernel *kernel, char *result)
{
    if (brackets->slice_count == 1) {
        take_short(brackets->slices, kernel, result);
        return;
    }
    int later[MOST_RANKS], count = 0;
    for (int index = 0; index < node.size; index++)
        if (home_is_shared(node_mailbox(index), node_mailbox(node.me)))
            take_slice(&brackets->slices[index], index, kernel, result);
        else
            later[count++] = index;
    for (int i = 0; i < count; i++) take_slice(&brackets->slices[later[i]], later[i], kernel, result);
    meeting_turn_square();
}
