// Hints to the compiler, and the few macros that C leaves to each program.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h> // MIN, MAX, roundup, howmany

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define COLD __attribute__((cold, noinline))
#define NO_INLINE __attribute__((noinline))
#ifdef __NO_INLINE__ // a build for debugging
#define ALWAYS_INLINE inline
#else
#define ALWAYS_INLINE inline __attribute__((always_inline))
#endif
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
// On shared variables, so that they are reached without the global offset table.
#define INTERNAL __attribute__((visibility("hidden")))

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define CONTAINER_OF(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

enum { CACHE_LINE = 64 };

// For hash tables: the top bits of the result depend on all bits of the key. The factor is 2^64 over the
// golden ratio.
static inline uint64_t scramble(uint64_t key)
{
    return key * UINT64_C(0x9E3779B97F4A7C15);
}

// One turn of a spin loop.
static inline void cpu_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

// The same for a wait that is likely to end soon. x86's pause can last half as long as a line takes to cross
// between cores. This only keeps the next look from starting before all earlier instructions are done.
#if defined(__x86_64__)
enum { BLINKS_PER_RELAX = 4 };
#define cpu_blink __builtin_ia32_lfence
#else
enum { BLINKS_PER_RELAX = 1 };
#define cpu_blink cpu_relax
#endif

// Lets about three cycles pass for each tick, and no later load start meanwhile.
static inline void cpu_delay(unsigned ticks)
{
    if (!ticks) return;
    for (uint64_t chain = 1; ticks--; chain *= chain) __asm__ volatile("" : "+r"(chain));
    cpu_blink();
}

// Before the first look at a word that another core writes at about this point of its own work. The look
// would start while earlier accesses are still under way, and so too soon. That takes the line from its
// writer, and makes it cross twice.
static inline void cpu_hold_back(void)
{
    cpu_delay(8);
}

// It must be inlined: gcc drops a call that only prefetches.
static ALWAYS_INLINE void prefetch_lines(const char *start, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += CACHE_LINE) __builtin_prefetch(start + at);
}

static inline void prefetch_to_write(const void *address)
{
#if defined(__x86_64__)
    __asm__("prefetchw %0" : : "m"(*(const char *)address)); // the compiler would not assume the instruction
#else
    __builtin_prefetch(address, 1);
#endif
}
