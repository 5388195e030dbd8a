// One rank's part in a collective, as data: a flat graph of steps over symbolic buffers.
#pragma once
#include "data/layout.h"

enum buffer { BUFFER_SEND, BUFFER_RECEIVE, BUFFER_SCRATCH, BUFFER_COUNT };

// Becomes a span once the buffer's address is added to `displacement`. With no layout, `offset` is 0.
struct region {
    enum buffer buffer;
    int block; // of the call's side, if the region is just that
    int64_t displacement;
    const struct layout *layout;
    size_t offset, bytes;
};

// Regions that are reduced have no layout and hold whole elements; `target` may equal either operand.
enum step_kind {
    STEP_SEND,    // `source` to the peer; done when `source` may be overwritten, which may need the peer
    STEP_RECEIVE, // from the peer into `target`
    STEP_RECEIVE_REDUCE, // target = arrival op operand, or operand op arrival
    STEP_COPY,           // target = source
    STEP_REDUCE,         // target = source op operand
    STEP_JOIN,           // nothing: lets many steps wait for many
    STEP_MEET,           // tries the schedule's `meeting`, which may take the place of all other steps
};

typedef uint32_t step_id;

struct step {
    enum step_kind kind;
    bool arrival_on_left;
    uint16_t repeats; // set by the cache: how many of the next steps repeat this send within the node
    int peer;         // in the team
    uint32_t round; // pairs a send with its receive; no two sends, and no two receives, share peer and round
    uint32_t prerequisite_count;
    uint32_t successor_count;
    const step_id *successors;
    struct region target, source, operand;
};

static ALWAYS_INLINE bool is_receive(const struct step *step)
{
    return step->kind == STEP_RECEIVE || step->kind == STEP_RECEIVE_REDUCE;
}

// Within a node, the same data of such a length is written once for several readers.
enum { SHARED_SHORTEST = 2 << 10, SHARED_LONGEST = 64 << 10 };

// Whether the step is a send of the same message as the step before it, and of a length that is shared.
static inline bool step_repeats_send(const struct step *step)
{
    const struct region *one = &step[-1].source, *other = &step->source;
    return step->kind == STEP_SEND && step[-1].kind == STEP_SEND && step->round == step[-1].round &&
           one->bytes >= SHARED_SHORTEST && one->bytes <= SHARED_LONGEST && one->bytes == other->bytes &&
           one->buffer == other->buffer && one->displacement == other->displacement &&
           one->layout == other->layout && one->offset == other->offset;
}

// The choice that made a schedule, if it can be given other counts; see coll/run/refit.h. Otherwise all zero.
struct mould {
    const struct algorithm *algorithm;
    int radix, window;
};

// A step starts when its prerequisites are done, and comes after them in the array. Steps that become ready
// together start in the order of the array, so sends are best put first.
struct schedule {
    const char *algorithm;
    size_t scratch_bytes;
    uint32_t step_count;
    struct step *steps;
    struct schedule *meeting;  // or NULL: another way to the same result; see coll/run/meet.c
    struct brackets *brackets; // or NULL; for the meeting of an allreduce
    struct mould mould;
};

void schedule_free(struct schedule *schedule);
