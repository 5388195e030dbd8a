// Plays the schedules out in modelled time. Each process has a processor and a port each way; each node has
// an adapter with a port each way; all serve in the order of arrival. Switches never congest.
#include "coll/algorithms/machine.h"
#include "coll/model/model.h"
#include "coll/schedule/grow.h"

struct event {
    double time;
    uint32_t step;
    enum { READY, LEAVES, LANDS, REDUCES, DONE } kind;
};

struct ports {
    double out, in, processor; // when each is next free
    size_t sent, received;
};

struct progress {
    uint32_t waits;
    int rounds;
    bool posted, landed;
};

struct play {
    const struct model *model;
    struct event *heap;
    uint32_t count, capacity;
    struct ports *processes, *nodes;
    struct progress *steps;
    struct prediction prediction;
};

static bool sooner(struct event one, struct event other)
{
    return one.time != other.time ? one.time < other.time : one.step < other.step;
}

static void post(struct play *play, double time, uint32_t step, int kind)
{
    struct event event = {time, step, kind};
    play->heap = grown(play->heap, play->count, &play->capacity, sizeof event);
    uint32_t at = play->count++;
    for (; at && sooner(event, play->heap[(at - 1) / 2]); at = (at - 1) / 2)
        play->heap[at] = play->heap[(at - 1) / 2];
    play->heap[at] = event;
}

static struct event next_event(struct play *play)
{
    struct event first = play->heap[0], last = play->heap[--play->count];
    uint32_t at = 0;
    for (uint32_t child; (child = 2 * at + 1) < play->count; at = child) {
        child += child + 1 < play->count && sooner(play->heap[child + 1], play->heap[child]);
        if (!sooner(play->heap[child], last)) break;
        play->heap[at] = play->heap[child];
    }
    play->heap[at] = last;
    return first;
}

// Returns when the resource's turn comes.
static double occupy(double *free_at, double now, double duration)
{
    double start = MAX(now, *free_at);
    *free_at = start + duration;
    return start;
}

struct route {
    const struct medium *medium;
    struct ports *from, *to;
    size_t bytes;
    bool crosses, eager;
};

static struct route route_of(const struct play *play, uint32_t send)
{
    const struct model *model = play->model;
    int sender = model->owner[send], receiver = model->owner[model->partner[send]];
    int from = model->scenario.node_of[sender], to = model->scenario.node_of[receiver];
    struct route route = {&WITHIN_NODE,
                          &play->processes[sender],
                          &play->processes[receiver],
                          model_step(model, send)->source.bytes,
                          from != to,
                          false};
    if (route.crosses)
        route.medium = &BETWEEN_NODES, route.from = &play->nodes[from], route.to = &play->nodes[to];
    route.eager = (double)route.bytes <= route.medium->eager_limit;
    return route;
}

static void become_ready(struct play *play, double now, uint32_t id)
{
    const struct model *model = play->model;
    const struct step *step = model_step(model, id);
    double *processor = &play->processes[model->owner[id]].processor;
    play->prediction.steps[id].start = now;
    if (step->kind != STEP_SEND && !is_receive(step)) {
        double work = LOCAL_STEP + (double)step->target.bytes *
                                       (step->kind == STEP_COPY ? COPY_PER_BYTE
                                                                : reduce_per_byte(model->scenario.ordered));
        post(play, (play->prediction.steps[id].start = occupy(processor, now, work)) + work, id, DONE);
        return;
    }
    uint32_t send = is_receive(step) ? model->partner[id] : id;
    struct route route = route_of(play, send);
    if (id == send) now = occupy(processor, now, route.medium->overhead);
    play->steps[id].posted = true;
    if (route.eager ? id == send : play->steps[model->partner[id]].posted)
        post(play, now + protocol_delay(route.medium, (double)route.bytes), send, LEAVES);
    if (route.eager && id == send) post(play, now, id, DONE);
    if (id != send && play->steps[send].landed) post(play, now, id, REDUCES);
}

// Whether the message was written already, for the reader before.
static bool is_shared(const struct play *play, uint32_t send)
{
    const struct model *model = play->model;
    return send > model->first_step[model->owner[send]] && step_repeats_send(model_step(model, send)) &&
           !route_of(play, send).crosses && !route_of(play, send - 1).crosses;
}

static void leave(struct play *play, double now, uint32_t send)
{
    struct route route = route_of(play, send);
    double moving = (double)route.bytes * route.medium->per_byte;
    play->prediction.steps[send].start = is_shared(play, send)
                                             ? MAX(now, play->prediction.steps[send - 1].start)
                                             : occupy(&route.from->out, now, moving + route.medium->gap);
    route.from->sent += route.bytes, route.to->received += route.bytes;
    struct progress *receive = &play->steps[play->model->partner[send]];
    receive->rounds = MAX(receive->rounds, play->steps[send].rounds + route.crosses);
    post(play, play->prediction.steps[send].start + route.medium->latency, send, LANDS);
}

static void land(struct play *play, double now, uint32_t send)
{
    struct route route = route_of(play, send);
    double moving = (double)route.bytes * route.medium->per_byte;
    double end = occupy(&route.to->in, now, moving + route.medium->gap) + moving;
    uint32_t receive = play->model->partner[send];
    play->steps[send].landed = true;
    if (!route.eager) post(play, end, send, DONE);
    if (play->steps[receive].posted) post(play, end, receive, REDUCES);
}

// The receiver's own work on a message, reduction or not. Its overhead is part of the latency.
static void take_in(struct play *play, double now, uint32_t id)
{
    const struct step *step = model_step(play->model, id);
    double overhead = route_of(play, play->model->partner[id]).medium->overhead;
    double work = step->kind == STEP_RECEIVE_REDUCE
                      ? (double)step->target.bytes * reduce_per_byte(play->model->scenario.ordered)
                      : 0;
    double start =
        occupy(&play->processes[play->model->owner[id]].processor, now - overhead, overhead + work);
    post(play, start + overhead + work, id, DONE);
}

static void finish(struct play *play, double now, uint32_t id)
{
    const struct step *step = model_step(play->model, id);
    uint32_t first = play->model->first_step[play->model->owner[id]];
    play->prediction.steps[id].end = play->prediction.time = now;
    play->prediction.network_rounds = MAX(play->prediction.network_rounds, play->steps[id].rounds);
    for (uint32_t i = 0; i < step->successor_count; i++) {
        struct progress *next = &play->steps[first + step->successors[i]];
        next->rounds = MAX(next->rounds, play->steps[id].rounds);
        if (!--next->waits) post(play, now, first + step->successors[i], READY);
    }
}

struct prediction model_predict(const struct model *model)
{
    static void (*const handlers[])(struct play *, double, uint32_t) = {become_ready, leave, land, take_in,
                                                                        finish};
    uint32_t steps = model_step_count(model);
    int node_count = 0;
    for (int process = 0; process < model->process_count; process++)
        node_count = MAX(node_count, model->scenario.node_of[process] + 1);
    struct play play = {.model = model,
                        .processes = allocate_zeroed(model->process_count + node_count, sizeof(struct ports)),
                        .steps = allocate_zeroed(steps + 1, sizeof(struct progress)),
                        .prediction.steps = allocate_zeroed(steps + 1, sizeof(struct interval))};
    play.nodes = play.processes + model->process_count;
    for (uint32_t id = 0; id < steps; id++)
        if (!(play.steps[id].waits = model_step(model, id)->prerequisite_count)) post(&play, 0, id, READY);
    while (play.count) {
        struct event event = next_event(&play);
        handlers[event.kind](&play, event.time, event.step);
    }
    struct prediction *result = &play.prediction;
    for (int node = 0; node < node_count; node++) {
        result->most_sent = MAX(result->most_sent, play.nodes[node].sent);
        result->most_received = MAX(result->most_received, play.nodes[node].received);
    }
    for (int process = 0; process < model->process_count; process++)
        result->most_scratch = MAX(result->most_scratch, model->schedules[process]->scratch_bytes);
    free(play.heap), free(play.processes), free(play.steps);
    return *result;
}
