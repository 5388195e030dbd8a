#include "topo/comm/exchange.h"
#include "mpi/collective.h"
#include "mpi/point_to_point.h"

static int run(struct comm *comm, enum collective collective, struct side send, struct side receive)
{
    return collective_run(&comm->context,
                          &(struct call){.collective = collective, .send = send, .receive = receive});
}

// Room for blocks of these lengths, one after another.
static struct side room_for(const struct comm *comm, const int64_t *lengths, size_t bytes_each, void **room,
                            size_t *total)
{
    size_t bytes = 0;
    for (int rank = 0; rank < comm->size; rank++) bytes += lengths[rank];
    *total = bytes / bytes_each;
    struct side side = side_of_bytes(*room = allocate(bytes), 0);
    side.blocks = comm->size;
    side.counts = lengths;
    return side;
}

int gather_items(struct comm *comm, const void *items, size_t count, size_t bytes_each, void **all,
                 size_t *total)
{
    bool root = comm->rank == 0;
    int64_t length = (int64_t)(count * bytes_each), *lengths = allocate(root * sizeof *lengths * comm->size);
    struct side receive = root ? side_of_bytes(lengths, sizeof length) : (struct side){0};
    *all = NULL, *total = 0;
    int error = run(comm, COLL_GATHER, side_of_bytes(&length, sizeof length), receive);
    if (!error && root) receive = room_for(comm, lengths, bytes_each, all, total);
    if (!error) error = run(comm, COLL_GATHERV, side_of_bytes(items, length), receive);
    free(lengths);
    return error;
}

// All that one rank has for another: first the length, and then the items.
struct consignment {
    int rank; // the other one's
    uint64_t bytes;
    struct transfer notice, items;
};

struct consignments {
    int count;
    struct consignment *at;
};

enum { NOTICE, ITEMS };

static struct consignment *add_consignment(struct consignments *list, int rank, uint64_t bytes)
{
    list->at = with_room(list->at, list->count, sizeof *list->at);
    list->at[list->count] = (struct consignment){.rank = rank, .bytes = bytes};
    return &list->at[list->count++];
}

static struct transfer *addressed(struct transfer *transfer, const struct comm *comm, int tag, int process,
                                  const void *data, size_t bytes)
{
    *transfer = (struct transfer){.entry.envelope = private_envelope(comm->context.id, PRIVATE_ITEMS, tag),
                                  .data = span_of_bytes(data, bytes)};
    transfer->entry.envelope.process = process;
    transfer->entry.envelope.note = (uint32_t)comm->rank;
    return transfer;
}

static int compare_targets(const void *one, const void *other, void *targets)
{
    size_t left = *(const size_t *)one, right = *(const size_t *)other;
    return ((const int *)targets)[left] - ((const int *)targets)[right] ?: (left > right) - (left < right);
}

// Returns the items in the order of the consignments, to free().
static char *sort_by_target(const char *items, const int *targets, size_t count, size_t bytes_each,
                            struct consignments *out)
{
    size_t *order = allocate(count * sizeof *order);
    char *sorted = allocate(count * bytes_each);
    for (size_t i = 0; i < count; i++) order[i] = i;
    qsort_r(order, count, sizeof *order, compare_targets, (void *)targets);
    struct consignment *latest = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!latest || latest->rank != targets[order[i]]) latest = add_consignment(out, targets[order[i]], 0);
        latest->bytes += bytes_each;
        memcpy(sorted + i * bytes_each, items + order[i] * bytes_each, bytes_each);
    }
    free(order);
    return sorted;
}

// Learns who has items for this rank, as Hoefler, Siebert and Lumsdaine's NBX does (2010): a rank enters a
// barrier when its synchronous notices have been received, so when that ends, all have been.
static int swap_notices(struct comm *comm, const struct consignments *out, struct consignments *in)
{
    for (struct consignment *to = out->at; to < out->at + out->count; to++)
        send_start(addressed(&to->notice, comm, NOTICE, comm->peers[to->rank], &to->bytes, sizeof to->bytes),
                   true);
    uint64_t bytes = 0;
    struct transfer notice;
    struct request *barrier = NULL;
    struct patience patience = {0};
    receive_listen(addressed(&notice, comm, NOTICE, ANY_PROCESS, &bytes, sizeof bytes), NULL);
    for (int received = 0;;) {
        if (notice.completion.done) {
            add_consignment(in, (int)notice.entry.envelope.note, bytes);
            receive_listen(addressed(&notice, comm, NOTICE, ANY_PROCESS, &bytes, sizeof bytes), NULL);
        } else if (received < out->count && out->at[received].notice.completion.done) {
            received++;
        } else if (received == out->count && !barrier) {
            barrier = collective_start(comm, &comm->context, &(struct call){.collective = COLL_BARRIER});
        } else if (barrier && barrier->completion.done) {
            break;
        } else {
            engine_wait_turn(&patience);
        }
    }
    transfer_cancel(&notice);
    engine_wait(&notice.completion); // one that was matched may yet be on its way
    if (notice.completion.outcome == OUTCOME_OK) add_consignment(in, (int)notice.entry.envelope.note, bytes);
    return request_settle(&barrier, NULL, true);
}

static int compare_ranks(const void *one, const void *other)
{
    return ((const struct consignment *)one)->rank - ((const struct consignment *)other)->rank;
}

// Returns what has come, to free().
static char *swap_items(const struct comm *comm, const char *sorted, const struct consignments *out,
                        const struct consignments *in, size_t *bytes)
{
    if (in->count) qsort(in->at, (size_t)in->count, sizeof *in->at, compare_ranks);
    for (int i = 0; i < in->count; i++) *bytes += in->at[i].bytes;
    char *arrived = allocate(*bytes), *room = arrived;
    for (struct consignment *from = in->at; from < in->at + in->count; room += from++->bytes)
        receive_start(addressed(&from->items, comm, ITEMS, comm->peers[from->rank], room, from->bytes));
    for (struct consignment *to = out->at; to < out->at + out->count; sorted += to++->bytes)
        send_start(addressed(&to->items, comm, ITEMS, comm->peers[to->rank], sorted, to->bytes), false);
    for (int i = 0; i < in->count; i++) engine_wait(&in->at[i].items.completion);
    for (int i = 0; i < out->count; i++) engine_wait(&out->at[i].items.completion);
    return arrived;
}

int deliver_items(struct comm *comm, const void *items, const int *targets, size_t count, size_t bytes_each,
                  void **arrived, size_t *total)
{
    struct consignments out = {0}, in = {0};
    char *sorted = sort_by_target(items, targets, count, bytes_each, &out);
    size_t bytes = 0;
    // This keeps two deliveries apart, and finds a rank that is making some other call.
    int error = run(comm, COLL_BARRIER, (struct side){0}, (struct side){0});
    if (!error) error = swap_notices(comm, &out, &in);
    *arrived = error ? NULL : swap_items(comm, sorted, &out, &in, &bytes);
    *total = bytes / bytes_each;
    free(sorted), free(out.at), free(in.at);
    return error;
}
