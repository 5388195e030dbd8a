// Seeded traffic that mixes every way to send and receive, and checks each byte: `medley ROUNDS [SEED]`.
// All ranks draw one order of steps, and each takes its own. A step blocks only for one that comes before it,
// so the job cannot deadlock; and a wildcard is used only where MPI's order leaves it one message to match.
#include "../mpi/many_cpus.h"
#include "parcels.h"
#include <unistd.h>

enum { MOST_MESSAGES = 400, BYTES_A_ROUND = 12 << 20, TAGS = 3 };
enum sending { STANDARD, SYNCHRONOUS, BUFFERED, RESTARTABLE, FREED, SENT_AGAIN, SEND_AT_ONCE, SENDINGS };
enum receiving { POSTED, PROBED, MATCHED, POLLED, POSTED_AGAIN, RECEIVE_AT_ONCE, RECEIVINGS };

static struct message {
    int from, to, tag;
    const char *data;
    struct parcel out, in;
    bool sent, posted, delivered, received;
    enum sending sending;
    enum receiving receiving;
    MPI_Request send, receive;
} messages[MOST_MESSAGES];
static int message_count, round_number;

// Around a power of two, and where a tray of that size would cut a message into pieces.
static int draw_length(int longest)
{
    static const int edges[] = {0, 40, 256, 296, 2120, 7680, 8136, 32712};
    int power = 1 << draw(23), piece = power + 1024, cut = piece / 960 * 960, length;
    switch (draw(6)) {
    case 0: length = edges[draw(sizeof edges / sizeof *edges)]; break;
    case 1: length = power; break;
    case 2: length = (1 + draw(8)) * cut; break;
    case 3: length = draw(8) * cut + piece; break;
    case 4: length = power + draw(power); break;
    default: length = draw(300);
    }
    length += draw(2) ? 0 : draw(19) - 9;
    return length < 0 || length > longest ? draw_length(longest) : length;
}

// Some rounds repeat a length, or keep to one direction or one pair, as the engine's trials and streams need.
static void draw_messages(void)
{
    int longest = draw(3) ? LONGEST : 40000, most = 1 + draw(MOST_MESSAGES), repeated = draw_length(longest);
    bool repeats = !draw(3), plain = draw(2);
    int pattern = draw(4), ends[] = {draw(size), 0};
    ends[1] = (ends[0] + 1) % size;
    long bytes = 0;
    for (message_count = 0; message_count < most && bytes < BYTES_A_ROUND; message_count++) {
        struct message *message = &messages[message_count];
        int length = repeats ? repeated : draw_length(longest), back = pattern == 1 && message_count % 2;
        *message = (struct message){.from = pattern < 2 ? ends[back] : draw(size)};
        message->to = pattern < 3 ? ends[!back] : draw(size);
        message->tag = TAGS * message->from + draw(TAGS);
        message->data = contents + draw(LONGEST);
        message->out = draw_parcel(length, plain);
        message->in = draw_parcel(draw(12) ? length + draw(2) * draw(5000) : draw(length + 1), plain);
        bytes += length;
    }
}

static void expect(const struct message *message, long got, long wanted, const char *what)
{
    if (got != wanted)
        fprintf(stderr, "round %d: %d bytes from %d (way %d, gap %d) into %d at %d (way %d, gap %d)\n",
                round_number, message->out.bytes, message->from, message->sending, message->out.gap,
                message->in.bytes, message->to, message->receiving, message->in.gap);
    check(got, wanted, what, __FILE__, __LINE__);
}

static void expect_status(const struct message *message, const MPI_Status *status, bool whole)
{
    int bytes;
    MPI_Get_count(status, MPI_BYTE, &bytes);
    expect(message, status->MPI_SOURCE, message->from, "source");
    expect(message, status->MPI_TAG, message->tag, "tag");
    if (whole) expect(message, bytes, message->out.bytes, "length");
}

static void expect_received(struct message *message, int code, const MPI_Status *status)
{
    bool fits = message->out.bytes <= message->in.bytes;
    expect(message, class_of(code), fits ? MPI_SUCCESS : MPI_ERR_TRUNCATE, "error");
    expect_status(message, status, fits);
    int bytes = fits ? message->out.bytes : message->in.bytes;
    expect(message, first_wrong_byte(&message->in, message->data, bytes), -1, "first wrong byte");
    discard(&message->in);
}

static void finish_send(struct message *message)
{
    if (message->sending == FREED || !message->out.memory) return;
    expect(message, MPI_Wait(&message->send, MPI_STATUS_IGNORE), MPI_SUCCESS, "the send's error");
    if (message->sending == RESTARTABLE) MPI_Request_free(&message->send);
    discard(&message->out);
}

static bool is_cancelled(MPI_Request *request, int *code, MPI_Status *status)
{
    int cancelled;
    MPI_Cancel(request);
    *code = MPI_Wait(request, status);
    MPI_Test_cancelled(status, &cancelled);
    return cancelled;
}

static void start_send(struct message *message)
{
    int count, code = MPI_SUCCESS;
    wrap(&message->out, message->data, message->out.bytes);
    MPI_Datatype type = datatype_of(&message->out, &count);
    MPI_Request *request = &message->send;
    *request = MPI_REQUEST_NULL;
#define SEND start_of(&message->out), count, type, message->to, message->tag, MPI_COMM_WORLD
    switch (message->sending) {
    case SYNCHRONOUS: code = MPI_Issend(SEND, request); break;
    case BUFFERED: code = MPI_Bsend(SEND); break;
    case RESTARTABLE: code = MPI_Send_init(SEND, request) || MPI_Start(request); break;
    case SEND_AT_ONCE: code = MPI_Send(SEND); break;
    default: code = MPI_Isend(SEND, request);
    }
    if (message->sending == SENT_AGAIN && is_cancelled(request, &code, &(MPI_Status){0}))
        MPI_Isend(SEND, request);
    expect(message, code, MPI_SUCCESS, "the send's error");
    if (type != MPI_BYTE) MPI_Type_free(&type);
    if (*request == MPI_REQUEST_NULL) finish_send(message);
    if (message->sending == FREED) MPI_Request_free(request);
}

static void finish_receive(struct message *message, bool by_testing)
{
    if (!message->in.memory) return;
    MPI_Status status;
    int code = MPI_SUCCESS;
    for (int done = !by_testing; !done && !code;) code = MPI_Test(&message->receive, &done, &status);
    if (!by_testing) code = MPI_Wait(&message->receive, &status);
    expect_received(message, code, &status);
}

static MPI_Message probe(const struct message *message, int source, int tag)
{
    MPI_Message match = MPI_MESSAGE_NULL;
    MPI_Status status;
    if (message->receiving == PROBED) MPI_Probe(source, tag, MPI_COMM_WORLD, &status);
    if (message->receiving == MATCHED) MPI_Mprobe(source, tag, MPI_COMM_WORLD, &match, &status);
    for (int found = message->receiving != POLLED; !found;)
        MPI_Improbe(source, tag, MPI_COMM_WORLD, &found, &match, &status);
    expect_status(message, &status, true);
    return match;
}

static void start_receive(struct message *message, int source, int tag)
{
    int count, code;
    MPI_Status status;
    wrap(&message->in, NULL, 0);
    MPI_Datatype type = datatype_of(&message->in, &count);
    bool probes = message->receiving >= PROBED && message->receiving <= POLLED;
    MPI_Message match = probes ? probe(message, source, tag) : MPI_MESSAGE_NULL;
#define RECEIVE start_of(&message->in), count, type, source, tag, MPI_COMM_WORLD
    if (match != MPI_MESSAGE_NULL)
        MPI_Imrecv(start_of(&message->in), count, type, &match, &message->receive);
    else if (message->receiving == RECEIVE_AT_ONCE)
        expect_received(message, MPI_Recv(RECEIVE, &status), &status);
    else
        MPI_Irecv(RECEIVE, &message->receive);
    if (message->receiving == POSTED_AGAIN && is_cancelled(&message->receive, &code, &status)) {
        expect(message, first_wrong_byte(&message->in, NULL, 0), -1,
               "first byte that a cancelled receive wrote");
        MPI_Irecv(RECEIVE, &message->receive);
    } else if (message->receiving == POSTED_AGAIN) {
        expect_received(message, code, &status);
    }
    if (type != MPI_BYTE) MPI_Type_free(&type);
}

// The steps. Each does nothing if it is not yet its turn, or is no longer.

static void step_send(struct message *message)
{
    for (const struct message *other = messages; other < message; other++)
        if (!other->sent && other->from == message->from && other->to == message->to) return;
    if (message->sent) return;
    message->sent = true;
    message->sending = draw(2) ? draw(SENDINGS) : SEND_AT_ONCE;
    if (message->sending == SEND_AT_ONCE && !message->posted) message->sending = STANDARD;
    if (rank == message->from) start_send(message);
}

static void step_post(struct message *message)
{
    if (message->posted) return;
    bool is_first = true, has_rivals = false;
    for (const struct message *other = messages; other < messages + message_count; other++) {
        if (other->posted || other->to != message->to) continue;
        if (other < message && other->tag == message->tag) return;
        is_first &= other >= message || other->from != message->from;
        has_rivals |= other->from != message->from;
    }
    message->posted = true;
    message->receiving = draw(2) ? draw(RECEIVINGS) : RECEIVE_AT_ONCE;
    if (!message->sent && message->receiving != POSTED_AGAIN) message->receiving = POSTED;
    int tag = is_first && !draw(3) ? MPI_ANY_TAG : message->tag;
    int source = !(tag == MPI_ANY_TAG && has_rivals) && !draw(3) ? MPI_ANY_SOURCE : message->from;
    if (rank == message->to) start_receive(message, source, tag);
}

static void step_finish(struct message *message, bool sender)
{
    bool *done = sender ? &message->delivered : &message->received, by_testing = !draw(4);
    if (!message->sent || !message->posted || *done) return;
    *done = true;
    if (sender && rank == message->from) finish_send(message);
    if (!sender && rank == message->to) finish_receive(message, by_testing);
}

// A rank that naps leaves its work to the helper thread, and makes the others wait.
static void run_round(void)
{
    draw_messages();
    int window = 1 << draw(9), sends = 1 + 9 * draw(2), posts = 1 + 9 * draw(2), naps = draw(4) ? 0 : 3;
    for (struct message *oldest = messages, *end = messages + message_count; oldest < end;) {
        struct message *message = oldest + draw(end - oldest < window ? (int)(end - oldest) : window);
        int step = draw(sends + posts + 2);
        if (step < 2)
            step_finish(message, step);
        else if (step < 2 + sends)
            step_send(message);
        else
            step_post(message);
        if (naps && !draw(message_count) && (naps--, draw(size) == rank)) usleep(1000);
        while (oldest < end && oldest->delivered && oldest->received) oldest++;
    }
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < message_count; i++)
        if (messages[i].out.memory) discard(&messages[i].out);
}

int main(int argc, char **argv)
{
    begin_returning_errors();
    CHECK(argc >= 2, true);
    seed = argc > 2 ? strtoul(argv[2], NULL, 10) : 2027;
    make_contents();
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    for (long rounds = strtol(argv[1], NULL, 10); round_number < rounds; round_number++) run_round();
    free(contents);
    return finish();
}
