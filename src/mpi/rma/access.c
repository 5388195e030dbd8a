// Put, get and the accumulating calls: each is checked, and then done in mapped memory or sent as an order.
#include "core/one_sided.h"
#include "mpi/rma/order.h"
#include "mpi/rma/update.h"

// The target's side of a call.
struct place {
    int rank;
    int64_t displacement, count;
    const struct layout *layout;
};

static COLD int refuse_range(const struct target *target, int rank, int64_t displacement, int64_t bytes)
{
    if (displacement < 0 && target->size != INT64_MAX)
        return fail(MPI_ERR_DISP, "target_disp is %lld, but it may not be negative", (long long)displacement);
    return fail(MPI_ERR_RMA_RANGE,
                "%lld bytes at target_disp %lld, in units of %lld, do not lie within rank %d's %lld bytes",
                (long long)bytes, (long long)displacement, (long long)target->unit, rank,
                (long long)target->size);
}

static ALWAYS_INLINE int admit(struct win *win, struct target *target)
{
    return win_admits_at_once(win, target) ? MPI_SUCCESS : win_admit(win, target);
}

// Gives the memory with an offset for its base, or leaves it empty if there is nothing to do.
static ALWAYS_INLINE int locate(const struct win *win, struct place place, struct span *memory)
{
    const struct target *target = &win->targets[place.rank];
    int64_t offset, bytes = place.count * place.layout->size;
    struct win_region reach;
    if (unlikely(!bytes)) return MPI_SUCCESS;
    if (unlikely(__builtin_mul_overflow(place.displacement, target->unit, &offset) ||
                 !reach_of(place.layout, offset, place.count, &reach) || reach.start < 0 ||
                 reach.end > target->size))
        return refuse_range(target, place.rank, place.displacement, bytes);
    *memory = span_of((char *)(intptr_t)offset, place.count, place.layout);
    return MPI_SUCCESS;
}

static ALWAYS_INLINE int check_fit(size_t bytes, const char *from, size_t room, const char *to)
{
    if (likely(bytes <= room)) return MPI_SUCCESS;
    return fail(MPI_ERR_TRUNCATE, "the %s has %zu bytes, but the %s has room for only %zu", from, bytes, to,
                room);
}

static ALWAYS_INLINE void copy_span(struct win *win, enum habit habit, struct span to, struct span from)
{
    if (unlikely(to.layout || from.layout))
        span_copy(ON_STACK(to), ON_STACK(from));
    else if (from.bytes <= CACHE_LINE)
        copy_bytes(to.base, from.base, from.bytes);
    else if (from.bytes < LONG_COPY)
        reduction_kernels->copy(to.base, from.base, from.bytes);
    else
        copy_long(win_habit(win, habit), to.base, from.base, from.bytes);
}

static ALWAYS_INLINE int finish_at_once(struct win *win, struct request **request)
{
    if (request) {
        *request = request_done;
        win_give_way(win);
    }
    return MPI_SUCCESS;
}

static ALWAYS_INLINE int perform(struct win *win, int rank, struct errand errand, struct request **request)
{
    if (unlikely(!errand.memory.bytes)) return finish_at_once(win, request);
    struct target *target = &win->targets[rank];
    bool copies = errand.kind == ORDER_PUT || errand.kind == ORDER_GET;
    // Unless the window is direct, updates are atomic only because the owner, or its adapter, makes them all.
    if (!likely(win->direct) && !(copies ? target->mapped : rank == win->rank && !win->adapter_atomics)) {
        if (!copies && unlikely(win->adapter_atomics)) {
            struct errand copy = errand; // the original can then stay in registers
            if (update_by_adapter(win, target, &copy)) return finish_at_once(win, request);
        }
        errand_start(win, rank, errand, request);
        return MPI_SUCCESS;
    }
    struct span memory = errand.memory, operand = errand.operand, result = errand.result;
    memory.base = target->base + (intptr_t)memory.base;
    if (unlikely(win->flavor == MPI_WIN_FLAVOR_DYNAMIC) && !regions_hold(&win->regions, ON_STACK(memory)))
        return fail(MPI_ERR_RMA_RANGE, "the memory at %p is not attached", (void *)memory.base);
    win->unflushed |= errand.kind == ORDER_GET ? LOADS : STORES;
    if (errand.kind == ORDER_PUT)
        copy_span(win, HABIT_PUT, memory, operand);
    else if (errand.kind == ORDER_GET)
        copy_span(win, HABIT_GET, result, memory);
    else
        update_memory(win, win->direct ? &win->guards[rank].updating : NULL, errand.operation, errand.element,
                      memory, operand, result);
    return finish_at_once(win, request);
}

// The operand may be shorter than the target's buffer, and the result's buffer longer, as in a receive.
static ALWAYS_INLINE int issue(struct win *win, struct place place, struct errand errand,
                               struct request **request)
{
    if (unlikely(place.rank == MPI_PROC_NULL)) return finish_at_once(win, request);
    int error = locate(win, place, &errand.memory);
    if (unlikely(error)) return error;
    if (errand.operation != COMPARE_AND_SWAP)
        error = check_fit(errand.operand.bytes, "origin", errand.memory.bytes, "target");
    if (errand.kind < ORDER_GET)
        errand.memory.bytes = errand.operand.bytes;
    else if (!error)
        error = check_fit(errand.memory.bytes, "target", errand.result.bytes,
                          errand.kind == ORDER_GET ? "origin" : "result");
    if (likely(!error)) error = admit(win, &win->targets[place.rank]);
    return unlikely(error) ? error : perform(win, place.rank, errand, request);
}

static COLD int refuse_op(const struct op *op, const struct datatype *datatype)
{
    if (!op->name)
        return fail(MPI_ERR_OP, "op is the program's own, but only predefined ones can accumulate");
    if (datatype->layout->element == ELEMENT_MIXED)
        return fail(MPI_ERR_TYPE, "the target's datatype mixes basic types, so it cannot be accumulated");
    return fail(MPI_ERR_OP, "op is %s, which does not apply to %s", op->name,
                datatype->name ? datatype->name : "what the target's datatype holds");
}

static ALWAYS_INLINE bool op_applies(const struct op *op, const struct datatype *datatype)
{
    enum element element = datatype->layout->element;
    if (op->operation >= REDUCE_OPERATION_COUNT) __builtin_unreachable();
    return op->name && element != ELEMENT_MIXED && reduction_kernel(op->operation, element);
}

static ALWAYS_INLINE int check_op(const struct op *op, int64_t count, const struct datatype *datatype)
{
    if (likely(op_applies(op, datatype)) || (op->name && (!count || !datatype->layout->size)))
        return MPI_SUCCESS;
    return refuse_op(op, datatype);
}

static ALWAYS_INLINE int check_alike(const char *name, int64_t count, const struct datatype *datatype,
                                     const struct datatype *target_datatype)
{
    const struct layout *layout = datatype->layout;
    if (likely(layout->element == target_datatype->layout->element) || !count || !layout->size)
        return MPI_SUCCESS;
    return fail(MPI_ERR_TYPE, "%s and target_datatype are not made of the same basic type", name);
}

static ALWAYS_INLINE int check_single(const struct datatype *datatype)
{
    const struct layout *layout = datatype->layout;
    if (likely(layout->element != ELEMENT_MIXED && layout->size == element_layouts[layout->element].size))
        return MPI_SUCCESS;
    return fail(MPI_ERR_TYPE, "datatype is derived, but this call takes one predefined element");
}

// The parameters that the calls have in common, and all of them as arguments.
#define OPERANDS int64_t count, struct datatype *datatype
#define TARGET int rank, int64_t displacement, int64_t target_count, struct datatype *target_datatype
#define PLAIN count, datatype, rank, displacement, target_count, target_datatype

NO_INLINE int core_rput(const void *origin, OPERANDS, TARGET, struct win *win, struct request **request)
{
    struct errand errand = {.kind = ORDER_PUT, .operand = span_of(origin, count, datatype->layout)};
    return issue(win, (struct place){rank, displacement, target_count, target_datatype->layout}, errand,
                 request);
}

NO_INLINE int core_rget(void *origin, OPERANDS, TARGET, struct win *win, struct request **request)
{
    struct errand errand = {.kind = ORDER_GET, .result = span_of(origin, count, datatype->layout)};
    return issue(win, (struct place){rank, displacement, target_count, target_datatype->layout}, errand,
                 request);
}

NO_INLINE int core_raccumulate(const void *origin, OPERANDS, TARGET, struct op *op, struct win *win,
                               struct request **request)
{
    if (unlikely(!op_reads_origin(op)))
        return fail(MPI_ERR_OP, "op is MPI_NO_OP, which is only for calls that fetch");
    int error = check_op(op, target_count, target_datatype);
    if (!error) error = check_alike("origin_datatype", count, datatype, target_datatype);
    if (unlikely(error)) return error;
    struct errand errand = {.kind = ORDER_UPDATE,
                            .operation = op->operation,
                            .element = target_datatype->layout->element,
                            .operand = span_of(origin, count, datatype->layout)};
    return issue(win, (struct place){rank, displacement, target_count, target_datatype->layout}, errand,
                 request);
}

NO_INLINE int core_rget_accumulate(const void *origin, OPERANDS, void *result, int64_t result_count,
                                   struct datatype *result_datatype, TARGET, struct op *op, struct win *win,
                                   struct request **request)
{
    int error = check_op(op, target_count, target_datatype);
    if (!error && op_reads_origin(op))
        error = check_alike("origin_datatype", count, datatype, target_datatype);
    if (!error) error = check_alike("result_datatype", result_count, result_datatype, target_datatype);
    if (unlikely(error)) return error;
    struct errand errand = {.kind = ORDER_FETCH_AND_UPDATE,
                            .operation = op->operation,
                            .element = target_datatype->layout->element,
                            .result = span_of(result, result_count, result_datatype->layout)};
    if (op_reads_origin(op)) errand.operand = span_of(origin, count, datatype->layout);
    return issue(win, (struct place){rank, displacement, target_count, target_datatype->layout}, errand,
                 request);
}

// The usual call has one dense datatype and nothing wrong with it. This gives the target's bytes for such a
// call, with an offset for their base. It gives none for any other, which takes the way of the calls with
// requests.
static ALWAYS_INLINE struct span usual_memory(struct win *win, OPERANDS, TARGET)
{
    const struct layout *layout = datatype->layout;
    const struct span none = {0};
    if (unlikely(!is_member(win, rank) || count != target_count || datatype != target_datatype)) return none;
    const struct target *target = &win->targets[rank];
    int64_t offset, bytes = count * layout->size;
    if (unlikely(!layout->dense || layout->true_lower_bound)) return none;
    if (__builtin_mul_overflow(displacement, target->unit, &offset)) return none;
    if (unlikely(offset < 0 || (uint64_t)offset + (uint64_t)bytes > (uint64_t)target->size)) return none;
    if (unlikely(!win_admits_at_once(win, target))) return none;
    return span_of_bytes((char *)(intptr_t)offset, (size_t)bytes);
}

static ALWAYS_INLINE struct span as_mapped(const struct win *win, int rank, struct span memory)
{
    return span_of_bytes(win->targets[rank].base + (intptr_t)memory.base, memory.bytes);
}

// The usual calls where the window is not direct.
static NO_INLINE int put_run(struct win *win, int rank, const char *offset, size_t bytes, const void *origin)
{
    return perform(win, rank,
                   (struct errand){.kind = ORDER_PUT,
                                   .memory = span_of_bytes(offset, bytes),
                                   .operand = span_of_bytes(origin, bytes)},
                   NULL);
}

static NO_INLINE int get_run(struct win *win, int rank, const char *offset, size_t bytes, void *origin)
{
    return perform(win, rank,
                   (struct errand){.kind = ORDER_GET,
                                   .memory = span_of_bytes(offset, bytes),
                                   .result = span_of_bytes(origin, bytes)},
                   NULL);
}

ALWAYS_INLINE int core_put(const void *origin, OPERANDS, TARGET, struct win *win)
{
    struct span memory = usual_memory(win, PLAIN);
    if (unlikely(!memory.bytes)) return core_rput(origin, PLAIN, win, NULL);
    if (!likely(win->direct)) return put_run(win, rank, memory.base, memory.bytes, origin);
    win->unflushed |= STORES;
    copy_span(win, HABIT_PUT, as_mapped(win, rank, memory), span_of_bytes(origin, memory.bytes));
    return MPI_SUCCESS;
}

ALWAYS_INLINE int core_get(void *origin, OPERANDS, TARGET, struct win *win)
{
    struct span memory = usual_memory(win, PLAIN);
    if (unlikely(!memory.bytes)) return core_rget(origin, PLAIN, win, NULL);
    if (!likely(win->direct)) return get_run(win, rank, memory.base, memory.bytes, origin);
    win->unflushed |= LOADS;
    copy_span(win, HABIT_GET, span_of_bytes(origin, memory.bytes), as_mapped(win, rank, memory));
    return MPI_SUCCESS;
}

ALWAYS_INLINE int core_accumulate(const void *origin, OPERANDS, TARGET, struct op *op, struct win *win)
{
    struct span memory = {0};
    if (likely(win->direct && op_applies(op, datatype) && op_reads_origin(op)))
        memory = usual_memory(win, PLAIN);
    if (unlikely(!memory.bytes)) return core_raccumulate(origin, PLAIN, op, win, NULL);
    win->unflushed |= STORES;
    update_memory(win, &win->guards[rank].updating, op->operation, datatype->layout->element,
                  as_mapped(win, rank, memory), span_of_bytes(origin, memory.bytes), (struct span){0});
    return MPI_SUCCESS;
}

int core_get_accumulate(const void *origin, OPERANDS, void *result, int64_t result_count,
                        struct datatype *result_datatype, TARGET, struct op *op, struct win *win)
{
    return core_rget_accumulate(origin, count, datatype, result, result_count, result_datatype, rank,
                                displacement, target_count, target_datatype, op, win, NULL);
}

ALWAYS_INLINE int core_fetch_and_op(const void *origin, void *result, struct datatype *datatype, int rank,
                                    int64_t displacement, struct op *op, struct win *win)
{
    int error = check_single(datatype);
    if (unlikely(error)) return error;
    struct span memory = {0};
    if (likely(win->direct && op_applies(op, datatype)))
        memory = usual_memory(win, 1, datatype, rank, displacement, 1, datatype);
    if (unlikely(!memory.bytes))
        return core_rget_accumulate(origin, 1, datatype, result, 1, datatype, rank, displacement, 1, datatype,
                                    op, win, NULL);
    win->unflushed |= STORES;
    update_at_once(
        &win->guards[rank].updating, op->operation, datatype->layout->element, as_mapped(win, rank, memory),
        span_of_bytes(origin, op_reads_origin(op) ? memory.bytes : 0), span_of_bytes(result, memory.bytes));
    return MPI_SUCCESS;
}

int core_compare_and_swap(const void *origin, const void *compare, void *result, struct datatype *datatype,
                          int rank, int64_t displacement, struct win *win)
{
    const struct layout *layout = datatype->layout;
    if (unlikely(layout->element > ELEMENT_LOGICAL128 || layout != &element_layouts[layout->element]))
        return fail(MPI_ERR_TYPE, "datatype is %s, but only an integer, a logical or a byte can be compared",
                    datatype->name ? datatype->name : "derived");
    if (unlikely(rank == MPI_PROC_NULL)) return MPI_SUCCESS;
    char values[CACHE_LINE];
    size_t bytes = MIN((size_t)layout->size, sizeof(__int128));
    copy_bytes(values, origin, bytes);
    copy_bytes(values + bytes, compare, bytes);
    struct errand errand = {.kind = ORDER_FETCH_AND_UPDATE,
                            .operation = COMPARE_AND_SWAP,
                            .operand = span_of_bytes(values, 2 * bytes),
                            .result = span_of_bytes(result, bytes)};
    return issue(win, (struct place){rank, displacement, 1, layout}, errand, NULL);
}
