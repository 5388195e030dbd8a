// Short messages arrive whole and in order, however their ranks connect.
#include "base/clock.h"
#include "base/memory.h"
#include "contract.h"
#include <unistd.h>

// A numbered message's label and contents follow from its ends, its place in the order and its length.
static uint32_t signature(int from, int to, uint32_t number, size_t bytes)
{
    return (((from * 1009U + to) * 100003U + number) * 65599U + bytes) & DETAIL_MASK;
}

void hear_numbered(int from, uint32_t detail, const void *message, size_t bytes)
{
    uint32_t number = partners[from].heard[NUMBERED];
    EXPECT(detail == signature(from, job.rank, number, bytes),
           "message %u from rank %d, of %zu bytes, is out of order or has the wrong length or label", number,
           from, bytes);
    expect_pattern(message, bytes, detail, "a short message");
}

bool try_numbered(int to, size_t bytes)
{
    static char *message;
    static size_t capacity;
    if (bytes > capacity) message = reallocate(message, capacity = bytes, 1);
    uint32_t detail = signature(job.rank, to, partners[to].sent[NUMBERED], bytes);
    fill_pattern(message, bytes, detail);
    return try_send(to, NUMBERED, detail, message, bytes);
}

void send_numbered(int to, size_t bytes)
{
    while (!try_numbered(to, bytes)) wait_turn();
}

void end_numbered(int to)
{
    send_message(to, BARRIER, 0, NULL, 0);
}

void await_end_of_numbered(int from)
{
    await(from, BARRIER, 1);
    partners[from].awaited[NUMBERED] = partners[from].heard[NUMBERED];
}

void both_sides_connect_at_once(void)
{
    for (int rank = 0; rank < job.size; rank++) endpoint_of(rank);
    for (int rank = 0; rank < job.size; rank++) send_numbered(rank, 8);
    for (int rank = 0; rank < job.size; rank++) await(rank, NUMBERED, 1);
}

void a_stranger_speaks_first(void)
{
    if (job.rank > 0) {
        send_numbered(0, 100);
        await(0, NUMBERED, 1);
        return;
    }
    for (int rank = 1; rank < job.size; rank++) await(rank, NUMBERED, 1);
    for (int rank = 1; rank < job.size; rank++) send_numbered(rank, 100);
}

// The receiver calls back while the stranger's second message is stuck half-way, and then the stranger sends
// a third. The pauses only make that order likely.
void a_stranger_is_called_back_while_sending(void)
{
    enum { PAUSE = 20 * MILLISECOND };
    if (job.rank == 1) {
        send_numbered(0, 8);
        send_numbered(0, limit_to(0));
        for (int64_t end = clock_now() + PAUSE; clock_now() < end;) host_progress();
        send_numbered(0, 8);
        await(0, NUMBERED, 1);
    } else if (job.rank == 0) {
        await(1, NUMBERED, 1);
        usleep(2 * PAUSE / MICROSECOND);
        await(1, NUMBERED, 2);
        send_numbered(1, 8);
    }
}

// For TCP, with socket buffers so short that no long message comes in one read.
void long_messages_are_placed(void)
{
    enum { COUNT = 3 };
    for (int i = 0; i < COUNT; i++) {
        barrier();
        send_numbered(next_rank(), limit_to(next_rank()) / 2);
        await(previous_rank(), NUMBERED, 1);
    }
    EXPECT(partners[previous_rank()].placings, "no message was read into its place");
}

// The lengths of a run differ a little, and now and then a lot. What is not taken goes one by one.
void runs_arrive_in_order(void)
{
    enum { ROUNDS = 12, HEAD = 24 };
    int to = next_rank();
    if (!endpoint_of(to)->streams) return;
    size_t longest = limit_to(to) / 4, taken_together = 0;
    char *memory = allocate(RUN_LIMIT * longest);
    unsigned seed = job.rank;
    for (int round = 0; round < ROUNDS; round++) {
        struct parts run[RUN_LIMIT];
        size_t count = 1 + round * (RUN_LIMIT - 1) / (ROUNDS - 1);
        for (size_t i = 0; i < count; i++) {
            size_t bytes = longest - rand_r(&seed) % (i % 7 == 3 ? longest - HEAD : 1000);
            uint32_t detail = signature(job.rank, to, partners[to].sent[NUMBERED] + i, bytes);
            char *message = memory + i * longest;
            fill_pattern(message, bytes, detail);
            run[i] =
                (struct parts){make_label(NUMBERED, detail), message, message + HEAD, HEAD, bytes - HEAD};
        }
        barrier();
        size_t taken = transport->send_run(endpoint_of(to), run, count);
        partners[to].sent[NUMBERED] += taken;
        taken_together += taken;
        for (; taken < count; taken++) send_numbered(to, HEAD + run[taken].body_bytes);
        await(previous_rank(), NUMBERED, count);
    }
    EXPECT(taken_together, "no message of any run was taken");
    free(memory);
}

// For TCP. A burst has every short length, and now and then a message that no bundle can hold.
void bursts_are_gathered(void)
{
    enum { BURST = 300, ENOUGH = 20, MOST_ROUNDS = 20000 };
    unsigned before = reminders;
    for (int round = 0; reminders - before < ENOUGH; round++) {
        EXPECT(round < MOST_ROUNDS, "no burst was gathered");
        for (int i = 0; i < (round % 4 ? BURST / 20 : BURST); i++)
            send_numbered(next_rank(), i == BURST - 3 ? 40000 : i % 100 == 50 ? 5000 : i);
        host_progress();
    }
    end_numbered(next_rank());
    await_end_of_numbered(previous_rank());
}

static bool relayed;

void hear_relay(int from, uint32_t to, const void *message, size_t bytes)
{
    (void)from, (void)message, (void)bytes;
    relayed = try_numbered(to, 8);
}

// Rank 1 first calls the last rank from inside deliver(), while that rank is calling it too.
void deliver_may_connect(void)
{
    int last = job.size - 1;
    if (job.rank == 0) {
        send_numbered(1, 8);
        await(1, NUMBERED, 1);
        send_message(1, RELAY, last, NULL, 0);
    } else if (job.rank == 1) {
        await(0, NUMBERED, 1);
        send_numbered(0, 8);
        await(0, RELAY, 1);
        if (!relayed) send_numbered(last, 8);
    }
    if (job.rank == last) send_numbered(1, 8);
    if (job.rank == 1) await(last, NUMBERED, 1);
    if (job.rank == last) await(1, NUMBERED, 1);
}

// Every length near either end, and between them a stride that meets every remainder of a cache line.
// A tiny message chases each one, since it is the likeliest to overtake.
void every_length_arrives_in_order(void)
{
    size_t limit = limit_to(next_rank());
    for (size_t bytes = 0; bytes <= limit;) {
        send_numbered(next_rank(), bytes);
        if (bytes > 1024) send_numbered(next_rank(), 1);
        bytes += bytes < 1100 || bytes + 32 >= limit ? 1 : MIN(1 + limit / 8192 * 64, limit - 32 - bytes);
    }
    end_numbered(next_rank());
    await_end_of_numbered(previous_rank());
}

void all_send_to_all_and_themselves(void)
{
    enum { ROUNDS = 200 };
    unsigned seed = job.rank;
    for (int round = 0; round < ROUNDS; round++)
        for (int rank = 0; rank < job.size; rank++)
            send_numbered(rank, rand_r(&seed) % (round % 8 ? 200 : limit_to(rank) + 1));
    for (int rank = 0; rank < job.size; rank++) await(rank, NUMBERED, ROUNDS);
}

enum { ECHOES = 100, ECHO_BYTES = 600 };

static struct {
    int answered_inside;
    int owed_to; // an answer that found no room inside deliver(), or -1
    uint32_t owed_detail;
} echo = {.owed_to = -1};

// A question has an odd detail. Its answer is made from the delivered bytes, which must outlast the sending.
void hear_echo(int from, uint32_t detail, const void *message, size_t bytes)
{
    if (detail % 2) {
        if (try_send(from, ECHO, detail - 1, message, bytes)) {
            echo.answered_inside++;
        } else {
            echo.owed_to = from;
            echo.owed_detail = detail - 1;
        }
    }
    EXPECT(bytes == ECHO_BYTES, "an echo has %zu bytes", bytes);
    expect_pattern(message, bytes, detail / 2, "an echo");
}

// `asker` sends questions to this rank, and this rank sends them to `answerer`, one at a time.
static void exchange_echoes(int asker, int answerer)
{
    char question[ECHO_BYTES], answer[ECHO_BYTES];
    for (int round = 0; round < ECHOES; round++) {
        if (job.rank == asker) {
            fill_pattern(question, ECHO_BYTES, round);
            send_message(answerer, ECHO, 2 * round + 1, question, ECHO_BYTES);
        }
        for (int turn = 0; turn < 2; turn++) {
            if (job.rank != (turn ? asker : answerer)) continue;
            await(turn ? answerer : asker, ECHO, 1);
            int to = echo.owed_to;
            if (to < 0) continue;
            echo.owed_to = -1;
            fill_pattern(answer, ECHO_BYTES, echo.owed_detail / 2);
            send_message(to, ECHO, echo.owed_detail, answer, ECHO_BYTES);
        }
    }
}

void deliver_may_send(void)
{
    exchange_echoes(0, 1);
    exchange_echoes(job.rank, job.rank);
    EXPECT(echo.answered_inside > 0, "there was never room inside deliver()");
    echo.answered_inside = 0;
}
