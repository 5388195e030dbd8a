// Seeded messages of lengths around every change of protocol, between random pairs, with receives early,
// late, too short and strided. The data is 64-bit words with small values, which look like a ring's own
// words.
#include "../mpi/errors.h"
#include <stdint.h>
#include <unistd.h>

enum { WINDOW = 6, LONGEST = 700000, GUARD = 64 };

static uint64_t seed = 2027; // the same sequence on every rank
static unsigned draw(unsigned below)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(seed >> 33) % below;
}

static int draw_length(void)
{
    static const int edges[] = {0,    40,    56,    168,   256,    296,    960,    7680,
                                8136, 32768, 66240, 66560, 131520, 132096, 262144, 524288};
    int length = draw(4) ? edges[draw(sizeof edges / sizeof *edges)] + (int)draw(19) - 9 : (int)draw(LONGEST);
    return length < 0 ? 0 : length;
}

static char byte_of(int round, int sender, int at)
{
    return (char)(at % 8 ? 0 : 1 + (round + sender + at / 8) % 13);
}

struct message {
    int length, room, send_stride, receive_stride;
    char *out, *in;
};

static MPI_Datatype strided_bytes[3];

static void start_send(const struct message *message, int round, int to, MPI_Request *request)
{
    for (long at = 0; at < message->length; at++)
        message->out[at * message->send_stride] = byte_of(round, rank, (int)at);
    MPI_Isend(message->out, message->length, strided_bytes[message->send_stride], to, 0, MPI_COMM_WORLD,
              request);
}

static void start_receive(const struct message *message, int from, MPI_Request *request)
{
    memset(message->in, -1, (size_t)message->room * message->receive_stride + GUARD);
    MPI_Irecv(message->in, message->room, strided_bytes[message->receive_stride], from, 0, MPI_COMM_WORLD,
              request);
}

static void finish_receive(const struct message *message, int round, int from, MPI_Request *request)
{
    int fits = message->length <= message->room, stride = message->receive_stride, wrong = 0;
    CHECK(class_of(MPI_Wait(request, MPI_STATUS_IGNORE)), fits ? MPI_SUCCESS : MPI_ERR_TRUNCATE);
    int end = (fits ? message->length : message->room) * stride;
    for (int at = 0; at < end + GUARD; at++)
        wrong +=
            message->in[at] != (at < end && at % stride == 0 ? byte_of(round, from, at / stride) : (char)-1);
    CHECK(wrong, 0);
}

static void exchange(struct message *messages, int round)
{
    int shift = (int)draw(size), to = (rank + shift) % size, from = (rank + size - shift) % size;
    int count = 1 + (int)draw(WINDOW), early = (int)draw(count + 1);
    MPI_Request sends[WINDOW], receives[WINDOW];
    for (int i = 0; i < count; i++) {
        struct message *message = &messages[i];
        message->length = draw_length();
        message->room = draw(8) ? message->length + (int)draw(2) : (int)draw(message->length + 1);
        message->send_stride = 1 + !draw(5);
        message->receive_stride = 1 + !draw(5);
    }
    for (int i = 0; i < early; i++) start_receive(&messages[i], from, &receives[i]);
    for (int i = 0; i < count; i++) start_send(&messages[i], round + i, to, &sends[i]);
    if (draw(2)) MPI_Barrier(MPI_COMM_WORLD);
    for (int i = early; i < count; i++) start_receive(&messages[i], from, &receives[i]);
    for (int i = 0; i < count; i++) finish_receive(&messages[i], round + i, from, &receives[i]);
    for (int i = 0; i < count; i++) CHECK(MPI_Wait(&sends[i], MPI_STATUS_IGNORE), MPI_SUCCESS);
}

// One long message at a time, to a rank that has nothing else to do. It then goes on rows of trays, and its
// offer brings a sample, which a receive that is late or too short cannot use.
static void long_messages_in_turns(struct message message, int rounds)
{
    enum { TRAY = 131520, MOST_TRAYS = 14 };
    int partner = rank ^ 1, sender = 0;
    for (int round = 0; round < rounds; round++) {
        sender ^= draw(4) > 0;
        message.length =
            (1 + (int)draw(MOST_TRAYS)) * TRAY + (draw(2) ? (int)draw(TRAY) : (int)draw(1200) - 600);
        message.room = draw(6) ? message.length : (int)draw(message.length);
        message.send_stride = 1 + !draw(8);
        message.receive_stride = 1 + !draw(8);
        int late = !draw(5);
        if (rank > 1 || partner == size) continue;
        MPI_Request request;
        if (rank == sender) {
            MPI_Recv(NULL, 0, MPI_BYTE, partner, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            start_send(&message, round, partner, &request);
            CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
            continue;
        }
        if (!late) start_receive(&message, partner, &request);
        MPI_Send(NULL, 0, MPI_BYTE, partner, 3, MPI_COMM_WORLD);
        if (late) MPI_Probe(partner, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (late) start_receive(&message, partner, &request);
        finish_receive(&message, round, partner, &request);
    }
}

// Lap after lap of the ring, with each short message where a longer one's payload lay before.
static void short_messages_among_old_payload(int rounds)
{
    enum { WORDS = 36 };
    for (int round = 0; round < rounds; round++) {
        int words = draw(3) ? 1 : 1 + (int)draw(WORDS), partner = (rank ^ 1) < size ? rank ^ 1 : rank;
        uint64_t out[WORDS], in[WORDS];
        for (int i = 0; i < words; i++) out[i] = 1 + (round + i) % 40;
        MPI_Sendrecv(out, words, MPI_UINT64_T, partner, 1, in, words, MPI_UINT64_T, partner, 1,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK(memcmp(in, out, words * sizeof *in), 0);
    }
}

// Runs of short messages end a lap early and runs of long ones do not, whether or not the reader keeps up.
static void streams_of_changing_lengths(int runs)
{
    enum { MOST_WORDS = 1500, MOST_MESSAGES = 600 };
    static uint64_t words[MOST_WORDS];
    int partner = (rank ^ 1) < size ? rank ^ 1 : MPI_PROC_NULL;
    for (int run = 0; run < runs; run++) {
        int most = draw(2) ? 30 : MOST_WORDS, wrong = 0;
        if (!draw(4) && rank % 2) usleep(300);
        for (int message = (int)draw(MOST_MESSAGES); message; message--) {
            int count = 1 + (int)draw(most);
            for (int i = 0; i < count; i++) words[i] = rank % 2 ? 0 : 1 + (message + i) % 41;
            if (rank % 2)
                MPI_Recv(words, count, MPI_UINT64_T, partner, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            else
                MPI_Send(words, count, MPI_UINT64_T, partner, 2, MPI_COMM_WORLD);
            for (int i = 0; i < count; i++) wrong += words[i] != 1U + (message + i) % 41;
        }
        CHECK(wrong, 0);
    }
}

int main(int argc, char **argv)
{
    begin_returning_errors();
    int rounds = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 100;
    strided_bytes[1] = MPI_BYTE;
    MPI_Type_create_resized(MPI_BYTE, 0, 2, &strided_bytes[2]);
    MPI_Type_commit(&strided_bytes[2]);
    enum { ROOM = 2 * (LONGEST + GUARD) };
    static char buffers[2][WINDOW * ROOM];
    struct message messages[WINDOW];
    for (int i = 0; i < WINDOW; i++)
        messages[i] =
            (struct message){.out = buffers[0] + (size_t)i * ROOM, .in = buffers[1] + (size_t)i * ROOM};
    short_messages_among_old_payload(rounds * 100);
    streams_of_changing_lengths(rounds / 2);
    long_messages_in_turns(messages[0], rounds / 2);
    for (int round = 0; round < rounds; round++) exchange(messages, round);
    MPI_Type_free(&strided_bytes[2]);
    return finish();
}
