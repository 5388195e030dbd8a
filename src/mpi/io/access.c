// The steps of an access, from last to first.
#include "mpi/io/access.h"
#include "base/memory.h"
#include "mpi/io/disk.h"
#include "mpi/io/windows.h"

// A scan and a broadcast if it is ordered, an allgather of reaches, and a broadcast of the size.
enum { COLLECTIVES_PER_ACCESS = 4 + AGREEMENT_COLLECTIVES };

static struct pool accesses = {.bytes = sizeof(struct access)};

static struct access *access_of(struct io_task *task)
{
    return CONTAINER_OF(task, struct access, task);
}

static void give_up(struct access *access, int error)
{
    verdict_note(&access->verdict, error);
    if (error) access->data = (struct span){0};
}

static void finish(struct io_task *task)
{
    struct access *access = access_of(task);
    if (access->verdict.error && access->order.collective) access->moved = 0;
    access->file->unfinished--;
}

static void agree(struct io_task *task)
{
    struct access *access = access_of(task);
    task->next = finish;
    if (access->order.collective)
        agreement_start(task, &access->agreement, &access->context, &access->verdict);
}

static void compare_reaches(struct io_task *task);

static void convert_on_users_thread(struct chore *chore)
{
    struct access *access = CONTAINER_OF(chore, struct access, chore);
    verdict_note(&access->verdict, conversion_finish_read(&access->conversion, &access->moved));
    task_resume(&access->task);
}

// From here on, `moved` counts bytes in memory.
static void convert(struct io_task *task)
{
    struct access *access = access_of(task);
    const struct conversion *conversion = &access->conversion;
    task->next = access->early ? compare_reaches : agree;
    if (!conversion->packed) return;
    if (access->order.writing) {
        access->moved = access->moved / conversion->size * conversion->datatype->layout->size;
        return;
    }
    task->awaited++;
    access->chore.run = convert_on_users_thread;
    if (conversion->representation->kind == REGISTERED)
        engine_defer(&access->chore);
    else
        convert_on_users_thread(&access->chore);
}

static bool needs_lock(const struct access *access)
{
    return access->file->atomic && access->file->comm->size > 1 && access->data.bytes;
}

static void move_alone(struct io_task *task)
{
    struct access *access = access_of(task);
    struct file *file = access->file;
    file->unsynced |= access->order.writing && access->data.bytes;
    verdict_note(&access->verdict, disk_move_through_view(file, access->order.writing, access->place,
                                                          &access->data, &access->moved));
    task->next = convert;
    if (needs_lock(access)) keeper_ask(task, file, &access->inquiry, ASK_UNLOCK, 0, 0);
}

static struct reach measure(const struct access *access)
{
    struct reach reach = {.start = INT64_MAX};
    for (int64_t bytes = (int64_t)access->data.bytes; reach.bytes < bytes;) {
        struct comb comb = view_comb(&access->file->view, access->place + reach.bytes, bytes - reach.bytes);
        reach.unfit |= comb.offset < reach.end;
        reach.start = MIN(reach.start, comb.offset);
        reach.end = MAX(reach.end, comb.offset + (comb.count - 1) * comb.stride + comb.bytes);
        reach.bytes += comb.count * comb.bytes;
        reach.stretches += comb.count;
    }
    return reach;
}

static void lock(struct io_task *task)
{
    struct access *access = access_of(task);
    task->next = move_alone;
    if (!needs_lock(access)) return;
    struct reach reach = measure(access);
    keeper_ask(task, access->file, &access->inquiry, access->order.writing ? ASK_WRITE_LOCK : ASK_READ_LOCK,
               reach.start, reach.end - reach.start);
}

// A read that meets the end of the file is left to each rank, which then knows exactly how far it got.
static void aggregate(struct io_task *task)
{
    struct access *access = access_of(task);
    bool within = access->order.writing || access->windows.end <= access->file_size;
    task->next = access->early ? agree : within ? convert : lock;
    if (within) aggregation_start(access);
}

static bool all_have_settled(const struct access *access)
{
    for (int rank = 0; rank < access->file->comm->size; rank++)
        if (!access->reaches[rank].settled) return false;
    return true;
}

static void choose_way(struct io_task *task)
{
    struct access *access = access_of(task);
    task->next = finish;
    if (all_have_settled(access)) return;
    bool pays = windows_plan(access, &access->windows);
    task->next = pays ? aggregate : access->early ? agree : lock;
    if (!pays || access->order.writing) return;
    if (access->file->comm->rank == 0)
        disk_size(access->file->descriptor, &access->file_size); // or it stays 0
    struct call call = call_on_numbers(COLL_BCAST, NULL, &access->file_size, 1);
    task_collective(task, &access->context, &call);
}

static bool may_aggregate(const struct access *access)
{
    const struct file *file = access->file;
    const int64_t *hints = file->hints.values;
    return access->order.collective && file->comm->size > 1 && !file->atomic && hints[HINT_BUFFERING] &&
           hints[access->order.writing ? HINT_WRITES : HINT_READS] != AGGREGATE_NEVER;
}

static void compare_reaches(struct io_task *task)
{
    struct access *access = access_of(task);
    struct file *file = access->file;
    if (access->early) access->reach = (struct reach){.start = INT64_MAX, .settled = !access->verdict.error};
    access->reaches = reallocate(NULL, (size_t)file->comm->size, sizeof *access->reaches);
    struct call call = call_on_numbers(COLL_ALLGATHER, &access->reach.start, &access->reaches->start,
                                       sizeof access->reach / sizeof(int64_t));
    task->next = choose_way;
    task_collective(task, &access->context, &call);
}

static task_step *step_once_placed(struct access *access)
{
    if (!may_aggregate(access)) return needs_lock(access) ? lock : move_alone;
    access->reach = measure(access);
    access->early = !windows_would_help(access);
    return access->early ? move_alone : compare_reaches;
}

static void locate_at_shared_pointer(struct io_task *task)
{
    struct access *access = access_of(task);
    int64_t offset = access->inquiry.answer + (access->etypes_so_far - access->etypes);
    give_up(access, view_locate(&access->file->view, offset, (int64_t)access->data.bytes, &access->place));
    task->next = step_once_placed(access);
}

static void spread_shared_pointer(struct io_task *task)
{
    struct access *access = access_of(task);
    struct call call = call_on_numbers(COLL_BCAST, NULL, &access->inquiry.answer, 1);
    call.root = access->file->comm->size - 1;
    task->next = locate_at_shared_pointer;
    task_collective(task, &access->context, &call);
}

// In an ordered access the last rank does this for all, since it knows the total and that all have come.
static void advance_shared_pointer(struct io_task *task)
{
    struct access *access = access_of(task);
    const struct comm *comm = access->file->comm;
    task->next = access->order.collective ? spread_shared_pointer : locate_at_shared_pointer;
    if (!access->order.collective || comm->rank == comm->size - 1)
        keeper_ask(task, access->file, &access->inquiry, ASK_ADVANCE, 0, access->etypes_so_far);
}

static void line_up(struct io_task *task)
{
    struct access *access = access_of(task);
    struct reduction room;
    struct call call =
        call_reducing(COLL_SCAN, REDUCE_SUM, &access->etypes, &access->etypes_so_far, 1, &room);
    task->next = advance_shared_pointer;
    task_collective(task, &access->context, &call);
}

void access_start(struct access *access, struct completion *completion)
{
    bool shared = access->order.positioning == AT_SHARED_POINTER;
    access->file->unfinished++;
    bool blocking = completion == &access->completion && access != access->file->split;
    if (blocking) access->chore.thread = pthread_self();
    task_start(&access->task,
               !shared                    ? step_once_placed(access)
               : access->order.collective ? line_up
                                          : advance_shared_pointer,
               completion);
}

static int prepare_data(struct access *access)
{
    const struct view *view = &access->file->view;
    const struct access_order *order = &access->order;
    struct conversion *conversion = &access->conversion;
    *conversion = (struct conversion){
        view->representation, (char *)order->buffer, order->count, order->datatype, 0, NULL};
    int64_t bytes;
    int error = representation_size(view->representation, order->datatype, &conversion->size);
    if (error) return error;
    if (__builtin_mul_overflow(order->count, conversion->size, &bytes))
        return fail(MPI_ERR_COUNT, "count is %ld, which would be more than 2^63 bytes in the file",
                    order->count);
    if (bytes % view->etype_bytes)
        return fail(MPI_ERR_TYPE,
                    "count and datatype make %ld bytes, which is no whole number of etypes of %ld", bytes,
                    view->etype_bytes);
    if (!order->writing && !view->tile->size) return MPI_SUCCESS; // the view is at its end
    // Other threads may move the pointer while the program's functions convert.
    if ((error = conversion_prepare(conversion, order->writing))) return error;
    int64_t offset = order->positioning == AT_OWN_POINTER ? access->file->pointer : order->offset;
    if ((error = view_locate(view, offset, bytes, &access->place))) return error;
    access->data = conversion->packed ? span_of_bytes(conversion->packed, (size_t)bytes)
                                      : span_of(order->buffer, order->count, order->datatype->layout);
    access->etypes = access->etypes_so_far = bytes / view->etype_bytes;
    return MPI_SUCCESS;
}

static void advance_own_pointer(struct file *file, const struct access_order *order, int64_t etypes)
{
    if (order->positioning == AT_OWN_POINTER && __builtin_add_overflow(file->pointer, etypes, &file->pointer))
        file->pointer = INT64_MAX;
}

bool access_at_once(struct file *file, const struct access_order *order, struct status *status, int *error)
{
    const struct view *view = &file->view;
    if (order->collective || order->positioning == AT_SHARED_POINTER || file->atomic ||
        view->representation->kind != AS_IN_MEMORY || !view->tile->size)
        return false;
    struct span data = span_of(order->buffer, order->count, order->datatype->layout);
    int64_t bytes = (int64_t)data.bytes, place, moved = 0;
    int64_t offset = order->positioning == AT_OWN_POINTER ? file->pointer : order->offset;
    if (file_allows(file, order->writing) || file_allows_seeking(file) || bytes % view->etype_bytes ||
        view_locate(view, offset, bytes, &place))
        return false;
    advance_own_pointer(file, order, bytes / view->etype_bytes);
    file->unsynced |= order->writing && bytes;
    *error = disk_move_through_view(file, order->writing, place, &data, &moved);
    status_set(status, MPI_ANY_SOURCE, MPI_ANY_TAG, (size_t)moved);
    return true;
}

int access_create(struct file *file, const struct access_order *order, struct access **result)
{
    int error = file_allows(file, order->writing);
    if (!error && order->positioning != AT_SHARED_POINTER) error = file_allows_seeking(file);
    if (error) return error;
    struct access *access = memset(pool_take(&accesses), 0, sizeof *access);
    access->file = object_retain(file);
    access->order = *order;
    datatype_retain(order->datatype);
    error = prepare_data(access);
    if (error && !order->collective) {
        access_destroy(access);
        return error;
    }
    give_up(access, error);
    advance_own_pointer(file, order, access->etypes);
    if (order->collective) {
        access->context = file->comm->context;
        access->number = access->context.sequence;
        file->comm->context.sequence += COLLECTIVES_PER_ACCESS;
    }
    *result = access;
    return MPI_SUCCESS;
}

int access_report(struct access *access, struct status *status)
{
    access->heard = true;
    status_set(status, MPI_ANY_SOURCE, MPI_ANY_TAG, (size_t)access->moved);
    return verdict_report(&access->verdict);
}

void access_destroy(struct access *access)
{
    struct file *file = access->file;
    if (!access->heard && !file->unheard.error) file->unheard = access->verdict;
    layout_release(access->order.datatype->layout);
    free(access->conversion.packed);
    free(access->reaches);
    free(access->aggregation);
    pool_give(&accesses, access);
    file_release(file);
}
