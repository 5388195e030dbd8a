#include "data/long_copy.h"
#include "data/reduction.h"
#include <string.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

enum { BY_STRING, BY_STREAMING, BY_VECTORS, BY_ONE_STRING, WAY_COUNT, BY_ONE_STREAM = WAY_COUNT };
enum { SHORTEST_STRING = 32 << 10, SLICE = 64 << 10, UNSLICED = 4 * SLICE };
enum { SOUNDED_PART = 32 << 10, SOUNDED = 2 * BY_ONE_STRING * SOUNDED_PART }; // less than UNSLICED

// The C library gives up the string instruction past a length that it takes from the cache's size, and then
// fetches every line that it is about to overwrite.
static void copy_by_string(char *to, const char *from, size_t bytes)
{
#ifdef __x86_64__
    enum { UNKNOWN, SLOW, FAST, ERMS_BIT = 1 << 9 };
    static int strings;
    if (unlikely(strings == UNKNOWN)) {
        unsigned features, unused;
        strings = __get_cpuid_count(7, 0, &unused, &features, &unused, &unused) && features & ERMS_BIT ? FAST
                                                                                                       : SLOW;
    }
    if (strings == FAST) {
        __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
        return;
    }
#endif
    memcpy(to, from, bytes);
}

static ALWAYS_INLINE void copy_by(int way, char *to, const char *from, size_t bytes)
{
    if (way == BY_STRING || way == BY_ONE_STRING)
        copy_by_string(to, from, bytes);
    else
        (way == BY_VECTORS ? reduction_kernels->copy : reduction_kernels->stream)(to, from, bytes);
}

// A way also changes what the next reader pays, so it takes a lead such as only a distant cache gives.
static bool is_far_ahead(int64_t time, int64_t others)
{
    return 3 * time < 2 * others;
}

// Copies SOUNDED bytes.
static int sound(char *to, const char *from)
{
    int64_t least[BY_ONE_STRING];
    for (size_t i = 0; i < SOUNDED / SOUNDED_PART; i++) {
        int way = (int)(i % LENGTH(least));
        int64_t began = clock_now();
        copy_by(way, to + i * SOUNDED_PART, from + i * SOUNDED_PART, SOUNDED_PART);
        int64_t time = clock_now() - began;
        if (i < LENGTH(least) || time < least[way]) least[way] = time;
    }
    if (is_far_ahead(least[BY_STREAMING], MIN(least[BY_STRING], least[BY_VECTORS]))) return BY_STREAMING;
    return is_far_ahead(least[BY_VECTORS], least[BY_STRING]) ? BY_VECTORS : BY_STRING;
}

// A trial takes more copies than many programs make, so a class begins with soundings. Its first copy pays
// for page faults, and its second may find the caches cold. Returns how much has been copied, at the end.
static COLD size_t meet_class(struct copy_habit *habit, char *to, const char *from, size_t bytes)
{
    struct trial *trial = habit_trial(habit, bytes);
    uint8_t *met = &habit->copies_met[trial - habit->trials];
    habit->way = BY_STRING;
    if (++*met == 1) return 0;
    int best = sound(to + bytes - SOUNDED, from + bytes - SOUNDED);
    if (best != BY_STRING && *met == 2) return SOUNDED;
    if (best != BY_STRING) trial_begin_with(trial, best, bytes);
    habit->way = trial_turn(trial, WAY_COUNT, bytes);
    return SOUNDED;
}

static ALWAYS_INLINE bool is_unmet(struct copy_habit *habit, size_t bytes)
{
    return bytes >= UNSLICED && bytes < LONGEST_CLASS && !habit->in_parts &&
           trial_is_new(habit_trial(habit, bytes));
}

// What is in the last class will not stay in any cache, so a tie goes to streaming. Vectors are left out,
// since they fetch every line that they overwrite. A trial on slices would favour the string, whose lines are
// written back only later.
static ALWAYS_INLINE int choose_way(struct copy_habit *habit, size_t bytes, bool in_parts)
{
    struct trial *trial = habit_trial(habit, bytes);
    trial->costly |= in_parts || bytes < SHORTEST_STRING; // streaming so little can take nine times as long
    if (unlikely(bytes >= LONGEST_CLASS)) return trial_turn(trial, 2, bytes) ? BY_ONE_STRING : BY_ONE_STREAM;
    return trial_turn(trial, bytes < UNSLICED ? BY_ONE_STRING : WAY_COUNT, bytes);
}

// Copies that each begin where the last ended are one turn, guessed to be as long as the last such run. A few
// of them would tell nothing, since they find the caches as the usual way has left them.
//
// Most ways go in slices from the end: a cache still has the end of what the program has just written, and
// then has the start of what it is about to read. But what is in no cache is fetched faster in one go.
void copy_long(struct copy_habit *habit, char *restrict to, const char *restrict from, size_t bytes)
{
    bool goes_on = to == habit->run_end && habit->run_bytes < LONGEST_CLASS;
    size_t copied = 0;
    if (!goes_on) {
        if (unlikely(is_unmet(habit, bytes)))
            copied = meet_class(habit, to, from, bytes);
        else
            habit->way = choose_way(habit, habit->in_parts ? habit->run_bytes : bytes, habit->in_parts);
        habit->run_bytes = 0;
    }
    habit->in_parts = goes_on;
    habit->run_end = to + bytes;
    habit->run_bytes += bytes;
    bytes -= copied;
    int way = habit->way;
    // The string is slow to start, so short copies try the same ways in another order.
    if (bytes < SHORTEST_STRING && (way == BY_STRING || way == BY_VECTORS))
        way = BY_STRING + BY_VECTORS - way;
    for (size_t at; unlikely(bytes > UNSLICED) && way < BY_ONE_STRING; bytes = at) {
        at = (bytes / SLICE - 1) * SLICE;
        copy_by(way, to + at, from + at, bytes - at);
    }
    copy_by(way, to, from, bytes);
}
