#include "data/long_copy.h"
#include "data/reduction.h"
#include <string.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

enum { BY_STRING, BY_STREAMING, BY_VECTORS, BY_ONE_STRING, WAY_COUNT };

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

// What is in the last class will not stay in any cache, so a tie goes to streaming. Vectors are left out,
// since they fetch every line that they overwrite. A trial on slices would favour the string, whose lines are
// written back only later.
//
// Any other copy goes in slices from its end: a cache still has the end of what the program has just written,
// and then has the start of what it is about to read. But what is in no cache is fetched faster in one go.
void copy_long(struct copy_habit *habit, char *restrict to, const char *restrict from, size_t bytes)
{
    enum { SLICE = 64 << 10, UNSLICED = 4 * SLICE };
    struct trial *trial = habit_trial(habit, bytes);
    if (unlikely(trial == &habit->trials[COPY_LENGTH_CLASSES - 1])) {
        copy_by(trial_turn(trial, 2, bytes) ? BY_STRING : BY_STREAMING, to, from, bytes);
        return;
    }
    int way = trial_turn(trial, bytes < UNSLICED ? BY_ONE_STRING : WAY_COUNT, bytes);
    for (size_t at; unlikely(bytes > UNSLICED) && way != BY_ONE_STRING; bytes = at) {
        at = (bytes / SLICE - 1) * SLICE;
        copy_by(way, to + at, from + at, bytes - at);
    }
    copy_by(way, to, from, bytes);
}
