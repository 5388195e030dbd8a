// Updates by the network adapter's 64-bit atomics, for windows with the hint acc_single_intrinsic. MPI
// promises atomicity only between elements of one type at one address, and those all take the same way.
// Narrower ones stay with the target's engine: an adapter that rewrote their whole word could undo a store
// beside them.
#include "base/memory.h"
#include "mpi/comm_create.h"
#include "mpi/rma/order.h"
#include "mpi/rma/update.h"

enum { WORD = sizeof(uint64_t) };

void win_try_adapter_atomics(struct win *win)
{
    const struct target *own = own_target(win);
    uint32_t mine = opening_allow_atomics(&win->opening, own->base, (size_t)own->size);
    uint32_t *all = allocate_zeroed((size_t)win->size, sizeof mine);
    win->adapter_atomics = !comm_allgather(win->comm, &mine, all, sizeof mine) && mine;
    for (int rank = 0; rank < win->size; rank++) win->adapter_atomics &= all[rank] == mine;
    free(all);
}

static bool is_integer_sum(const struct errand *errand)
{
    enum element element = errand->element;
    return errand->operation == REDUCE_SUM && (element == ELEMENT_INT64 || element == ELEMENT_UINT64 ||
                                               element == ELEMENT_LONG || element == ELEMENT_UNSIGNED_LONG);
}

// The errand is on one element, with packed buffers. False if it has yet to be done.
static bool update_word(struct opening *own, const struct remote *remote, const struct errand *one)
{
    const uint64_t *operand = (const uint64_t *)one->operand.base;
    uint64_t *old = (uint64_t *)one->result.base;
    size_t offset = (uintptr_t)one->memory.base;
    if ((remote->address + offset) % WORD) return false;
    if (one->operation == COMPARE_AND_SWAP)
        return remote_atomic(own, remote, RDMA_COMPARE_SWAP, offset, operand[0], operand[1], old);
    bool adds = one->operand.bytes && is_integer_sum(one);
    if (!remote_atomic(own, remote, RDMA_FETCH_ADD, offset, adds ? *operand : 0, 0, old)) return false;
    if (adds || !one->operand.bytes) return true;
    for (uint64_t seen, wanted;;) {
        seen = *old;
        reduction_kernel(one->operation, one->element)(&wanted, operand, &seen, WORD);
        if (wanted == seen) return true;
        if (!remote_atomic(own, remote, RDMA_COMPARE_SWAP, offset, wanted, seen, old)) return false;
        if (*old == seen) return true;
    }
}

// False after a checkpoint, which ends the adapters' part on every rank at once.
static bool reach(struct win *win, struct target *target)
{
    if (!target->asked) target_ask_for_invitation(win, target);
    for (struct patience patience = {0}; !target->atomics && opening_has_atomics(&win->opening);)
        engine_wait_turn(&patience);
    return opening_has_atomics(&win->opening);
}

bool update_by_adapter(struct win *win, struct target *target, const struct errand *errand)
{
    const struct span *memory = &errand->memory;
    bool swaps = errand->operation == COMPARE_AND_SWAP;
    if ((swaps ? memory->bytes : (size_t)element_layouts[errand->element].size) != WORD) return false;
    if (!reach(win, target)) return false;
    for (size_t at = 0; at < memory->bytes; at += WORD) {
        uint64_t operand[2], old;
        int64_t place =
            memory->layout ? layout_stretch_at(memory->layout, (int64_t)at, WORD).offset : (int64_t)at;
        struct errand one = {.kind = ORDER_FETCH_AND_UPDATE,
                             .operation = errand->operation,
                             .element = errand->element,
                             .memory = span_of_bytes((char *)((intptr_t)memory->base + place), WORD),
                             .result = span_of_bytes(&old, WORD)};
        if (at < errand->operand.bytes) {
            one.operand = span_of_bytes(operand, swaps ? sizeof operand : WORD);
            span_pack(&errand->operand, at, one.operand.bytes, operand);
        }
        if (!update_word(&win->opening, target->atomics, &one)) {
            errand_start(win, rank_of(win, target), one, NULL);
            target_await(target);
        }
        if (errand->kind == ORDER_FETCH_AND_UPDATE) span_unpack(&errand->result, at, WORD, &old);
    }
    return true;
}
