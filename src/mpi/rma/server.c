// Carries out the orders that come to a window. The engine calls all of it, so it goes on in any
// MPI call and on the helper thread.
#include "base/borrow.h"
#include "data/export.h"
#include "mpi/point_to_point.h"
#include "mpi/rma/order.h"
#include "mpi/rma/update.h"

struct server {
    struct win *win;
    struct transfer receive;
    void (*next)(struct server *); // when the receive is done
    bool running;                  // further up the stack

    int holders;         // of the lock, or HELD_EXCLUSIVELY
    struct link waiters; // in order

    // The order in hand.
    int origin;
    bool refused;
    struct span memory;
    void *layout, *operand; // to free
    struct order_message message;
};

struct waiter {
    struct link link;
    int origin;
    bool exclusive;
};

struct reply {
    struct transfer send;
    struct win *win;
    void *owned;
};

static void reply_done(struct completion *completion)
{
    struct reply *reply = CONTAINER_OF(completion, struct reply, send.completion);
    reply->win->pending--;
    give_back(reply->owned);
    free(reply);
}

// Frees `owned` once `data` has gone.
static void answer(struct win *win, int origin, enum win_tag tag, struct span data, void *owned)
{
    struct envelope to = win_envelope(win, origin, tag, win->targets[origin].trespassed);
    win->targets[origin].trespassed = false;
    if (send_now(to, &data)) {
        if (owned) give_back(owned);
        return;
    }
    if (data.bytes <= SHORT_BYTES) {
        char *copy = allocate(data.bytes + 1);
        span_pack(&data, 0, data.bytes, copy);
        free(owned);
        data = span_of_bytes(owned = copy, data.bytes);
    }
    struct reply *reply = allocate(sizeof *reply);
    *reply = (struct reply){.send.completion.then = reply_done, .win = win, .owned = owned};
    transfer_prepare(&reply->send, to, data);
    win->pending++;
    send_start(&reply->send, false);
}

void server_tell(struct win *win, int origin, enum win_tag tag)
{
    answer(win, origin, tag, (struct span){0}, NULL);
}

// First come, first served, so that readers who poll cannot keep a writer out.
static void grant_locks(struct server *server)
{
    LIST_EACH_SAFE (link, &server->waiters) {
        struct waiter *waiter = CONTAINER_OF(link, struct waiter, link);
        if (waiter->exclusive ? server->holders != 0 : server->holders == HELD_EXCLUSIVELY) return;
        server->holders = waiter->exclusive ? HELD_EXCLUSIVELY : server->holders + 1;
        server_tell(server->win, waiter->origin, TAG_GRANT);
        list_remove(link);
        free(waiter);
    }
}

static void invite(struct win *win, int origin)
{
    const struct target *own = own_target(win);
    struct remote_invitation *invitation = allocate(sizeof *invitation);
    opening_invite(&win->opening, own->base, (size_t)own->size, win->comm->peers[origin], invitation);
    answer(win, origin, TAG_REPLY, span_of_bytes(invitation, invitation_bytes(invitation)), invitation);
}

static void synchronise(struct server *server, enum order_kind kind)
{
    if (kind == ORDER_COMPLETE) {
        server->win->completions_due--;
    } else if (kind == ORDER_INVITE) {
        invite(server->win, server->origin);
    } else if (kind >= ORDER_LOCK_SHARED) {
        struct waiter waiter = {.origin = server->origin, .exclusive = kind == ORDER_LOCK_EXCLUSIVE};
        list_append(&server->waiters, duplicate(&waiter, sizeof waiter));
    } else {
        if (kind == ORDER_UNLOCK) server->holders = MAX(server->holders - 1, 0);
        server_tell(server->win, server->origin, TAG_REPLY);
    }
    grant_locks(server);
}

// Receives that are done at once are handled by this loop, so that a backlog does not deepen the stack.
static void run(struct completion *completion)
{
    struct server *server = CONTAINER_OF(completion, struct server, receive.completion);
    if (server->running) return;
    server->running = true;
    while (completion->done && completion->outcome != OUTCOME_CANCELLED) server->next(server);
    server->running = false;
}

static void expect_enclosure(struct server *server, struct span data, void (*next)(struct server *))
{
    server->next = next;
    transfer_prepare(&server->receive, win_envelope(server->win, server->origin, TAG_ENCLOSURE, 0), data);
    receive_start(&server->receive);
}

static void expect_order(struct server *server);

static void finish_order(struct server *server, const struct order *order)
{
    struct win *win = server->win;
    if (win->tallying && order->kind < ORDER_COMPLETE) {
        win->orders_owed--;
        // Release pairs with confirm().
        atomic_store_explicit(&win->guards[win->rank].served[server->origin],
                              ++win->targets[server->origin].served, memory_order_release);
    }
    if (server->layout) free(server->layout);
    if (server->operand) give_back(server->operand);
    server->layout = server->operand = NULL;
}

static void go_on_to_next_order(struct server *server)
{
    finish_order(server, &server->message.order);
    expect_order(server);
}

static NO_INLINE void update(struct server *server, const struct order *order, struct span operand)
{
    char room[CACHE_LINE];
    size_t fetched = order->kind == ORDER_FETCH_AND_UPDATE ? order->bytes : 0;
    char *owned = fetched > sizeof room ? borrow(fetched, 1) : NULL;
    struct span old = span_of_bytes(owned ?: room, fetched);
    update_memory(server->win, NULL, order->operation, order->element, server->memory, operand, old);
    if (old.bytes) answer(server->win, server->origin, TAG_REPLY, old, owned);
}

static ALWAYS_INLINE void carry_out(struct server *server, const struct order *order, const char *enclosed)
{
    struct span operand = span_of_bytes(enclosed, order->operand_bytes);
    if (unlikely(server->refused)) {
        if (order->kind >= ORDER_GET) server_tell(server->win, server->origin, TAG_REPLY);
    } else if (order->kind == ORDER_PUT) {
        span_unpack(&server->memory, 0, operand.bytes, enclosed);
    } else if (order->kind == ORDER_GET) {
        answer(server->win, server->origin, TAG_REPLY, order_data(order, server->memory), server->layout);
        server->layout = NULL;
    } else {
        update(server, order, operand);
    }
}

static void take_operand(struct server *server)
{
    carry_out(server, &server->message.order, server->operand);
    go_on_to_next_order(server);
}

// The engine combines whole elements as they arrive, so the operand needs no room here.
static void combine_enclosure(struct server *server)
{
    const struct order *order = &server->message.order;
    struct transfer *receive = &server->receive;
    server->next = go_on_to_next_order;
    transfer_prepare(receive, win_envelope(server->win, server->origin, TAG_ENCLOSURE, 0), server->memory);
    receive->combine.kernel = reduction_kernel(order->operation, order->element);
    receive->combine.operand = server->memory.base;
    receive->combine.unit = (uint32_t)element_layouts[order->element].size;
    receive->combine.arrival_on_left = true;
    receive_start(receive);
}

static ALWAYS_INLINE void find_memory(struct server *server, const struct order *order)
{
    struct win *win = server->win;
    server->memory = span_of_bytes(own_target(win)->base + order->offset, order->bytes);
    if (server->layout) server->memory.layout = layout_import(server->layout, order_layout_bytes(order));
    // The origin knows the bounds of any other kind of window, and has checked them.
    server->refused = win->flavor == MPI_WIN_FLAVOR_DYNAMIC && !regions_hold(&win->regions, &server->memory);
    if (unlikely(server->refused)) win->targets[server->origin].trespassed = true;
}

static void expect_operand(struct server *server)
{
    const struct order *order = &server->message.order;
    find_memory(server, order);
    if (!order->operand_bytes) {
        take_operand(server);
    } else if (server->refused) {
        expect_enclosure(server, (struct span){0}, take_operand);
    } else if (order->kind == ORDER_PUT) {
        expect_enclosure(server, server->memory, go_on_to_next_order);
    } else if (order->kind == ORDER_UPDATE && !server->layout) {
        combine_enclosure(server);
    } else {
        server->operand = borrow(order->operand_bytes, 1);
        expect_enclosure(server, span_of_bytes(server->operand, order->operand_bytes), take_operand);
    }
}

// An order that has its enclosures with it is carried out from where it lies, which is usually the transport.
static bool serve_whole(struct transfer *receive, uint32_t origin, const void *message)
{
    struct server *server = CONTAINER_OF(receive, struct server, receive);
    const struct order *order = message;
    const char *enclosures = (const char *)(order + 1);
    size_t layout_bytes = order_layout_bytes(order);
    server->origin = (int)origin;
    if (!order_is_whole(order)) return false;
    if (!order->bytes) {
        synchronise(server, order->kind);
        return true;
    }
    if (unlikely(layout_bytes)) server->layout = duplicate(enclosures, layout_bytes);
    find_memory(server, order);
    carry_out(server, order, enclosures + layout_bytes);
    finish_order(server, order);
    return true;
}

static void take_order(struct server *server)
{
    size_t layout_bytes = order_layout_bytes(&server->message.order);
    if (serve_whole(&server->receive, server->receive.entry.envelope.note, &server->message)) {
        expect_order(server);
    } else if (layout_bytes) {
        server->layout = allocate(layout_bytes);
        expect_enclosure(server, span_of_bytes(server->layout, layout_bytes), expect_operand);
    } else {
        expect_operand(server);
    }
}

static void expect_order(struct server *server)
{
    struct envelope anyone = {server->win->comm->context.id, TAG_ORDER, ANY_PROCESS, 0};
    server->next = take_order;
    transfer_prepare(&server->receive, anyone, span_of_bytes(&server->message, sizeof server->message));
    receive_listen(&server->receive, serve_whole);
}

void server_start(struct win *win)
{
    if (!win->server) {
        win->server = allocate_zeroed(1, sizeof *win->server);
        win->server->win = win;
        win->server->receive.completion.then = run;
        list_init(&win->server->waiters);
    }
    expect_order(win->server);
}

void server_stop(struct win *win)
{
    transfer_cancel(&win->server->receive);
}
