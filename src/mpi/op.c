#include "mpi/op.h"
#include "base/log.h"
#include "core/datatypes.h"
#include "data/span.h"
#include "engine/chore.h"
#include <limits.h>

struct handle_table op_handles = HANDLE_TABLE(HANDLES_OP, struct op);

#define OP(name) [REDUCE_##name] = {"MPI_" #name, HANDLE_##name}
static const struct {
    const char *name;
    uint32_t handle;
} predefined[] = {OP(SUM),  OP(MIN), OP(MAX),  OP(PROD),   OP(BAND),   OP(BOR),     OP(BXOR),
                  OP(LAND), OP(LOR), OP(LXOR), OP(MINLOC), OP(MAXLOC), OP(REPLACE), OP(NO_OP)};

void ops_start(void)
{
    static struct reduction reductions[REDUCE_REPLACE][ELEMENT_COUNT];
    if (!reduction_choose_kernels()) fatal("%s", failure_text());
    for (int operation = 0; operation < REDUCE_OPERATION_COUNT; operation++) {
        struct op *op = object_predefine(&op_handles, predefined[operation].handle);
        op->name = predefined[operation].name;
        op->operation = operation;
        // MPI_REPLACE and MPI_NO_OP are for one-sided calls only.
        op->commutative = operation < REDUCE_REPLACE;
        for (int element = 0; op->commutative && element < ELEMENT_COUNT; element++) {
            struct reduction *reduction = &reductions[operation][element];
            *reduction = (struct reduction){.kernel = reduction_kernel(operation, element),
                                            .unit = (size_t)element_layouts[element].size,
                                            .commutative = true};
            if (reduction->kernel) op->reductions[element] = reduction;
        }
    }
}

static void call_user(const struct reduction *reduction, void *in, void *inout, int64_t count)
{
    struct datatype *datatype = reduction->user.datatype;
    uint32_t handle = datatype_lend(datatype);
    callback_begins();
    for (int64_t done = 0; done < count; done += INT_MAX) {
        int64_t at = done * datatype->layout->extent;
        ((op_caller *)reduction->user.caller)(reduction->user.function, (char *)in + at, (char *)inout + at,
                                              MIN(count - done, INT_MAX), handle);
    }
    callback_ends();
    datatype_end_loan(datatype);
}

static COLD void explain_mismatch(const struct op *op, const struct datatype *datatype)
{
    if (!op->commutative)
        fail(MPI_ERR_OP, "op is %s, which is only for one-sided calls", op->name);
    else if (datatype->layout->element == ELEMENT_MIXED)
        fail(MPI_ERR_OP, "op is %s, but datatype mixes basic types: use MPI_Op_create", op->name);
    else
        fail(MPI_ERR_OP, "op is %s, which does not apply to %s", op->name,
             datatype->name ? datatype->name : "what datatype holds");
}

const struct reduction *op_user_reduction(const struct op *op, struct datatype *datatype,
                                          struct reduction *space)
{
    if (!op->callback.function) {
        explain_mismatch(op, datatype);
        return NULL;
    }
    *space = (struct reduction){.unit = (size_t)MAX(datatype->layout->size, 1),
                                .commutative = op->commutative,
                                .user = {.call = call_user,
                                         .caller = op->callback.caller,
                                         .function = op->callback.function,
                                         .datatype = datatype,
                                         .layout = datatype->layout}};
    return space;
}

int core_op_create(struct callback user_fn, int commute, struct op **op)
{
    *op = object_create(&op_handles);
    (*op)->callback = user_fn;
    (*op)->commutative = commute != 0;
    return MPI_SUCCESS;
}

int core_op_free(struct op **op)
{
    if (handle_is_predefined(*op)) return fail(MPI_ERR_OP, "op is %s, which cannot be freed", (*op)->name);
    handle_recycle(&op_handles, *op);
    *op = NULL;
    return MPI_SUCCESS;
}

int core_op_commutative(struct op *op, int *commute)
{
    *commute = op->commutative;
    return MPI_SUCCESS;
}

static NO_INLINE void reduce_scattered(const struct reduction *reduction, const struct span *in,
                                       const struct span *inout)
{
    reduce_kernel *padded = reduction_padded_kernel(reduction->kernel, in->layout);
    if (padded) {
        padded(inout->base, in->base, inout->base, in->bytes);
        return;
    }
    _Alignas(CACHE_LINE) char left[4096], right[sizeof left];
    size_t block = sizeof left / reduction->unit * reduction->unit;
    for (size_t at = 0; at < in->bytes; at += block) {
        size_t bytes = MIN(block, in->bytes - at);
        span_pack(in, at, bytes, left);
        span_pack(inout, at, bytes, right);
        reduction->kernel(right, left, right, bytes);
        span_unpack(inout, at, bytes, right);
    }
}

int core_reduce_local(const void *inbuf, void *inoutbuf, int64_t count, struct datatype *datatype,
                      struct op *op)
{
    struct reduction space;
    const struct reduction *reduction = op_reduction(op, datatype, &space);
    if (!reduction) return MPI_ERR_OP;
    struct span in = span_of(inbuf, count, datatype->layout),
                inout = span_of(inoutbuf, count, datatype->layout);
    if (inbuf == inoutbuf && in.bytes) return fail(MPI_ERR_BUFFER, "inbuf and inoutbuf are the same");
    if (!reduction->kernel) {
        struct chore_turn turn;
        chore_turn_begins(&turn, reduction->user.function);
        call_user(reduction, (void *)inbuf, inoutbuf, count);
        chore_turn_ends(&turn);
    } else if (in.layout) {
        reduce_scattered(reduction, &in, &inout);
    } else {
        reduction->kernel(inout.base, in.base, inout.base, in.bytes);
    }
    return MPI_SUCCESS;
}
