// Describes what this rank is doing, from what the engine holds anyway. Calls leave no trace of themselves.
#include "base/log.h"
#include "base/memory.h"
#include "coll/algorithms/collective.h"
#include "coll/run/mismatch.h"
#include "engine/gate.h"
#include "engine/pending.h"
#include "mpi/tools/diagnosis.h"
#include <dlfcn.h>
#include <execinfo.h>
#include <string.h>

// The innermost of MPI's functions on this thread's stack, in whichever language it was called.
static void name_function(char *name, int room)
{
    void *frames[32];
    Dl_info symbol;
    copy_text(name, room, "MPI");
    for (int i = 0, count = backtrace(frames, LENGTH(frames)); i < count; i++) {
        if (!dladdr(frames[i], &symbol) || !symbol.dli_sname) continue;
        const char *found = symbol.dli_sname + !strncasecmp(symbol.dli_sname, "PMPI", 4);
        if (strncasecmp(found, "MPI", 3) != 0) continue;
        snprintf(name, room, "%.*s", (int)strcspn(found, "."), found);
        return;
    }
}

static void name_communicator(struct operation *operation)
{
    const struct comm *comm = comm_with_context(operation->context & ~(uint64_t)(CONTEXT_STEP - 1));
    char *name = operation->communicator;
    int room = sizeof operation->communicator;
    if (operation->context == CONTEXT_JOB) return;
    if (!comm)
        copy_text(name, room, "a window, a file or a freed communicator");
    else if (comm->subject.name && *comm->subject.name)
        snprintf(name, room, "\"%.*s\"", room - 3, comm->subject.name);
    else
        snprintf(name, room, "an unnamed communicator of size %d", comm->size);
}

static struct operation message_operation(enum operation_kind kind, struct envelope envelope, int64_t bytes)
{
    return (struct operation){.context = envelope.context,
                              .tag = envelope.tag == ANY_TAG ? SNAPSHOT_ANY
                                                             : (int64_t)(envelope.tag & INT32_MAX),
                              .bytes = bytes,
                              .kind = kind,
                              .peer_count = envelope.process != ANY_PROCESS,
                              .peers = {envelope.process}};
}

static struct operation collective_operation(uint64_t context, const struct call_in_flight *call)
{
    struct signature signature = call->signature;
    bool has_size = signature.bytes != SIZES_MAY_DIFFER;
    struct operation operation = {.context = context,
                                  .tag = (int64_t)call->id,
                                  .bytes = has_size ? signature.bytes : SNAPSHOT_ANY,
                                  .kind = OPERATION_COLLECTIVE};
    if (context == CONTEXT_JOB) {
        copy_text(operation.name, sizeof operation.name, "the end of the job");
        return operation;
    }
    char root[16];
    snprintf(operation.name, sizeof operation.name,
             collective_is_rooted(signature.collective) ? "%s #%u with root %s" : "%s #%u",
             collective_name(signature.collective), call->number, root_text(signature.root, root));
    return operation;
}

static void add(struct snapshot *snapshot, struct operation operation)
{
    if (snapshot->operation_count++ >= SNAPSHOT_OPERATIONS) return;
    name_communicator(&operation);
    snapshot->operations[snapshot->operation_count - 1] = operation;
}

static void add_peer(struct operation *operation, int process)
{
    for (uint32_t i = 0; i < MIN(operation->peer_count, SNAPSHOT_PEERS); i++)
        if (operation->peers[i] == process) return;
    if (operation->peer_count++ < SNAPSHOT_PEERS) operation->peers[operation->peer_count - 1] = process;
}

static void add_step(struct snapshot *snapshot, struct envelope step, const struct call_in_flight *call)
{
    uint64_t context = step.context & ~CONTEXT_EXACT;
    struct operation *at = snapshot->operations,
                     *end = at + MIN(snapshot->operation_count, SNAPSHOT_OPERATIONS);
    while (at < end && (at->context != context || at->tag != (int64_t)call->id)) at++;
    if (at == end) add(snapshot, collective_operation(context, call));
    if (at < snapshot->operations + SNAPSHOT_OPERATIONS)
        add_peer(at, step.process);
    else
        snapshot->omits_collectives = true;
}

enum interest { AWAITED, OTHER_COLLECTIVE, OTHER_MESSAGE };

static void add_those(struct snapshot *snapshot, struct pendings list, const struct completion *awaited,
                      enum interest wanted)
{
    for (const struct pending *at = list.at; at < list.at + list.count; at++) {
        struct call_in_flight call = {.completion = &at->transfer->completion};
        bool collective = call_in_flight(at->transfer, &call);
        struct envelope envelope = at->transfer->entry.envelope;
        if (wanted != (call.completion == awaited ? AWAITED : collective ? OTHER_COLLECTIVE : OTHER_MESSAGE))
            continue;
        if (collective)
            add_step(snapshot, envelope, &call);
        else if (wanted == AWAITED || !(envelope.context % CONTEXT_STEP)) // not the library's own
            add(snapshot, message_operation(at->sending ? OPERATION_SEND : OPERATION_RECEIVE, envelope,
                                            (int64_t)at->transfer->data.bytes));
    }
}

void snapshot_take(struct snapshot *snapshot, const struct stall *stall)
{
    *snapshot = (struct snapshot){.activity = stall        ? ACTIVITY_WAITING
                                              : gate.depth ? ACTIVITY_CALLING
                                                           : ACTIVITY_OUTSIDE,
                                  .waited = stall ? stall->waited : 0};
    copy_text(snapshot->host, sizeof snapshot->host, log_identity.host);
    if (stall) name_function(snapshot->function, sizeof snapshot->function);
    if (stall && stall->probed)
        add(snapshot, message_operation(OPERATION_PROBE, *stall->probed, SNAPSHOT_ANY));
    const struct completion *awaited = stall ? stall->awaited : NULL;
    struct pendings list = pendings_list();
    add_those(snapshot, list, awaited, AWAITED);
    snapshot->first_is_awaited = snapshot->operation_count;
    add_those(snapshot, list, awaited, OTHER_COLLECTIVE);
    add_those(snapshot, list, awaited, OTHER_MESSAGE);
    free(list.at);
    // MPI_Waitany does not say for what it waits, and the check layer waits in calls of its own.
    if (snapshot->operation_count == 1 && stall &&
        (awaited || !strncasecmp(snapshot->function, "MPI_Wait", 8)))
        snapshot->first_is_awaited |= !awaited || snapshot->operations->kind == OPERATION_COLLECTIVE;
}
