// The process's one cache of schedules, bounded in entries and in bytes. It also keeps their finished runs,
// so that a repeated call allocates nothing.
#pragma once
#include "base/list.h"
#include "base/memory.h"
#include "coll/run/choose.h"
#include "coll/run/signature.h"

#define uthash_malloc allocate
#include <uthash.h>

enum { MOST_READERS = 128 }; // of one shared send

// Ids and values only: a pointer or a handle could come to mean something else.
struct key {
    uint64_t team, kind; // kind: collective, flags and root
    uint64_t send_count, send_layout, receive_count, receive_layout;
};

struct cached {
    struct schedule *schedule; // its peers turned into ranks of the job
    struct pool runs;
    size_t users;
    bool used_lately;
    uint8_t refits; // since its last build
    bool layered;   // the layers have seen a call with it
    size_t traffic; // bytes sent and received
    size_t bytes;   // of the schedule
    struct signature signature;
    struct link link;
    struct cached **recent, **kin; // the only slots that may point to it
    UT_hash_handle hh;
    size_t tail_words;
    struct key key;
    uint64_t tail[]; // what the arrays of a v or w form held
};

// `run_bytes` says how large the runs of a new schedule are.
struct cached *cache_find(const struct team *team, const struct call *call,
                          size_t (*run_bytes)(const struct schedule *));

// A run that cache_give_run() kept, as it was but for its first word; or NULL.
static inline void *cache_take_run(struct cached *cached)
{
    cached->users++;
    return likely(cached->runs.spare) ? pool_take(&cached->runs) : NULL;
}

// After cache_take_run() found none.
void *cache_allocate_run(struct cached *cached);
void cache_give_run(struct cached *cached, void *run);
void cache_empty(void);
