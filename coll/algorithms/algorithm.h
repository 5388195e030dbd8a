// An algorithm is a short pure function that writes one rank's part in a task into a plan, with a formula for
// what that costs. Algorithms work in place on streams of bytes; collective.c brings
// each collective to that form.
#pragma once
#include "coll/schedule/brackets.h"
#include "coll/schedule/plan.h"
#include "coll/schedule/team.h"

enum { NO_PEER = -1 };

// Ranks 0 to size - 1 of some part of a team.
struct squad {
    int rank, size;
    int first;                 // rank r is peer first + r, unless `peers` is given
    const int *peers;          // rank r is peers[r], unless `starts` is given
    const int *starts;         // rank r is on node r: the `first`-th there, counting round and round
    int crowd;                 // ranks that use one adapter at once; 0 if the squad is within a node
    const struct nodes *nodes; // if this is a whole team on several nodes
};

static inline int peer_at(const struct squad *squad, int rank)
{
    if (!squad->peers) return squad->first + rank;
    if (!squad->starts) return squad->peers[rank];
    return squad->peers[squad->starts[rank] + squad->first % (squad->starts[rank + 1] - squad->starts[rank])];
}

// The rank `distance` places on around the circle, for distances from -size to size.
static inline int rank_ahead(const struct squad *squad, int distance)
{
    int rank = squad->rank + distance;
    return rank < 0 ? rank + squad->size : rank >= squad->size ? rank - squad->size : rank;
}

static inline int peer_ahead(const struct squad *squad, int distance)
{
    return peer_at(squad, rank_ahead(squad, distance));
}

enum pattern {
    PATTERN_BARRIER,   // data.whole is the token
    PATTERN_BCAST,     // the root's data.whole replaces everyone's
    PATTERN_REDUCE,    // the root's data.whole becomes the reduction of everyone's; the others' is spoilt
    PATTERN_ALLREDUCE, // everyone's does
    PATTERN_GATHER,    // each rank's own block of data goes to the root's
    PATTERN_SCATTER,   // the reverse, but it lands in `result`
    PATTERN_ALLGATHER, // each rank's own block of data goes to everyone's
    PATTERN_REDUCE_SCATTER, // `result` is the reduction of this rank's block of everyone's data, now spoilt
    PATTERN_ALLTOALL,       // block r of `input` goes to rank r's data; in place, `input` is the data
    PATTERN_SCAN,           // data.whole becomes the reduction over the ranks up to this one
    PATTERN_EXSCAN,         // `result` is the reduction over the ranks before this one; the data is spoilt
    PATTERN_NEIGHBORS,      // blocks of `input`, or all of it if it has one, go to the neighbours' data
    PATTERN_COUNT
};

static inline bool pattern_reduces(enum pattern pattern)
{
    return pattern == PATTERN_REDUCE || pattern == PATTERN_ALLREDUCE || pattern == PATTERN_REDUCE_SCATTER ||
           pattern == PATTERN_SCAN || pattern == PATTERN_EXSCAN;
}

// What an algorithm leaves open. Zero is for the cost model to fill in.
struct tuning {
    int radix, window;
    size_t segment;
};

enum parameter { TAKES_RADIX = 1, TAKES_SEGMENT = 2 };

struct task {
    // Alike on all ranks of the squad, less squad.rank. A cost may depend on nothing else.
    enum pattern pattern;
    struct squad squad;
    int root;
    size_t bytes;   // data.whole's, or its blocks' mean if it has one for each rank; 0 if `irregular`
    size_t unit;    // data is cut at multiples of this
    bool by_user;   // the operation is the program's own
    bool ordered;   // the operation is not commutative
    bool irregular; // ranks know only the lengths of their own messages
    bool in_place;  // for alltoall
    struct tuning tuning;

    struct blocks data, input;
    struct slice result;
    const struct neighbors *neighbors;
};

// What must hold for an algorithm to serve a task.
enum need {
    NEEDS_COMMUTATIVE = 1,
    NEEDS_REGULAR = 2,
    NEEDS_NODES = 4,     // several nodes, one with several ranks
    NEEDS_FEW_RANKS = 8, // one rank has a step for each pair
};

typedef void algorithm_build(struct plan *plan, const struct task *task);
typedef double algorithm_cost(const struct task *task); // modelled nanoseconds
// Fills in the additions for the slice that this rank owns, of as many as there are ranks.
typedef void bracketing(struct addition *additions, const struct task *task, int owner);

struct algorithm {
    const char *name;
    enum pattern pattern;
    algorithm_build *build;
    algorithm_cost *cost;
    unsigned parameters, needs;
    int window;           // the default, if it takes one
    bool single_blocks;   // no message covers more than one block
    bracketing *brackets; // for an allreduce whose bits can be had in other ways; see bracketing.h
    // Each step is on whole blocks, and which steps there are depends only on which blocks are empty. That
    // need not hold with segments, nor in a regular task with a block longer than SHARED_LONGEST.
    bool whole_blocks;
};

// Every algorithm for a pattern in turn, then NULL.
const struct algorithm *algorithm_at(enum pattern pattern, size_t index);
// In any letter case; NULL if there is none.
const struct algorithm *algorithm_named(enum pattern pattern, const char *name);
// Why it cannot serve the task, or NULL if it can.
const char *algorithm_objection(const struct algorithm *algorithm, const struct task *task);

struct choice {
    const struct algorithm *algorithm;
    struct tuning tuning;
    double cost;
};

// The cheapest tuning that keeps to `given`.
struct choice choose_tuning(const struct algorithm *algorithm, const struct task *task, struct tuning given);
struct choice choose_cheapest(const struct task *task);
// For ranks that take turns on a few cores. A reduction gets the same bits as by the cheapest.
struct choice choose_for_turns(const struct task *task, int cores);
// One round among all, for ranks that can meet. It may have no algorithm.
struct choice choose_for_meeting(const struct task *task);
void plan_choice(struct plan *plan, const struct task *task, const struct choice *choice);
// How algorithms are composed.
double cheapest_cost(const struct task *task);
void plan_cheapest(struct plan *plan, const struct task *task);

// How many others a rank deals with in the round that spans `distance`.
static inline int partners_at(const struct task *task, int64_t distance)
{
    return (int)MIN(task->tuning.radix, howmany(task->squad.size, distance)) - 1;
}

// `whole` in segments of at most the task's segment size.
static inline int segment_count(const struct task *task, size_t bytes)
{
    size_t segment = MAX(task->tuning.segment, task->unit);
    return task->tuning.segment && bytes > segment ? (int)howmany(bytes, segment) : 1;
}

static inline struct blocks segments_of(const struct task *task, struct slice whole)
{
    return cut_evenly(whole, segment_count(task, whole.bytes), task->unit);
}
