#include "coll/model/scenario.h"
#include "base/memory.h"

enum { LABEL_OFFSET_BITS = 44 };

// What the standard says of each collective.
static const struct scenario_form {
    enum { NOBODY, ROOT, ALL } senders, receivers;
    enum { ONE, PER_RANK, PER_NEIGHBOR } sent, received; // blocks
    bool varying_sent, varying_received, typed, reduces;
} FORMS[COLLECTIVE_COUNT] = {
    [COLL_BARRIER] = {.senders = NOBODY},
    [COLL_BCAST] = {ROOT, ALL, ONE, .received = ONE},
    [COLL_REDUCE] = {ALL, ROOT, ONE, ONE, .reduces = true},
    [COLL_ALLREDUCE] = {ALL, ALL, ONE, ONE, .reduces = true},
    [COLL_GATHER] = {ALL, ROOT, ONE, .received = PER_RANK},
    [COLL_GATHERV] = {ALL, ROOT, ONE, PER_RANK, .varying_received = true},
    [COLL_SCATTER] = {ROOT, ALL, PER_RANK, .received = ONE},
    [COLL_SCATTERV] = {ROOT, ALL, PER_RANK, ONE, .varying_sent = true},
    [COLL_ALLGATHER] = {ALL, ALL, ONE, .received = PER_RANK},
    [COLL_ALLGATHERV] = {ALL, ALL, ONE, PER_RANK, .varying_received = true},
    [COLL_ALLTOALL] = {ALL, ALL, PER_RANK, .received = PER_RANK},
    [COLL_ALLTOALLV] = {ALL, ALL, PER_RANK, PER_RANK, true, .varying_received = true},
    [COLL_ALLTOALLW] = {ALL, ALL, PER_RANK, PER_RANK, true, true, .typed = true},
    [COLL_REDUCE_SCATTER_BLOCK] = {ALL, ALL, PER_RANK, ONE, .reduces = true},
    [COLL_REDUCE_SCATTER] = {ALL, ALL, PER_RANK, ONE, true, .reduces = true},
    [COLL_SCAN] = {ALL, ALL, ONE, ONE, .reduces = true},
    [COLL_EXSCAN] = {ALL, ALL, ONE, ONE, .reduces = true},
    [COLL_NEIGHBOR_ALLGATHER] = {ALL, ALL, ONE, .received = PER_NEIGHBOR},
    [COLL_NEIGHBOR_ALLGATHERV] = {ALL, ALL, ONE, PER_NEIGHBOR, .varying_received = true},
    [COLL_NEIGHBOR_ALLTOALL] = {ALL, ALL, PER_NEIGHBOR, .received = PER_NEIGHBOR},
    [COLL_NEIGHBOR_ALLTOALLV] = {ALL, ALL, PER_NEIGHBOR, PER_NEIGHBOR, true, .varying_received = true},
    [COLL_NEIGHBOR_ALLTOALLW] = {ALL, ALL, PER_NEIGHBOR, PER_NEIGHBOR, true, true, .typed = true},
};

// A process, its group, and the group that it exchanges data with.
struct viewpoint {
    const struct scenario *scenario;
    const struct scenario_form *form;
    struct types *types;
    int process, rank, size;
    int other_first, other_size;
};

struct types scenario_types(const struct scenario *scenario)
{
    int64_t unit = (int64_t)scenario->unit;
    return (struct types){.dense = {.size = unit, .extent = unit, .true_lower_bound = unit, .dense = true},
                          .backwards = {.size = unit, .extent = -2 * unit},
                          .bytes = {.size = 1, .extent = 1, .dense = true},
                          .reduction = {.unit = scenario->unit, .commutative = !scenario->ordered}};
}

static struct layout *layout_for(const struct viewpoint *view, int block, enum buffer buffer)
{
    if (!view->scenario->strided) return &view->types->dense;
    if (view->form->reduces) return &view->types->backwards;
    struct layout *choices[] = {&view->types->backwards, &view->types->bytes, &view->types->dense};
    return choices[(view->process + (view->form->typed ? block : 0) + buffer) % 3];
}

static int64_t elements_sent(const struct viewpoint *view, int process, int block)
{
    const struct scenario *scenario = view->scenario;
    if (!scenario->uneven || !(view->form->varying_sent || view->form->varying_received))
        return scenario->count;
    // In place, two ranks swap equal amounts.
    int weight = scenario->in_place ? process + block : 3 * process + block;
    return scenario->count * (weight % 5) / 2;
}

// Which process sends the block that this one receives as `block`, and as which of its own.
struct origin {
    int process, block;
};

static struct origin neighbor_origin(const struct viewpoint *view, int block)
{
    const struct neighbors *mine = &view->scenario->neighbors[view->process];
    struct origin origin = {mine->sources[block], 0};
    if (origin.process == NO_NEIGHBOR || view->form->sent == ONE) return origin;
    if (mine->cartesian) return (struct origin){origin.process, block ^ 1};
    int earlier = 0;
    for (int i = 0; i < block; i++) earlier += mine->sources[i] == origin.process;
    const int *destinations = view->scenario->neighbors[origin.process].destinations;
    while (destinations[origin.block] != view->process || earlier--) origin.block++;
    return origin;
}

static struct origin origin_of(const struct viewpoint *view, int block)
{
    if (view->form->received == PER_NEIGHBOR) return neighbor_origin(view, block);
    return (struct origin){view->form->senders == ROOT ? view->scenario->root : view->other_first + block,
                           view->form->sent == PER_RANK ? view->rank : 0};
}

static int64_t elements_in(const struct viewpoint *view, enum buffer buffer, int block)
{
    struct origin origin =
        buffer == BUFFER_SEND ? (struct origin){view->process, block} : origin_of(view, block);
    return origin.process == NO_NEIGHBOR ? view->scenario->count
                                         : elements_sent(view, origin.process, origin.block);
}

// Fills in one side of a call that moves data, and returns its blocks.
static struct block *lay_out(const struct viewpoint *view, struct side *side, enum buffer buffer, int count,
                             bool varying)
{
    struct block *blocks = allocate_zeroed(count + 1, sizeof *blocks);
    int64_t *counts = allocate_zeroed(count + 1, sizeof *counts),
            *places = allocate_zeroed(count + 1, sizeof *places);
    struct layout **layouts = allocate_zeroed(count + 1, sizeof *layouts);
    bool apart = varying && view->scenario->uneven && view->process % 2, typed = view->form->typed;
    int64_t next = 0, unit = (int64_t)view->scenario->unit;
    for (int i = 0; i < count; i++) {
        struct layout *layout = layouts[i] = layout_for(view, i, buffer);
        int64_t bytes = elements_in(view, buffer, i) * unit;
        counts[i] = bytes / layout->size;
        int64_t room = typed ? 4 * bytes + 4 * unit : counts[i] + apart;
        places[i] = (apart ? -next - room : next) + (typed ? room / 2 : 0);
        next += room;
        blocks[i].region =
            (struct region){buffer, i, places[i] * (typed ? 1 : layout->extent), layout, 0, bytes};
    }
    *side =
        (struct side){.count = varying ? 0 : counts[0], .layout = typed ? NULL : layout_for(view, 0, buffer)};
    if (varying) side->blocks = count, side->counts = counts, side->displacements = places;
    if (typed) side->layouts = layouts;
    if (!varying) free(counts), free(places);
    if (!typed) free(layouts);
    return blocks;
}

static bool takes_part(const struct viewpoint *view, int who)
{
    const struct scenario *scenario = view->scenario;
    if (who != ALL) return who == ROOT && view->process == scenario->root;
    bool rooted = view->form->senders == ROOT || view->form->receivers == ROOT;
    return !rooted || !scenario->remote_size || view->process >= scenario->size;
}

static int block_count(const struct viewpoint *view, int kind, bool sending)
{
    if (kind != PER_NEIGHBOR) return kind == ONE ? 1 : view->other_size;
    const struct neighbors *neighbors = &view->scenario->neighbors[view->process];
    return sending ? neighbors->destination_count : neighbors->source_count;
}

static void describe_outputs(const struct viewpoint *view, struct party *party)
{
    int count = block_count(view, view->form->received, false);
    party->outputs = lay_out(view, &party->call.receive, BUFFER_RECEIVE, count, view->form->varying_received);
    for (int i = 0; i < count; i++) {
        struct origin origin = origin_of(view, i);
        if (origin.process == NO_NEIGHBOR) continue;
        party->outputs[party->output_count++] =
            (struct block){party->outputs[i].region, (uint64_t)origin.block << LABEL_OFFSET_BITS,
                           origin.process, origin.process + 1};
    }
}

static void describe_movement(const struct viewpoint *view, struct party *party)
{
    const struct scenario_form *form = view->form;
    struct call *call = &party->call;
    bool sends = takes_part(view, form->senders), receives = takes_part(view, form->receivers);
    bool bcast = call->collective == COLL_BCAST;
    call->in_place = view->scenario->in_place && sends && receives && !bcast;
    if (receives && !(sends && form->senders == ROOT && (bcast || call->in_place)))
        describe_outputs(view, party);
    if (!sends) return;
    party->input_count = block_count(view, form->sent, true);
    if (call->in_place && party->outputs)
        party->inputs = duplicate(party->outputs + (form->sent == ONE ? view->rank : 0),
                                  party->input_count * sizeof *party->inputs);
    else if (bcast)
        party->inputs = lay_out(view, &call->receive, BUFFER_RECEIVE, 1, false);
    else
        party->inputs = lay_out(view, &call->send, BUFFER_SEND, party->input_count, form->varying_sent);
    for (int i = 0; i < party->input_count; i++) party->inputs[i].label = (uint64_t)i << LABEL_OFFSET_BITS;
}

// Where rank's share of a reduce-scatter begins. Both groups of an intercommunicator have the same total.
static int64_t share_start(const struct viewpoint *view, int64_t rank)
{
    int64_t total = view->scenario->count * view->size * (view->scenario->remote_size ? view->other_size : 1);
    if (rank <= 0 || rank >= view->size) return rank > 0 ? total : 0;
    int64_t even = total / view->size * rank;
    return view->scenario->uneven && view->form->varying_sent ? even * rank / view->size : even;
}

static void describe_reduction(const struct viewpoint *view, struct party *party)
{
    struct call *call = &party->call;
    bool shared = view->form->sent == PER_RANK, receives = takes_part(view, view->form->receivers);
    size_t unit = view->scenario->unit;
    int64_t from = shared ? share_start(view, view->rank) : 0;
    int64_t total = shared ? share_start(view, view->size) : view->scenario->count;
    int64_t count = shared ? share_start(view, view->rank + 1) - from : total;
    call->reduction = &view->types->reduction;
    call->in_place = view->scenario->in_place && receives;
    call->send = (struct side){.count = count, .layout = layout_for(view, 0, BUFFER_SEND)};
    if (view->form->varying_sent) {
        int64_t *counts = allocate_zeroed(view->size, sizeof *counts);
        for (int i = 0; i < view->size; i++) counts[i] = share_start(view, i + 1) - share_start(view, i);
        call->send = (struct side){.layout = call->send.layout, .blocks = view->size, .counts = counts};
    }
    call->receive = call->send;
    struct block input = {
        .region = {call->in_place ? BUFFER_RECEIVE : BUFFER_SEND, 0, 0, call->send.layout, 0, total * unit}};
    struct block output = {{BUFFER_RECEIVE, 0, 0, call->send.layout, 0, count * unit},
                           from * unit,
                           view->other_first,
                           view->other_first + view->other_size};
    if (call->collective == COLL_SCAN || call->collective == COLL_EXSCAN)
        output.end = view->rank + (call->collective == COLL_SCAN);
    party->inputs = duplicate(&input, sizeof input), party->input_count = takes_part(view, ALL);
    party->outputs = duplicate(&output, sizeof output), party->output_count = receives && output.end;
}

struct party party_create(const struct scenario *scenario, struct types *types, int process)
{
    bool second = process >= scenario->size, crosses = scenario->remote_size && !second;
    struct viewpoint view = {.scenario = scenario,
                             .form = &FORMS[scenario->collective],
                             .types = types,
                             .process = process,
                             .rank = second ? process - scenario->size : process,
                             .size = second ? scenario->remote_size : scenario->size,
                             .other_first = crosses ? scenario->size : 0,
                             .other_size = crosses ? scenario->remote_size : scenario->size};
    struct party party = {.call.collective = scenario->collective};
    if (view.form->senders == ROOT || view.form->receivers == ROOT)
        party.call.root = !crosses ? scenario->root : process == scenario->root ? ROOT_HERE : ROOT_BESIDE;
    (view.form->reduces ? describe_reduction : describe_movement)(&view, &party);
    return party;
}

static void free_side(const struct side *side)
{
    free((void *)side->counts);
    free((void *)side->displacements);
    free((void *)side->layouts);
}

void party_free(struct party *party)
{
    free_side(&party->call.send);
    if (!party->call.reduction) free_side(&party->call.receive);
    free(party->inputs);
    free(party->outputs);
}
