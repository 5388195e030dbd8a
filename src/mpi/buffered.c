// The program's buffer sets how much may be waiting. The copies themselves are on the heap, so that a buffer
// of the size that the standard prescribes is never too fragmented to serve.
#include "mpi/buffered.h"
#include "base/memory.h"
#include "core/point_to_point.h"
#include "engine/engine.h"
#include "mpi/point_to_point.h"
#include "mpi/session.h"

struct send_buffer {
    void *address;
    int64_t size, used;
    struct link parcels; // in the order in which they were made
};

// A message on its way; or, with `flush`, a mark that is reached when those before it have left.
struct buffered_parcel {
    struct link link;
    struct send_buffer *buffer;
    struct completion *flush;
    struct transfer send;
    char data[];
};

struct send_buffer *process_send_buffer;

static int64_t cost_of(size_t bytes)
{
    return (int64_t)bytes + MPI_BSEND_OVERHEAD;
}

static bool has_room(const struct send_buffer *buffer, size_t bytes)
{
    // Programs forget the overhead, so the newest message is let off it.
    return buffer->address == MPI_BUFFER_AUTOMATIC || (int64_t)bytes <= buffer->size - buffer->used;
}

static void reach_marks(struct send_buffer *buffer)
{
    LIST_EACH_SAFE (link, &buffer->parcels) {
        struct buffered_parcel *parcel = CONTAINER_OF(link, struct buffered_parcel, link);
        if (!parcel->flush) return;
        list_remove(link);
        complete(parcel->flush);
        free(parcel);
    }
}

static void delivered(struct completion *completion)
{
    struct buffered_parcel *parcel = CONTAINER_OF(completion, struct buffered_parcel, send.completion);
    parcel->buffer->used -= cost_of(parcel->send.data.bytes);
    list_remove(&parcel->link);
    reach_marks(parcel->buffer);
    free(parcel);
}

static void add_parcel(struct send_buffer *buffer, struct buffered_parcel *parcel, struct completion *flush)
{
    parcel->buffer = buffer;
    parcel->flush = flush;
    list_append(&buffer->parcels, &parcel->link);
}

static struct send_buffer *buffer_of(const struct comm *comm)
{
    return comm->buffer ?: (comm->session ? comm->session->buffer : NULL) ?: process_send_buffer;
}

static int send_buffered(const struct comm *comm, struct envelope to, const struct span *data)
{
    struct send_buffer *buffer = buffer_of(comm);
    if (buffer && !has_room(buffer, data->bytes)) {
        engine_poll();
        buffer = buffer_of(comm); // another thread may have detached it
    }
    if (!buffer) return fail(MPI_ERR_BUFFER, "no buffer is attached");
    if (!has_room(buffer, data->bytes))
        return fail(MPI_ERR_BUFFER,
                    "the message needs %lld bytes, but the attached buffer has %lld free of %lld",
                    (long long)cost_of(data->bytes), (long long)MAX(buffer->size - buffer->used, 0),
                    (long long)buffer->size);
    if (send_now(to, data)) return MPI_SUCCESS;
    struct buffered_parcel *parcel = malloc(sizeof *parcel + data->bytes);
    if (!parcel) return refuse_copy(data->bytes);
    add_parcel(buffer, parcel, NULL);
    buffer->used += cost_of(data->bytes);
    parcel->send.completion.then = delivered;
    transfer_prepare(&parcel->send, to, *data);
    send_start_or_copy(&parcel->send, parcel->data);
    engine_continue_in_background(data->bytes);
    return MPI_SUCCESS;
}

static int start_buffered(struct request *request)
{
    return send_buffered(request->comm, request->envelope, &request->transfer.data);
}

int core_bsend(const void *buf, int64_t count, struct datatype *datatype, int dest, int tag,
               struct comm *comm, enum form form, struct request **request)
{
    static const struct request_class persistent = {.start = start_buffered,
                                                    .report = request_report_empty,
                                                    .cancel = request_cancel_too_late,
                                                    .destroy = request_release_transfer};
    if (dest == MPI_PROC_NULL) return transfer_with_nobody(comm, NULL, form, request);
    struct span data = span_of(buf, count, datatype->layout);
    if (form == FORM_PERSISTENT) {
        *request = request_create_transfer(&persistent, comm, envelope_to(comm, dest, tag), data);
        return MPI_SUCCESS;
    }
    int error = send_buffered(comm, envelope_to(comm, dest, tag), &data);
    if (!error && form == FORM_IMMEDIATE) *request = request_done;
    return error;
}

int send_buffer_attach(struct send_buffer **buffer, void *address, int64_t size)
{
    if (*buffer) return fail(MPI_ERR_BUFFER, "a buffer is already attached");
    if (!address && size > 0) return fail(MPI_ERR_BUFFER, "buffer is a null pointer");
    *buffer = allocate(sizeof **buffer);
    **buffer = (struct send_buffer){.address = address, .size = address == MPI_BUFFER_AUTOMATIC ? 0 : size};
    list_init(&(*buffer)->parcels);
    return MPI_SUCCESS;
}

static bool is_flushed(const struct send_buffer *buffer)
{
    return !buffer || list_empty(&buffer->parcels);
}

int send_buffer_flush(struct send_buffer *buffer)
{
    if (is_flushed(buffer)) return MPI_SUCCESS;
    struct completion flushed = {0};
    add_parcel(buffer, allocate(sizeof(struct buffered_parcel)), &flushed);
    engine_wait(&flushed);
    return MPI_SUCCESS;
}

int send_buffer_iflush(struct send_buffer *buffer, struct comm *comm, struct request **request)
{
    static const struct request_class immediate = {.report = request_report_empty};
    *request = request_done;
    if (is_flushed(buffer)) return MPI_SUCCESS;
    *request = request_create(&immediate, comm);
    (*request)->completion.done = false;
    add_parcel(buffer, allocate(sizeof(struct buffered_parcel)), &(*request)->completion);
    return MPI_SUCCESS;
}

void send_buffer_drop(struct send_buffer **buffer)
{
    struct send_buffer *detached = *buffer;
    *buffer = NULL;
    send_buffer_flush(detached);
    free(detached);
}

// Libraries detach whatever may be there before they attach their own, so none is no error.
int send_buffer_detach(struct send_buffer **buffer, void **address, int64_t *size)
{
    *address = *buffer ? (*buffer)->address : NULL;
    *size = *buffer ? (*buffer)->size : 0;
    send_buffer_drop(buffer);
    return MPI_SUCCESS;
}
