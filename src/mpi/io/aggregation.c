// Two-phase I/O (del Rosario, Bordawekar and Choudhary, 1993). In a round, each rank has a lane to every
// aggregator whose window it meets, and each aggregator serves those ranks at a few desks. A lane sends
// parcels that list stretches of the window; their data goes between the program's buffer and the window's.
// A parcel or its data waits for the desk, so no rank runs ahead and memory is bounded whatever the views
// are.
#include "base/memory.h"
#include "mpi/io/disk.h"
#include "mpi/io/windows.h"

enum { PARCEL_COMBS = 512, FEW_COMBS = 8, DESKS = 8, WORD_BITS = 64 };

struct io_parcel {
    int32_t count;
    int32_t more; // parcels follow
    struct short_comb {
        int32_t offset, bytes, count, stride;
    } combs[PARCEL_COMBS];
};

// A lane or a desk.
struct dealer {
    struct io_task task;
    struct aggregation *aggregation;
    int process; // at the other end
    struct task_errand parcel_errand, data_errand;
    int64_t window_offset, place, end; // a lane's
    struct layout *layout;             // a desk's: the parcel's stretches
    struct io_parcel parcel;
};

struct aggregation {
    struct io_task task;
    struct access *access;
    struct windows windows;
    int64_t round;
    struct dealer *lanes;
    // If this rank is an aggregator.
    int aggregator; // or -1
    struct stretch window;
    char *buffer;
    uint64_t *filled; // a bit for each byte that is to be written
    int ranks_called;
    int64_t own_done; // of its own data, which its desk copies
    struct dealer *desks;
};

static struct dealer *dealer_of(struct io_task *task)
{
    return CONTAINER_OF(task, struct dealer, task);
}

static struct envelope envelope_of(const struct dealer *dealer, enum file_topic topic)
{
    const struct access *access = dealer->aggregation->access;
    return file_envelope(access->file, topic, access->number, dealer->process);
}

static bool deals_with_itself(const struct dealer *dealer)
{
    const struct comm *comm = dealer->aggregation->access->file->comm;
    return dealer->process == comm->peers[comm->rank];
}

// A desk knows where to put data only once it has the parcel, so data that came sooner would be copied twice.
static void move_data(struct dealer *dealer, bool sending, struct span data)
{
    if (sending)
        task_send(&dealer->task, &dealer->data_errand, envelope_of(dealer, TOPIC_DATA), data,
                  dealer->aggregation->access->order.writing);
    else
        task_receive(&dealer->task, &dealer->data_errand, envelope_of(dealer, TOPIC_DATA), data);
}

static struct span part_of(struct span span, int64_t at, int64_t bytes)
{
    if (!span.layout) return span_of_bytes(span.base + at, (size_t)bytes);
    return (struct span){span.base, span.layout, span.offset + (size_t)at, (size_t)bytes};
}

static void send_parcel(struct io_task *task)
{
    struct dealer *lane = dealer_of(task);
    struct access *access = lane->aggregation->access;
    struct io_parcel *parcel = &lane->parcel;
    int64_t first = lane->place;
    for (parcel->count = 0; parcel->count < PARCEL_COMBS && lane->place < lane->end; parcel->count++) {
        struct comb comb = view_comb(&access->file->view, lane->place, lane->end - lane->place);
        parcel->combs[parcel->count] =
            (struct short_comb){(int32_t)(comb.offset - lane->window_offset), (int32_t)comb.bytes,
                                (int32_t)comb.count, (int32_t)comb.stride};
        lane->place += comb.count * comb.bytes;
    }
    parcel->more = lane->place < lane->end;
    if (parcel->more) task->next = send_parcel;
    size_t bytes = offsetof(struct io_parcel, combs) + (size_t)parcel->count * sizeof *parcel->combs;
    bool has_data = parcel->count && !deals_with_itself(lane);
    task_send(task, &lane->parcel_errand, envelope_of(lane, TOPIC_PARCEL), span_of_bytes(parcel, bytes),
              !has_data || parcel->count > FEW_COMBS);
    if (has_data)
        move_data(lane, access->order.writing,
                  part_of(access->data, first - access->place, lane->place - first));
}

static void open_lane(struct aggregation *self, int aggregator)
{
    const struct access *access = self->access;
    const struct file *file = access->file;
    struct stretch window = windows_find(&self->windows, self->round, aggregator);
    if (!reach_meets(&access->reach, window)) return;
    struct dealer *lane = &self->lanes[aggregator];
    int64_t end = access->place + access->reach.bytes;
    lane->aggregation = self;
    lane->process =
        file->comm->peers[windows_aggregator_rank(&self->windows, access->context.team, aggregator)];
    lane->window_offset = window.offset;
    lane->place = view_search(&file->view, window.offset, access->place, end);
    lane->end = view_search(&file->view, window.offset + window.bytes, lane->place, end);
    if (aggregator == self->aggregator) self->own_done = lane->place - access->place;
    task_start_child(&self->task, &lane->task, send_parcel);
}

// From `from` up to `to`, which is greater.
static void set_bits(uint64_t *bits, size_t from, size_t to)
{
    uint64_t mask = UINT64_MAX << from % WORD_BITS, *last = &bits[(to - 1) / WORD_BITS];
    for (uint64_t *word = &bits[from / WORD_BITS]; word < last; mask = UINT64_MAX) *word++ |= mask;
    *last |= mask & UINT64_MAX >> -to % WORD_BITS;
}

// The first bit from `from` on that has that value, or else `to`.
static size_t find_bit(const uint64_t *bits, size_t from, size_t to, bool value)
{
    uint64_t other = value ? 0 : UINT64_MAX, mask = UINT64_MAX << from % WORD_BITS;
    for (size_t word = from / WORD_BITS; word * WORD_BITS < to; word++, mask = UINT64_MAX) {
        uint64_t found = (bits[word] ^ other) & mask;
        if (found) return MIN(word * WORD_BITS + __builtin_ctzll(found), to);
    }
    return to;
}

static struct layout *layout_of_parcel(const struct io_parcel *parcel)
{
    struct layout *byte = &element_layouts[ELEMENT_BYTE];
    struct layout_block *blocks = reallocate(NULL, (size_t)parcel->count, sizeof *blocks);
    for (int i = 0; i < parcel->count; i++) {
        struct short_comb comb = parcel->combs[i];
        blocks[i] = comb.count == 1
                        ? (struct layout_block){comb.offset, comb.bytes, byte}
                        : (struct layout_block){comb.offset, 1,
                                                layout_vector(comb.count, comb.bytes, comb.stride, byte)};
    }
    struct layout *layout = layout_of_blocks(parcel->count, blocks);
    for (int i = 0; i < parcel->count; i++)
        if (blocks[i].layout != byte) layout_release(blocks[i].layout);
    free(blocks);
    return layout;
}

static void await_parcel(struct io_task *task);

static void serve_parcel(struct io_task *task)
{
    struct dealer *desk = dealer_of(task);
    struct aggregation *self = desk->aggregation;
    const struct io_parcel *parcel = &desk->parcel;
    task->next = await_parcel;
    if (!parcel->count) return;
    for (const struct short_comb *comb = parcel->combs; self->filled && comb < parcel->combs + parcel->count;
         comb++)
        for (int64_t i = 0, at = comb->offset; i < comb->count; i++, at += comb->stride)
            set_bits(self->filled, (size_t)at, (size_t)(at + comb->bytes));
    desk->layout = layout_of_parcel(parcel);
    bool writing = self->access->order.writing;
    struct span there = span_of(self->buffer, 1, desk->layout);
    if (!deals_with_itself(desk)) {
        move_data(desk, !writing, there);
        return;
    }
    struct span own = part_of(self->access->data, self->own_done, desk->layout->size);
    span_copy(writing ? &there : &own, writing ? &own : &there);
    self->own_done += desk->layout->size;
}

// Aggregators start at different ranks. False when all that meet the window have been called.
static bool call_next_rank(struct dealer *desk)
{
    struct aggregation *self = desk->aggregation;
    const struct comm *comm = self->access->file->comm;
    while (self->ranks_called < comm->size) {
        int rank = (comm->rank + self->ranks_called++) % comm->size;
        desk->process = comm->peers[rank];
        if (reach_meets(&self->access->reaches[rank], self->window)) return true;
    }
    return false;
}

static void await_parcel(struct io_task *task)
{
    struct dealer *desk = dealer_of(task);
    if (desk->layout) layout_release(desk->layout);
    desk->layout = NULL;
    if (!desk->parcel.more && !call_next_rank(desk)) return;
    task->next = serve_parcel;
    task_receive(task, &desk->parcel_errand, envelope_of(desk, TOPIC_PARCEL),
                 span_of_bytes(&desk->parcel, sizeof desk->parcel));
}

// After an error the rounds go on without the file, so that no rank is left waiting.
static void move_window_part(struct aggregation *self, int64_t from, int64_t to)
{
    struct access *access = self->access;
    struct stretch stretch = {self->window.offset + from, to - from};
    int64_t moved = 0;
    if (access->verdict.error) return;
    access->file->unsynced |= access->order.writing;
    int error =
        disk_move(access->file->descriptor, access->order.writing, stretch, self->buffer + from, &moved);
    if (!error && moved < stretch.bytes) error = fail(MPI_ERR_IO, "the file shrank while it was being read");
    verdict_note(&access->verdict, error);
}

static void write_window(struct aggregation *self)
{
    size_t bytes = (size_t)self->window.bytes;
    for (size_t from, to = 0; (from = find_bit(self->filled, to, bytes, true)) < bytes;) {
        to = find_bit(self->filled, from, bytes, false);
        move_window_part(self, (int64_t)from, (int64_t)to);
    }
    memset(self->filled, 0, howmany(bytes, WORD_BITS) * sizeof *self->filled);
}

static void open_desks(struct aggregation *self)
{
    self->window = windows_find(&self->windows, self->round, self->aggregator);
    self->ranks_called = 0;
    if (!self->access->order.writing) move_window_part(self, 0, self->window.bytes);
    for (struct dealer *desk = self->desks; desk < self->desks + DESKS; desk++) {
        desk->aggregation = self;
        desk->layout = NULL;
        desk->parcel.more = false;
        task_start_child(&self->task, &desk->task, await_parcel);
    }
}

static void end_round(struct io_task *task);

static void begin_round(struct io_task *task)
{
    struct aggregation *self = CONTAINER_OF(task, struct aggregation, task);
    task->next = end_round;
    if (self->aggregator >= 0) open_desks(self);
    for (int i = 0; i < self->windows.aggregators; i++) open_lane(self, i);
}

// An aggregator writes only when its own lanes are through, so that it keeps no other from writing.
static void end_round(struct io_task *task)
{
    struct aggregation *self = CONTAINER_OF(task, struct aggregation, task);
    if (self->filled) write_window(self);
    if (++self->round < windows_rounds(&self->windows)) {
        task->next = begin_round;
        return;
    }
    self->access->moved += self->access->reach.bytes;
    free(self->lanes);
    free(self->desks);
    free(self->buffer);
    free(self->filled);
}

void aggregation_start(struct access *access)
{
    struct windows windows = access->windows;
    struct aggregation *self = access->aggregation = allocate(sizeof *self);
    *self = (struct aggregation){.access = access, .windows = windows, .aggregator = -1};
    self->lanes = reallocate(NULL, (size_t)windows.aggregators, sizeof *self->lanes);
    for (int i = 0; i < windows.aggregators; i++)
        if (windows_aggregator_rank(&windows, access->context.team, i) == access->file->comm->rank)
            self->aggregator = i;
    if (self->aggregator >= 0) {
        size_t bytes = (size_t)MIN(windows.bytes_each, windows.end - windows.start);
        self->desks = reallocate(NULL, DESKS, sizeof *self->desks);
        self->buffer = allocate_aligned(bytes);
        if (access->order.writing)
            self->filled = allocate_zeroed(howmany(bytes, WORD_BITS), sizeof *self->filled);
    }
    task_start_child(&access->task, &self->task, begin_round);
}
