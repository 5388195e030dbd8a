// The executor: starts each step of a schedule when the steps before it are done.
#include "coll/run/flight.h"
#include "coll/run/layer.h"
#include "coll/run/meet.h"
#include "engine/registry.h"

struct link all_runs = LIST_EMPTY_AT(all_runs);
static struct pool flights = {.bytes = sizeof(struct flight)};
static struct pool short_landings = {.bytes = 4 << 10};

static ALWAYS_INLINE struct flight *take_off(struct run *run, const struct step *step)
{
    struct flight *flight = pool_take(&flights);
    flight->run = run;
    flight->step = step;
    return flight;
}

static ALWAYS_INLINE void land(struct flight *flight)
{
    struct run *run = flight->run;
    retire(run, flight->step);
    pool_give(&flights, flight);
    if (run->draining) return;
    if (run->steps_left)
        run_drain(run);
    else
        complete(run->completion);
}

static struct flight *flight_of(struct completion *completion)
{
    return CONTAINER_OF(completion, struct flight, transfer.completion);
}

static void sent(struct completion *completion)
{
    land(flight_of(completion));
}

static void copied(struct completion *completion)
{
    land(CONTAINER_OF(completion, struct flight, copy.completion));
}

static ALWAYS_INLINE void check_arrival(const struct flight *flight)
{
    const struct transfer *receive = &flight->transfer;
    if (unlikely(receive->length != receive->data.bytes || receive->entry.envelope.note != flight->run->note))
        mismatch_in_message(flight->run, receive);
}

static void received(struct completion *completion)
{
    check_arrival(flight_of(completion));
    land(flight_of(completion));
}

// A run keeps its long ones until it is freed, so that a restart allocates nothing.
static NO_INLINE struct pool *landings_for(struct run *run, const struct step *step)
{
    if (step->target.bytes <= short_landings.bytes) return &short_landings;
    if (run->landings.bytes) return &run->landings;
    for (step = run->steps; step < run->steps + run->step_count; step++)
        if (step->kind == STEP_RECEIVE_REDUCE)
            run->landings.bytes = MAX(run->landings.bytes, step->target.bytes);
    return &run->landings;
}

static void reduce_on_users_thread(struct chore *chore)
{
    struct flight *flight = CONTAINER_OF(chore, struct flight, chore);
    if (flight->run->completion->outcome == OUTCOME_OK) reduce(flight->run, flight->step, flight->landing);
    if (flight->landing) pool_give(landings_for(flight->run, flight->step), flight->landing);
    land(flight);
}

static void defer_reduction(struct flight *flight, char *landing)
{
    flight->landing = landing;
    flight->chore = (struct chore){.run = reduce_on_users_thread,
                                   .thread = flight->run->thread,
                                   .function = flight->run->reduction.user.function};
    engine_defer(&flight->chore);
}

static void received_for_user(struct completion *completion)
{
    struct flight *flight = flight_of(completion);
    check_arrival(flight);
    defer_reduction(flight, flight->transfer.data.base);
}

NO_INLINE void run_start_slow_send(struct run *run, const struct step *step)
{
    struct transfer *send = &take_off(run, step)->transfer;
    send->completion.then = sent;
    send->entry.envelope = envelope_of(run, step);
    send->data = span_at(run, &step->source);
    send_start(send, false);
}

static ALWAYS_INLINE void start_send(struct run *run, const struct step *step)
{
    struct span data = span_at(run, &step->source);
    if (likely(send_now(envelope_of(run, step), &data)))
        retire(run, step);
    else
        run_start_slow_send(run, step);
}

static ALWAYS_INLINE void start_receive(struct run *run, const struct step *step)
{
    struct transfer *receive = &take_off(run, step)->transfer;
    receive->completion.then = received;
    receive->entry.envelope = envelope_of(run, step);
    receive->data = span_at(run, &step->target);
    receive->combine.kernel = NULL;
    if (step->kind == STEP_RECEIVE_REDUCE && likely(run->reduction.kernel)) {
        receive->combine.kernel = run->reduction.kernel;
        receive->combine.operand = address_of(run, &step->operand);
        receive->combine.unit = run->reduction.unit;
        receive->combine.arrival_on_left = step->arrival_on_left;
    } else if (step->kind == STEP_RECEIVE_REDUCE) {
        receive->completion.then = received_for_user;
        receive->data.base = pool_take(landings_for(run, step));
    }
    receive_start(receive);
}

static ALWAYS_INLINE bool copy_if_short(struct run *run, const struct step *step)
{
    const struct region *source = &step->source, *target = &step->target;
    if (step->kind != STEP_COPY || source->bytes > CACHE_LINE || source->layout || target->layout)
        return false;
    copy_bytes(address_of(run, target), address_of(run, source), source->bytes);
    retire(run, step);
    return true;
}

static NO_INLINE void start_local(struct run *run, const struct step *step)
{
    if (step->kind == STEP_COPY) {
        struct span target = span_at(run, &step->target), source = span_at(run, &step->source);
        if (local_copy_suits(&target, &source)) {
            struct local_copy *copy = &take_off(run, step)->copy;
            copy->completion.then = copied;
            local_copy_start(copy, &target, &source);
            return;
        }
        local_copy_now(&target, &source);
    } else if (step->kind == STEP_REDUCE && run->reduction.kernel) {
        reduce(run, step, NULL);
    } else if (step->kind == STEP_REDUCE) {
        defer_reduction(take_off(run, step), NULL);
        return;
    } else if (step->kind == STEP_MEET) {
        meet_start(run);
        return;
    }
    retire(run, step);
}

// A step may be done as soon as it starts. Its successors then join the queue, so the stack stays shallow.
void run_drain(struct run *run)
{
    run->draining = true;
    while (run->ready_head < run->ready_tail) {
        const struct step *step = &run->steps[run->ready[run->ready_head++]];
        if (step->kind == STEP_SEND && unlikely(step->repeats))
            fan_start(run, step);
        else if (step->kind == STEP_SEND)
            start_send(run, step);
        else if (is_receive(step))
            start_receive(run, step);
        else if (!copy_if_short(run, step))
            start_local(run, step);
    }
    run->draining = false;
    if (!run->steps_left) complete(run->completion);
}

ALWAYS_INLINE void run_start_bare(struct run *run, struct completion *completion)
{
    completion->done = false;
    completion->outcome = OUTCOME_OK;
    run->completion = completion;
    run->steps_left = run->step_count;
    run->ready_head = 0;
    run->ready_tail = run->first_count;
    run_drain(run);
}

ALWAYS_INLINE void run_start(struct run *run, struct completion *completion)
{
    if (unlikely(run->layers))
        layers_start(run->layers, completion);
    else
        run_start_bare(run, completion);
}

// A run is followed by its two arrays, and then by its scratch buffer.
static size_t scratch_offset(const struct schedule *schedule)
{
    return roundup(sizeof(struct run) + schedule->step_count * (sizeof(step_id) + sizeof(uint32_t)),
                   CACHE_LINE);
}

static size_t run_bytes(const struct schedule *schedule)
{
    return scratch_offset(schedule) + roundup(schedule->scratch_bytes, CACHE_LINE);
}

static NO_INLINE struct run *build_run(struct cached *cached)
{
    const struct schedule *schedule = cached->schedule;
    struct run *run = cache_allocate_run(cached);
    *run = (struct run){.cached = cached,
                        .steps = schedule->steps,
                        .note = signature_to_note(cached->signature),
                        .buffers[BUFFER_SCRATCH] = (char *)run + scratch_offset(schedule),
                        .step_count = schedule->step_count,
                        .ready = (step_id *)(run + 1)};
    list_append(&all_runs, &run->link);
    run->prerequisites_done = run->ready + run->step_count;
    for (step_id id = 0; id < run->step_count; id++) {
        run->prerequisites_done[id] = 0;
        if (!run->steps[id].prerequisite_count) run->ready[run->first_count++] = id;
    }
    return run;
}

static ALWAYS_INLINE struct run *create(struct coll_context *context, const struct call *call,
                                        uint32_t *counter, uint64_t series)
{
    struct cached *cached = cache_find(context->team, call, run_bytes);
    struct run *run = cache_take_run(cached);
    if (unlikely(!run)) run = build_run(cached);
    run->context = context->id | CONTEXT_EXACT;
    run->tag = (uint64_t)((*counter)++ & SEQUENCE_MASK) << ROUND_BITS | series;
    run->buffers[BUFFER_SEND] = call->send.base;
    run->buffers[BUFFER_RECEIVE] = call->receive.base;
    if (!call->reduction) return run;
    if (likely(call->reduction->kernel)) {
        run->reduction.kernel = call->reduction->kernel;
        run->reduction.unit = call->reduction->unit;
    } else {
        run->reduction = *call->reduction;
        run->thread = series ? 0 : pthread_self();
        layout_retain(run->reduction.user.layout);
    }
    return run;
}

ALWAYS_INLINE struct run *run_create_bare(struct coll_context *context, const struct call *call,
                                          bool persistent)
{
    return create(context, call, persistent ? &context->persistent_sequence : &context->sequence,
                  persistent ? PERSISTENT_TAG : 0);
}

static COLD void add_layers(struct run *run, struct coll_context *context, struct call call, bool persistent)
{
    struct cached *cached = run->cached;
    run->layers =
        layers_create(run, &(struct layer_call){context, &call, persistent, cached->schedule->algorithm,
                                                cached->traffic, cached->layered});
    cached->layered = true;
}

ALWAYS_INLINE bool runs_are_watched(void)
{
    return layer_count;
}

ALWAYS_INLINE struct run *run_create(struct coll_context *context, const struct call *call, bool persistent)
{
    struct run *run = run_create_bare(context, call, persistent);
    if (unlikely(layer_count)) add_layers(run, context, *call, persistent);
    return run;
}

ALWAYS_INLINE struct run *run_create_immediate(struct coll_context *context, const struct call *call)
{
    struct run *run = create(context, call, &context->immediate_sequence, IMMEDIATE_TAG);
    if (unlikely(layer_count)) add_layers(run, context, *call, false);
    return run;
}

void run_continue_in_background(const struct run *run)
{
    if (run->reduction.kernel) engine_note_floating_point_mode();
    engine_continue_in_background(run->cached->traffic);
}

static NO_INLINE void release_extras(struct run *run)
{
    if (run->reduction.user.layout) layout_release(run->reduction.user.layout);
    if (run->layers) layers_release(run->layers);
    pool_drain(&run->landings);
    run->reduction.user.layout = NULL;
    run->layers = NULL;
}

ALWAYS_INLINE void run_free(struct run *run)
{
    if (unlikely(run->reduction.user.layout || run->layers)) release_extras(run);
    cache_give_run(run->cached, run);
}

// A persistent run's registrations are trusted only while it lives.
void run_unbind(const struct run *run)
{
    registry_unbind(registry_owner(run->context, run->tag));
}

void run_stop(void)
{
    layers_stop();
    cache_empty();
    pool_drain(&flights);
    pool_drain(&short_landings);
    fans_stop();
}
