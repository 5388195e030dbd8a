// What two cores of this machine can do with no MPI in the way: the floor under every one-node figure.
//   cc -O2 -march=native *.c -o floor && ./floor [WAY...] [BYTES...]
// Run it next to each measurement. A virtual machine's cores move, and the floor moves fivefold with them.
#pragma once
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "../weft-bench/lines.h"
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/types.h>

struct flag {
    _Alignas(2 * LINE) atomic_long value; // the prefetcher takes lines in pairs
};

extern struct meeting {
    struct flag arrived[2];
    pid_t pid[2];
} * meeting;

extern int me, other; // the two processes are 0 and 1
extern size_t bytes;  // the size that is being measured

static inline void post(struct flag *flag, long value)
{
    atomic_store_explicit(&flag->value, value, memory_order_release);
}

static inline void await(struct flag *flag, long value)
{
    while (atomic_load_explicit(&flag->value, memory_order_acquire) < value) continue;
}

// As weft-bench does before and after a call.
static inline void write_lines(char *lines, size_t length)
{
    lines_write(lines, length, 0);
}

static inline void read_lines(const char *lines, size_t length)
{
    __asm__ volatile("" : : "r"(lines_compare(lines, length, 0)));
}

// As weft-bench does before it times anything. Some machines move lines of zeros faster than others.
static inline void fill(void *block, size_t length)
{
    for (size_t i = 0; i < length / sizeof(double); i++) ((double *)block)[i] = (double)(i + 1);
}

// The processor's widest. The compiler would take a wider one through the stack, three times as slowly.
#if defined __AVX512F__
enum { VECTOR = 64 };
#elif defined __AVX__
enum { VECTOR = 32 };
#else
enum { VECTOR = 16 };
#endif
typedef double vector __attribute__((vector_size(VECTOR), aligned(1), may_alias));

static inline void add_line(char *sums, const char *left, const char *right)
{
#pragma GCC unroll 4
    for (size_t at = 0; at < LINE; at += VECTOR)
        *(vector *)(sums + at) = *(const vector *)(left + at) + *(const vector *)(right + at);
}

// Adds doubles, in whole lines.
static inline void add(char *sums, const char *left, const char *right, size_t length)
{
#pragma GCC unroll 2
    for (size_t at = 0; at < length; at += LINE) add_line(sums + at, left + at, right + at);
}

// main.c
_Noreturn void stop(const char *why);
// What is mapped before there are two processes has the same address in both.
void *map(size_t size, int sharing);
// A barrier.
void exchange(void);
bool is_wanted(const char *name);
// In microseconds, for steps that each move about `length` bytes.
double time_step(void (*step)(void), size_t length);
void say(const char *name, double time);

// messages.c. The first comes before there are two processes, and the last once for each size.
void prepare_messages(size_t largest);
void measure_flags(void);
void measure_messages(void);

// crowd.c, likewise.
void prepare_crowd(void);
void measure_crowd(void);

// data.c, likewise.
void prepare_data(size_t largest);
void measure_data(void);
