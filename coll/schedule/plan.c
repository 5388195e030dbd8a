#include "coll/schedule/plan.h"
#include "coll/schedule/grow.h"

struct draft {
    struct step step;
    step_id newest_successor;
};

struct edge {
    step_id from, to;
};

// Messages so far with one peer. A slot with none is free.
struct round_tally {
    int peer;
    uint32_t sends, receives;
};

void plan_begin(struct plan *plan, int rank, const struct call *call)
{
    *plan = (struct plan){.send = stream_open(&call->send, BUFFER_SEND),
                          .receive = stream_open(&call->receive, BUFFER_RECEIVE),
                          .rank = rank,
                          .last_signal = NO_STEP,
                          .hold = NO_STEP};
    // The v and w forms, which miss the cache most, have about a step for each block.
    plan->draft_capacity = 4 + MIN(call->send.blocks + call->receive.blocks, 1024);
    plan->drafts = allocate(plan->draft_capacity * sizeof *plan->drafts);
}

struct slice plan_scratch(struct plan *plan, size_t bytes)
{
    struct slice slice = {BUFFER_SCRATCH, roundup(plan->scratch_end, CACHE_LINE), bytes};
    plan->scratch_end = slice.start + bytes;
    return slice;
}

static struct round_tally *find_tally(struct round_tally *slots, uint32_t capacity, int peer)
{
    for (uint32_t at = (uint32_t)(scramble((uint64_t)peer) >> 32);; at++) {
        struct round_tally *slot = &slots[at & (capacity - 1)];
        if (slot->peer == peer || !(slot->sends | slot->receives)) return slot;
    }
}

static uint32_t next_round(struct plan *plan, int peer, bool sending)
{
    if (2 * plan->peers.count >= plan->peers.capacity) {
        uint32_t capacity = MAX(8, 4 * plan->peers.capacity);
        struct round_tally *slots = allocate_zeroed(capacity, sizeof *slots);
        for (uint32_t i = 0; i < plan->peers.capacity; i++) {
            struct round_tally old = plan->peers.slots[i];
            if (old.sends | old.receives) *find_tally(slots, capacity, old.peer) = old;
        }
        free(plan->peers.slots);
        plan->peers.slots = slots, plan->peers.capacity = capacity;
    }
    struct round_tally *tally = find_tally(plan->peers.slots, plan->peers.capacity, peer);
    plan->peers.count += !(tally->sends | tally->receives);
    tally->peer = peer;
    return sending ? tally->sends++ : tally->receives++;
}

static struct step *add_step(struct plan *plan, enum step_kind kind)
{
    plan->drafts = grown(plan->drafts, plan->draft_count, &plan->draft_capacity, sizeof *plan->drafts);
    plan->drafts[plan->draft_count] = (struct draft){.step.kind = kind};
    return &plan->drafts[plan->draft_count++].step;
}

static struct step *add_message(struct plan *plan, enum step_kind kind, int peer)
{
    struct step *step = add_step(plan, kind);
    step->peer = peer;
    step->round = next_round(plan, peer, kind == STEP_SEND);
    return step;
}

static void add_edge(struct plan *plan, step_id from, step_id to)
{
    plan->drafts[from].step.successor_count++;
    plan->drafts[to].step.prerequisite_count++;
    plan->edges = grown(plan->edges, plan->edge_count, &plan->edge_capacity, sizeof *plan->edges);
    plan->edges[plan->edge_count++] = (struct edge){from, to};
}

// The newest step waits for `earlier`.
static void follow(void *context, step_id earlier)
{
    struct plan *plan = context;
    step_id newest = plan->draft_count - 1;
    if (earlier == newest || plan->drafts[earlier].newest_successor == newest) return;
    plan->drafts[earlier].newest_successor = newest;
    add_edge(plan, earlier, newest);
}

static struct usage *usage_of(struct plan *plan, struct slice slice)
{
    return slice.buffer == BUFFER_SCRATCH ? &plan->scratch_usage : &plan->receive_usage;
}

static struct region region_of(struct plan *plan, struct slice slice)
{
    if (slice.buffer == BUFFER_SCRATCH)
        return (struct region){
            .buffer = BUFFER_SCRATCH, .displacement = (int64_t)slice.start, .bytes = slice.bytes};
    return stream_region(slice.buffer == BUFFER_SEND ? &plan->send : &plan->receive, slice);
}

static struct region reading(struct plan *plan, struct slice slice)
{
    if (!slice.bytes) return (struct region){0};
    if (slice.buffer != BUFFER_SEND)
        usage_read(usage_of(plan, slice), slice, plan->draft_count - 1, follow, plan);
    return region_of(plan, slice);
}

static struct region writing(struct plan *plan, struct slice slice)
{
    if (!slice.bytes) return (struct region){0};
    usage_write(usage_of(plan, slice), slice, plan->draft_count - 1, follow, plan);
    return region_of(plan, slice);
}

static void add_copy(struct plan *plan, struct slice target, struct slice source)
{
    struct step *step = add_step(plan, STEP_COPY);
    step->source = reading(plan, source);
    step->target = writing(plan, target);
}

// The part of `slice` that the deferred copy covers.
static struct slice covered(const struct plan *plan, struct slice slice)
{
    struct slice target = plan->deferred.target;
    size_t start = MAX(slice.start, target.start);
    size_t end = MIN(slice.start + slice.bytes, target.start + target.bytes);
    return (struct slice){slice.buffer, start,
                          slice.buffer == target.buffer && start < end ? end - start : 0};
}

static struct slice original_of(const struct plan *plan, struct slice slice)
{
    return slice_part(plan->deferred.source, slice.start - plan->deferred.target.start, slice.bytes);
}

static bool is_deferred(struct plan *plan, struct slice slice)
{
    return slice.bytes && covered(plan, slice).bytes == slice.bytes &&
           usage_unwritten(usage_of(plan, slice), slice).bytes == slice.bytes;
}

static void make_deferred_copy(struct plan *plan, struct slice slice)
{
    for (struct slice rest = covered(plan, slice); rest.bytes;) {
        struct slice gap = usage_unwritten(usage_of(plan, rest), rest);
        if (gap.bytes) add_copy(plan, gap, original_of(plan, gap));
        size_t done = gap.start + gap.bytes - rest.start;
        rest = slice_part(rest, done, rest.bytes - done);
    }
}

struct slice plan_locate(struct plan *plan, struct slice slice)
{
    if (is_deferred(plan, slice)) return original_of(plan, slice);
    make_deferred_copy(plan, slice);
    return slice;
}

void plan_defer_copy(struct plan *plan, struct slice target, struct slice source)
{
    if (target.bytes != source.bytes)
        plan_copy(plan, target, source);
    else
        plan->deferred.target = target, plan->deferred.source = source;
}

void plan_pace(struct plan *plan, int window)
{
    plan->window = MIN(window, WINDOW_LIMIT);
    plan->paced_count = 0;
}

void plan_hold_sends(struct plan *plan, step_id step)
{
    plan->hold = step;
}

step_id plan_next_step(const struct plan *plan)
{
    return plan->draft_count;
}

step_id plan_join(struct plan *plan, step_id first)
{
    add_step(plan, STEP_JOIN);
    step_id join = plan->draft_count - 1;
    for (step_id step = first; step < join; step++)
        if (!plan->drafts[step].step.successor_count) follow(plan, step);
    return join;
}

void plan_meet(struct plan *plan, struct schedule *meeting)
{
    plan->meeting = meeting;
    add_step(plan, STEP_MEET);
}

// A signal follows all that was heard since the last one, and through that one all that came before.
static void add_signal(struct plan *plan, int peer)
{
    add_message(plan, STEP_SEND, peer);
    step_id signal = plan->draft_count - 1;
    for (step_id step = plan->last_signal == NO_STEP ? 0 : plan->last_signal; step < signal; step++)
        follow(plan, step);
    plan->last_signal = signal;
}

void plan_send(struct plan *plan, int peer, struct slice source)
{
    if (is_token(source)) add_signal(plan, peer);
    if (!source.bytes) return;
    source = plan_locate(plan, source);
    struct step *step = add_message(plan, STEP_SEND, peer);
    step->source = reading(plan, source);
    if (plan->hold != NO_STEP) follow(plan, plan->hold);
    if (!plan->window) return;
    step_id *slot = &plan->paced[plan->paced_count % plan->window];
    if (plan->paced_count++ >= plan->window) follow(plan, *slot);
    *slot = plan->draft_count - 1;
}

void plan_receive(struct plan *plan, int peer, struct slice target)
{
    if (!target.bytes && !is_token(target)) return;
    struct step *step = add_message(plan, STEP_RECEIVE, peer);
    step->target = writing(plan, target);
}

void plan_receive_reduce(struct plan *plan, int peer, struct slice target, struct slice operand,
                         enum arrival_side side)
{
    if (is_token(target)) plan_receive(plan, peer, target);
    if (!target.bytes) return;
    operand = plan_locate(plan, operand);
    struct step *step = add_message(plan, STEP_RECEIVE_REDUCE, peer);
    step->arrival_on_left = side == ARRIVAL_ON_LEFT;
    step->operand = reading(plan, operand);
    step->target = writing(plan, target);
}

void plan_reduce(struct plan *plan, struct slice target, struct slice left, struct slice right)
{
    if (!target.bytes) return;
    left = plan_locate(plan, left), right = plan_locate(plan, right);
    struct step *step = add_step(plan, STEP_REDUCE);
    step->source = reading(plan, left);
    step->operand = reading(plan, right);
    step->target = writing(plan, target);
}

void plan_copy(struct plan *plan, struct slice target, struct slice source)
{
    if (target.bytes != source.bytes) {
        // The program's two sides disagree. As a message to itself, that is reported like any other mismatch.
        struct step *step = add_message(plan, STEP_SEND, plan->rank);
        step->source = reading(plan, source);
        step = add_message(plan, STEP_RECEIVE, plan->rank);
        step->target = writing(plan, target);
    } else if (target.bytes && !same_place(target, source)) {
        add_copy(plan, target, plan_locate(plan, source));
    }
}

// From `from` on, scratch moves down by `by`.
struct shift {
    size_t from, by;
};

static void shift_region(struct region *region, const struct shift *shifts, uint32_t count)
{
    if (region->buffer != BUFFER_SCRATCH) return;
    uint32_t low = 0, high = count;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        *(shifts[middle].from <= (size_t)region->displacement ? &low : &high) = middle;
    }
    region->displacement -= (int64_t)shifts[low].by;
}

// Closes the gaps that no step wrote, by whole cache lines.
static void squeeze_scratch(struct plan *plan, struct schedule *schedule)
{
    struct shift *shifts = NULL, shift = {0};
    uint32_t count = 0, capacity = 0;
    while (shift.from < plan->scratch_end) {
        shifts = grown(shifts, count, &capacity, sizeof shift);
        shifts[count++] = shift;
        struct slice rest = {BUFFER_SCRATCH, shift.from, plan->scratch_end - shift.from};
        struct slice gap = usage_unwritten(&plan->scratch_usage, rest);
        schedule->scratch_bytes = gap.start - shift.by;
        shift = (struct shift){gap.start + gap.bytes, shift.by + gap.bytes / CACHE_LINE * CACHE_LINE};
    }
    for (uint32_t i = 0; count > 1 && i < schedule->step_count; i++) {
        shift_region(&schedule->steps[i].target, shifts, count);
        shift_region(&schedule->steps[i].source, shifts, count);
        shift_region(&schedule->steps[i].operand, shifts, count);
    }
    free(shifts);
}

// The header, the steps and their successors are one allocation.
static struct schedule *assemble(const struct plan *plan, const char *algorithm)
{
    struct schedule *schedule = allocate(sizeof *schedule + plan->draft_count * sizeof(struct step) +
                                         plan->edge_count * sizeof(step_id));
    struct step *steps = (struct step *)(schedule + 1);
    *schedule = (struct schedule){.algorithm = algorithm, .step_count = plan->draft_count, .steps = steps};
    step_id *successors = (step_id *)(steps + plan->draft_count), *end = successors;
    for (uint32_t i = 0; i < plan->draft_count; i++) {
        steps[i] = plan->drafts[i].step;
        steps[i].successors = end += steps[i].successor_count;
    }
    for (uint32_t i = plan->edge_count; i--;)
        successors[--steps[plan->edges[i].from].successors - successors] = plan->edges[i].to;
    return schedule;
}

struct schedule *plan_finish(struct plan *plan, const char *algorithm)
{
    if (plan->deferred.target.buffer == BUFFER_RECEIVE) make_deferred_copy(plan, plan->deferred.target);
    for (step_id step = 1; plan->meeting && step < plan->draft_count; step++)
        if (!plan->drafts[step].step.prerequisite_count) add_edge(plan, 0, step);
    struct schedule *schedule = assemble(plan, algorithm);
    squeeze_scratch(plan, schedule);
    schedule->meeting = plan->meeting;
    if (plan->meeting) schedule->scratch_bytes = MAX(schedule->scratch_bytes, plan->meeting->scratch_bytes);
    usage_free(&plan->receive_usage);
    usage_free(&plan->scratch_usage);
    free(plan->send.starts);
    free(plan->receive.starts);
    free(plan->peers.slots);
    free(plan->drafts);
    free(plan->edges);
    return schedule;
}

void schedule_free(struct schedule *schedule)
{
    if (!schedule) return;
    free(schedule->brackets);
    schedule_free(schedule->meeting);
    free(schedule);
}
