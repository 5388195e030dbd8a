// Runs collectives. Blocking, non-blocking and persistent calls all create a run, start it and wait for it.
#pragma once
#include "coll/schedule/call.h"
#include "coll/schedule/team.h"
#include "engine/transfer.h"

// What a communicator keeps for its collectives. The counters start at 0.
struct coll_context {
    uint64_t id; // the communicator's context
    struct team *team;
    uint32_t sequence, immediate_sequence, persistent_sequence;
};

struct run;

// Whether a layer is to see every call, even one that has nothing to do.
bool runs_are_watched(void);

// Takes the context's next sequence number. The run keeps what it needs of the context, the call and its
// layouts, so all may be freed at once. Only a persistent run may be started more than once.
struct run *run_create(struct coll_context *context, const struct call *call, bool persistent);
struct run *run_create_immediate(struct coll_context *context, const struct call *call);
// `completion` is the caller's, with `then` set. It ends with OUTCOME_OK, or with OUTCOME_TRUNCATED or
// OUTCOME_MISMATCH if ranks disagreed about the call.
void run_start(struct run *run, struct completion *completion);
// After run_start(), in a call that returns without waiting.
void run_continue_in_background(const struct run *run);
// Puts the disagreement into failure_text().
void run_explain(const struct run *run);
// Not while it is running.
void run_free(struct run *run);
// Comes before that, if it may be persistent.
void run_unbind(const struct run *run);

// For a layer's own collectives, which pass through no layer.
struct run *run_create_bare(struct coll_context *context, const struct call *call, bool persistent);
void run_start_bare(struct run *run, struct completion *completion);

// Empties the cache of schedules, before the engine stops.
void run_stop(void);
