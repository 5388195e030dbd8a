// A message's bytes in a buffer of any layout, with guards around them. All ranks draw the same numbers.
#pragma once
#include "../mpi/errors.h"
#include <stdbool.h>
#include <stdint.h>

enum { LONGEST = 9 << 20, GUARD = 128, FILLER = 0xa5 };

static uint64_t seed;
static char *contents; // each message is a stretch of these 2 * LONGEST bytes

static inline int draw(int below)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (int)(seed >> 33) % below;
}

// Noise, with stretches of small words that could pass for a ring's own.
static inline void make_contents(void)
{
    uint64_t *words = malloc(2L * LONGEST);
    for (long i = 0; i < 2L * LONGEST / 8; i++) {
        uint64_t small = 1 + draw(13);
        words[i] = i % 1000 < 300 ? small : seed ^ seed >> 32;
    }
    contents = (char *)words;
}

struct parcel {
    int bytes, block, gap; // contiguous if there is no gap
    int skew;
    bool shared; // from MPI_Alloc_mem
    char *memory;
};

static inline struct parcel draw_parcel(int bytes, bool plain)
{
    static const int blocks[] = {1, 3, 8, 24, 64, 1000, 4096, 70001};
    struct parcel parcel = {.bytes = bytes, .block = bytes + 1};
    parcel.skew = draw(2) ? 0 : draw(64);
    parcel.shared = !draw(4);
    if (plain || draw(3)) return parcel;
    parcel.block = blocks[bytes > 300000 ? 3 + draw(5) : draw(8)];
    parcel.gap = 1 + draw(parcel.block);
    return parcel;
}

static inline size_t extent_of(const struct parcel *parcel)
{
    return 2 * GUARD + parcel->skew + parcel->bytes + (size_t)parcel->bytes / parcel->block * parcel->gap;
}

static inline char *start_of(const struct parcel *parcel)
{
    return parcel->memory + GUARD + parcel->skew;
}

// Gives it memory that holds the first `bytes` of `data`, and filler everywhere else.
static inline void wrap(struct parcel *parcel, const char *data, int bytes)
{
    if (parcel->shared)
        MPI_Alloc_mem((MPI_Aint)extent_of(parcel), MPI_INFO_NULL, &parcel->memory);
    else
        parcel->memory = malloc(extent_of(parcel));
    memset(parcel->memory, FILLER, extent_of(parcel));
    char *to = start_of(parcel);
    for (int at = 0; at < bytes; at += parcel->block, to += parcel->block + parcel->gap)
        memcpy(to, data + at, bytes - at < parcel->block ? bytes - at : parcel->block);
}

// Whatever still reads the memory gets wrong data.
static inline void discard(struct parcel *parcel)
{
    explicit_bzero(parcel->memory, extent_of(parcel));
    if (parcel->shared)
        MPI_Free_mem(parcel->memory);
    else
        free(parcel->memory);
    parcel->memory = NULL;
}

// The first byte of its memory that wrap() would have made otherwise, or -1.
static inline long first_wrong_byte(const struct parcel *parcel, const char *data, int bytes)
{
    struct parcel right = *parcel;
    right.shared = false;
    wrap(&right, data, bytes);
    long wrong = -1;
    if (memcmp(right.memory, parcel->memory, extent_of(parcel)))
        for (wrong = 0; right.memory[wrong] == parcel->memory[wrong];) wrong++;
    free(right.memory);
    return wrong;
}

// The arguments that describe it to MPI. A derived datatype is the caller's to free.
static inline MPI_Datatype datatype_of(const struct parcel *parcel, int *count)
{
    *count = parcel->gap ? 1 : parcel->bytes;
    if (!parcel->gap) return MPI_BYTE;
    int blocks = parcel->bytes / parcel->block, stride = parcel->block + parcel->gap;
    MPI_Datatype parts[] = {MPI_DATATYPE_NULL, MPI_BYTE}, whole;
    MPI_Type_vector(blocks, parcel->block, stride, MPI_BYTE, &parts[0]);
    MPI_Type_create_struct(2, (int[]){1, parcel->bytes % parcel->block},
                           (MPI_Aint[]){0, (MPI_Aint)blocks * stride}, parts, &whole);
    MPI_Type_free(&parts[0]);
    MPI_Type_commit(&whole);
    return whole;
}
