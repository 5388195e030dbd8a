// What arrives from the network: the engine's messages, and the header that they have over UCX.
#include "engine/early.h"
#include "engine/engine.h"
#include "engine/keyring.h"
#include "fuzz.h"
#include "transports/ucx/header.h"

enum { MOST_TRANSFERS = 8, MESSAGE_LIMIT = 1024 };

static struct transfer transfers[MOST_TRANSFERS];
static char *buffers[MOST_TRANSFERS], *message;
static int transfer_count;
static struct rdma *posted;

static void *reserve(struct endpoint *to, size_t bytes)
{
    static uint64_t room[MESSAGE_LIMIT / sizeof(uint64_t)];
    INSIST(bytes <= to->message_limit);
    return room;
}

static void commit(struct endpoint *to, uint32_t label, size_t bytes)
{
    (void)to, (void)label, (void)bytes;
}

static struct registration *enrol(void *address, size_t bytes, unsigned access)
{
    static struct registration any = {.key = "", .costless = true};
    (void)address, (void)bytes, (void)access;
    return &any;
}

static void withdraw(struct registration *registration)
{
    (void)registration;
}

static union remote_key import_key(struct endpoint *owner, const void *key, size_t bytes)
{
    static char copy[KEY_LIMIT];
    (void)owner;
    return (union remote_key){.object = memcpy(copy, key, bytes)};
}

static void release_key(union remote_key key)
{
    (void)key;
}

static bool post(struct endpoint *to, struct rdma *operation)
{
    (void)to;
    if (posted) return false;
    INSIST(operation->registration);
    memset(operation->local, 0, operation->bytes);
    posted = operation;
    return true;
}

static const struct transport sink = {.name = "sink",
                                      .reserve = reserve,
                                      .commit = commit,
                                      .enrol = enrol,
                                      .withdraw = withdraw,
                                      .import_key = import_key,
                                      .release_key = release_key,
                                      .post = post};
static struct endpoint stranger;

static bool advance(void)
{
    struct rdma *finished = posted;
    posted = NULL;
    if (finished) finished->done(finished);
    return engine_advance() || finished;
}

// The bits say: send or receive; synchronous; the tag; and the length, from 0 to 3,100 bytes.
static void start_transfer(uint8_t bits)
{
    if (transfer_count == MOST_TRANSFERS) return;
    size_t bytes = (size_t)(bits >> 3) * 100;
    buffers[transfer_count] = allocate_zeroed(bytes, 1);
    struct transfer *transfer = &transfers[transfer_count];
    *transfer = (struct transfer){.entry.envelope.tag = bits >> 2 & 1,
                                  .data = span_of_bytes(buffers[transfer_count], bytes)};
    transfer_count++;
    if (bits & 1)
        send_start(transfer, bits & 2);
    else
        receive_start(transfer);
}

// What is unfinished is simply dropped.
static void stop_engine(void)
{
    while (advance()) continue;
    const struct peer *peer = stranger.user;
    if (peer->inflow.missing && !peer->inflow.receive) free(peer->inflow.arrival);
    for (uint32_t ticket = 0; ticket < engine.tickets.count; ticket++)
        free(ticket_holder(&engine.tickets, ticket));
    engine.network = &sink;
    keyrings_close();
    engine.network = NULL;
    engine_stop();
    while (transfer_count) free(buffers[--transfer_count]);
    free(message);
    message = NULL;
}

// Steps follow each other. One is 't' and a transfer's bits; or 'm', a kind, a number, a length and that much
// of a message; or any other byte, for progress.
bool fuzz_engine(char *input, size_t bytes)
{
    fuzz_join_job();
    settings.background_progress = false;
    settings.network_eager_limit = 400;
    engine_start(false);
    stranger = (struct endpoint){.transport = &sink, .message_limit = MESSAGE_LIMIT, .direct_from = 2000};
    peer_adopt(&stranger);
    fuzz_afterwards(stop_engine);
    for (const uint8_t *at = (uint8_t *)input, *end = at + bytes; at < end; at++) {
        if (*at == 't') {
            start_transfer(*++at);
        } else if (*at == 'm' && end - at >= 4 && end - at >= 4 + at[3]) {
            free(message);
            message = duplicate(at + 4, at[3]);
            engine_deliver(&stranger, wire_label(at[1] & 15, at[2]), message, at[3]);
            at += 3 + at[3];
        } else {
            advance();
        }
    }
    return true;
}

bool fuzz_ucx_header(char *input, size_t bytes)
{
    enum { RANKS = 100 };
    uint64_t secret;
    memcpy(&secret, "a secret", sizeof secret);
    struct header header;
    char *exact = duplicate(input, bytes);
    size_t start = header_read(&header, exact, bytes, secret, RANKS);
    free(exact);
    INSIST(!start || (start <= bytes && header.sender >= 0 && header.sender < RANKS));
    return start;
}
