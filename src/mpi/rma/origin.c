// Starts each operation, as an order or as a copy, and follows it until it is complete at this end.
#include "base/memory.h"
#include "base/settings.h"
#include "data/export.h"
#include "engine/direct_copy.h"
#include "mpi/point_to_point.h"
#include "mpi/rma/order.h"
#include "transports/shm/cross_memory.h"

// Beyond this many, a new operation waits for an old one, which bounds the memory at both ends.
enum { MOST_PENDING = 1024 };
enum { FIRST_SHUNNING = 1 << 20, LONGEST_SHUNNING = 1 << 30 }; // in bytes

enum { LEG_REPLY, LEG_ORDER, LEG_LAYOUT, LEG_OPERAND, LEG_COUNT };

// An errand under way.
struct trip {
    struct win *win;
    struct target *target;
    struct request *request;
    int legs_left;
    bool loose, in_pieces;
    size_t timed_bytes; // of a long operation with a request that depends on its target, or else 0
    int64_t due;        // for that
    void *order_copy, *exported_layout;
    struct leg {
        struct transfer transfer;
        struct trip *trip;
    } legs[LEG_COUNT];
    struct remote_copy copy; // instead of an order
};

static struct pool trips = {.bytes = sizeof(struct trip)};

// A nanosecond a byte is more than the kernel's copy would have taken.
static int64_t deadline_for(size_t bytes)
{
    enum { PROMPT = 50 * MICROSECOND };
    return clock_now() + PROMPT + (int64_t)bytes;
}

static NO_INLINE void judge_promptness(struct target *target, int64_t due, size_t bytes)
{
    if (clock_now() <= due) {
        target->shunning -= MIN(target->shunning, bytes);
    } else if (target->trusted) { // one delay may make many requests late
        target->shunned = target->shunning = MIN(MAX(4 * target->shunning, FIRST_SHUNNING), LONGEST_SHUNNING);
        target->trusted = false;
    }
}

static void finish_leg(struct trip *trip)
{
    if (--trip->legs_left) return;
    if (unlikely(trip->timed_bytes)) judge_promptness(trip->target, trip->due, trip->timed_bytes);
    struct request *request = trip->request;
    trip->win->pending--;
    trip->target->pending--;
    trip->target->loose -= trip->loose;
    if (trip->order_copy) free(trip->order_copy);
    if (trip->exported_layout) free(trip->exported_layout);
    pool_give(&trips, trip);
    if (request) complete(&request->completion);
}

static void leg_done(struct completion *completion)
{
    struct leg *leg = CONTAINER_OF(completion, struct leg, transfer.completion);
    struct trip *trip = leg->trip;
    if (leg == &trip->legs[LEG_REPLY] && leg->transfer.entry.envelope.note)
        trip->win->refused_by = rank_of(trip->win, trip->target);
    transfer_release_layout(&leg->transfer);
    finish_leg(trip);
}

static struct envelope envelope_of(const struct trip *trip, enum win_tag tag)
{
    return win_envelope(trip->win, rank_of(trip->win, trip->target), tag, (uint32_t)trip->win->rank);
}

static struct transfer *add_leg(struct trip *trip, int which, enum win_tag tag, struct span data)
{
    struct leg *leg = &trip->legs[which];
    leg->trip = trip;
    trip->legs_left++;
    transfer_prepare(&leg->transfer, envelope_of(trip, tag), data);
    transfer_retain_layout(&leg->transfer);
    leg->transfer.completion.then = leg_done;
    return &leg->transfer;
}

static ALWAYS_INLINE void list_as_used(struct win *win, struct target *target)
{
    if (target->listed) return;
    target->listed = true;
    target->next_used = win->used;
    win->used = target;
}

// It has one leg to begin with, which the caller finishes when it has added the others.
static struct trip *begin_trip(struct win *win, struct target *target, struct request **request)
{
    static const struct request_class one_sided = {.report = request_report_empty};
    for (struct patience patience = {0}; unlikely(win->pending >= MOST_PENDING);) engine_wait_turn(&patience);
    struct trip *trip = pool_take(&trips);
    trip->win = win;
    trip->target = target;
    trip->request = trip->order_copy = trip->exported_layout = NULL;
    trip->legs_left = 1;
    trip->timed_bytes = 0;
    if (request) {
        *request = trip->request = request_create(&one_sided, win->comm);
        trip->request->completion.done = false;
    }
    win->pending++;
    target->pending++;
    list_as_used(win, target);
    return trip;
}

static ALWAYS_INLINE struct order order_of(const struct errand *errand, size_t layout_bytes, bool in_pieces)
{
    return (struct order){.offset = (intptr_t)errand->memory.base,
                          .bytes = errand->memory.bytes,
                          .operand_bytes = errand->operand.bytes,
                          .layout_words = (uint32_t)(layout_bytes / sizeof(uint64_t)),
                          .kind = errand->kind,
                          .operation = (uint8_t)errand->operation,
                          .element = errand->element,
                          .in_pieces = in_pieces};
}

// A short one for one run of memory is put together where it is to lie, if that is within the node.
static ALWAYS_INLINE bool send_order_in_place(const struct win *win, int rank, const struct errand *errand)
{
    if (errand->memory.layout || errand->memory.bytes > SHORT_BYTES || errand->operand.bytes > SHORT_BYTES)
        return false;
    struct envelope to = win_envelope(win, rank, TAG_ORDER, (uint32_t)win->rank);
    size_t bytes = sizeof(struct order) + errand->operand.bytes;
    struct order_message *message = send_in_place_begin(to, bytes);
    if (!message) return false;
    span_pack(&errand->operand, 0, errand->operand.bytes, message->enclosures);
    message->order = order_of(errand, 0, false);
    send_in_place_end(to, bytes, message);
    return true;
}

static void send_order(struct trip *trip, const struct errand *errand)
{
    size_t layout_bytes = 0;
    if (errand->memory.layout) trip->exported_layout = layout_export(errand->memory.layout, &layout_bytes);
    struct order order = order_of(errand, layout_bytes, trip->in_pieces);
    bool whole = order_is_whole(&order);
    size_t bytes = sizeof order + (whole ? layout_bytes + errand->operand.bytes : 0);
    struct envelope to = envelope_of(trip, TAG_ORDER);
    struct order_message draft;
    if (whole) {
        if (layout_bytes) memcpy(draft.enclosures, trip->exported_layout, layout_bytes);
        span_pack(&errand->operand, 0, errand->operand.bytes, draft.enclosures + layout_bytes);
    }
    draft.order = order;
    if (!send_now(to, &(struct span){.base = (char *)&draft, .bytes = bytes})) {
        trip->order_copy = duplicate(&draft, bytes);
        send_start(add_leg(trip, LEG_ORDER, TAG_ORDER, span_of_bytes(trip->order_copy, bytes)), false);
    }
    if (whole) return;
    struct span layout = span_of_bytes(trip->exported_layout, layout_bytes);
    if (layout.bytes) send_start(add_leg(trip, LEG_LAYOUT, TAG_ENCLOSURE, layout), false);
    if (errand->operand.bytes)
        send_start(add_leg(trip, LEG_OPERAND, TAG_ENCLOSURE, order_data(&order, errand->operand)), false);
}

void target_await(struct target *target)
{
    size_t bytes = target->bytes_entrusted;
    int64_t due = bytes ? deadline_for(bytes) : 0;
    target->bytes_entrusted = 0;
    for (struct patience patience = {0}; target->pending;) engine_wait_turn(&patience);
    if (bytes) judge_promptness(target, due, bytes);
}

static ALWAYS_INLINE void count_unanswered(struct target *target)
{
    target->unconfirmed = true;
    target->orders++;
}

// The reply cannot be seen before the engine is next polled, so the order need not wait for this.
static ALWAYS_INLINE void follow_order(struct trip *trip, enum order_kind kind, struct span result)
{
    if (kind >= ORDER_LOCK_SHARED) {
        receive_start(add_leg(trip, LEG_REPLY, TAG_GRANT, result));
    } else if (kind >= ORDER_GET) {
        receive_start(add_leg(trip, LEG_REPLY, TAG_REPLY, result));
        trip->target->unconfirmed = false;
    } else if (kind != ORDER_COMPLETE) {
        count_unanswered(trip->target);
    }
}

COLD void target_ask_for_invitation(struct win *win, struct target *target)
{
    struct remote_invitation invitation;
    struct errand errand = {.kind = ORDER_INVITE, .result = span_of_bytes(&invitation, sizeof invitation)};
    target->asked = true;
    if (target->remote) remote_close(target->remote);
    target->remote = NULL;
    errand_start(win, rank_of(win, target), errand, NULL);
    target_await(target);
    int process = win->comm->peers[rank_of(win, target)];
    target->remote = remote_open(process, &invitation, false);
    if (win->adapter_atomics && opening_has_atomics(&win->opening))
        target->atomics = remote_open(process, &invitation, true);
}

static void copy_done(struct completion *completion)
{
    finish_leg(CONTAINER_OF(completion, struct trip, copy.completion));
}

// Within a node, the two cores' copies through shared memory are often faster than the kernel's one. But they
// need the target, which under a lock may be computing.
static bool kernel_wins(struct win *win, struct target *target, const struct errand *errand)
{
    static struct direct_habit habits[2][2]; // by whether there is a lock, and whether it is a put
    size_t bytes = errand->memory.bytes;
    bool locked = is_locked(win);
    if (settings.shm_cross_memory == CROSS_MEMORY_ON) return true;
    if (locked && !settings.background_progress) return true;
    // Every call takes its turn, so that ranks which serve each other try the same way together.
    bool wins = direct_copy_turn(&habits[locked][errand->kind == ORDER_PUT], bytes, false, true);
    if (!locked) return wins;
    // A target that computes leaves the work to its helper, which may wait milliseconds for the core.
    if (!wins && !target->trusted && !target->shunned) {
        target->trusted = direct_copy_has_help(win->comm->peers[rank_of(win, target)]);
        if (!target->trusted) target->shunned = FIRST_SHUNNING;
    }
    target->shunned -= MIN(target->shunned, bytes);
    return wins || !target->trusted;
}

// A flush shows how long the target kept the origin waiting. A request may see none, so it is timed itself.
static void entrust(struct trip *trip, const struct errand *errand)
{
    size_t bytes = errand->memory.bytes;
    if (!trip->request || errand->kind == ORDER_PUT) trip->target->bytes_entrusted += bytes;
    if (!trip->request) return;
    trip->timed_bytes = bytes;
    trip->due = deadline_for(bytes * trip->target->pending);
}

// What is attached to a dynamic window may change at any time, so no key to it could be trusted.
static bool suits_copy(struct win *win, struct target *target, const struct errand *errand)
{
    int process = win->comm->peers[rank_of(win, target)];
    return (errand->kind == ORDER_PUT || errand->kind == ORDER_GET) &&
           remote_pays(process, errand->memory.bytes) && !errand->memory.layout && !errand->operand.layout &&
           !errand->result.layout && win->flavor != MPI_WIN_FLAVOR_DYNAMIC;
}

static bool go_by_copy(struct trip *trip, const struct errand *errand)
{
    bool puts = errand->kind == ORDER_PUT;
    trip->copy.completion.then = copy_done;
    trip->legs_left++;
    if (remote_copy_start(&trip->copy, trip->target->remote, puts ? RDMA_PUT : RDMA_GET,
                          puts ? errand->operand.base : errand->result.base, (uintptr_t)errand->memory.base,
                          errand->memory.bytes))
        return true;
    trip->legs_left--;
    return false;
}

static void leave_trip(struct trip *trip, size_t bytes)
{
    if (trip->legs_left > 1) engine_continue_in_background(bytes);
    finish_leg(trip);
}

static NO_INLINE void start_trip(struct win *win, struct target *target, const struct errand *errand,
                                 struct request **request)
{
    if (unlikely(target->lagging)) tally_await(win, target);
    bool suits = suits_copy(win, target, errand);
    bool copies = suits && (!win_is_neighbor(win, rank_of(win, target)) || kernel_wins(win, target, errand));
    if (copies && (!target->asked || (target->remote && target->remote->stale)))
        target_ask_for_invitation(win, target);
    struct trip *trip = begin_trip(win, target, request);
    trip->loose = copies || (errand->kind == ORDER_GET && errand->memory.bytes > SHORT_BYTES);
    trip->in_pieces = suits && !copies;
    if (trip->in_pieces && is_locked(win)) entrust(trip, errand);
    target->loose += trip->loose;
    if (!(copies && target->remote && go_by_copy(trip, errand))) {
        send_order(trip, errand);
        follow_order(trip, errand->kind, errand->result);
    }
    leave_trip(trip, errand->memory.bytes);
}

// Nothing may wait between an order and the receive for its reply, or another thread's could come first.
ALWAYS_INLINE void errand_start(struct win *win, int rank, struct errand errand, struct request **request)
{
    struct target *target = &win->targets[rank];
    if (unlikely(target->lagging || win->pending >= MOST_PENDING) ||
        !send_order_in_place(win, rank, &errand)) {
        struct errand copy = errand; // the original can then stay in registers
        start_trip(win, target, &copy, request);
    } else if (errand.kind < ORDER_COMPLETE && !request) {
        list_as_used(win, target);
        count_unanswered(target);
    } else {
        struct trip *trip = begin_trip(win, target, request);
        trip->loose = false;
        follow_order(trip, errand.kind, errand.result);
        leave_trip(trip, errand.memory.bytes);
    }
}

void order_send(struct win *win, struct target *target, enum order_kind kind)
{
    bool ends_epoch = kind == ORDER_UNLOCK || kind == ORDER_COMPLETE;
    for (struct patience patience = {0}; ends_epoch && target->loose;) engine_wait_turn(&patience);
    errand_start(win, rank_of(win, target), (struct errand){.kind = kind}, NULL);
}
