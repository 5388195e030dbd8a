// Point-to-point benchmarks. Rank i of the lower half is paired with rank i of the upper half; except in
// `rate`, only the first pair works.
#include "pattern.h"

enum { DATA_TAG, DONE_TAG, WINDOW_BYTES = 32 << 20, COLD_BYTES = 128 << 20 };

static char *block_of(const struct trial *trial, char *buffer, int message)
{
    return trial->blocks > 1 ? buffer + message * trial->bytes : buffer;
}

static void write_blocks(struct trial *trial)
{
    for (int i = 0; trial->touch && i < trial->blocks; i++)
        pattern_write(trial, block_of(trial, trial->send, i), pattern_of(trial, rank, 1, i));
}

static void check_blocks(struct trial *trial)
{
    for (int i = 0; trial->touch && i < trial->blocks; i++)
        pattern_check(trial, block_of(trial, trial->receive, i), pattern_of(trial, trial->partner, 1, i));
}

static void send_one(struct trial *trial)
{
    write_blocks(trial);
    MPI_Send(trial->send, (int)trial->bytes, MPI_BYTE, trial->partner, DATA_TAG, MPI_COMM_WORLD);
}

static void round_trip(struct trial *trial)
{
    trial->round++;
    if (rank < trial->partner) send_one(trial);
    MPI_Recv(trial->receive, (int)trial->bytes, MPI_BYTE, trial->partner, DATA_TAG, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
    check_blocks(trial);
    if (rank > trial->partner) send_one(trial);
}

static void move_window(struct trial *trial, bool sends, bool receives)
{
    int started = 0;
    trial->round++;
    for (int i = 0; receives && i < trial->window; i++)
        MPI_Irecv(block_of(trial, trial->receive, i), (int)trial->bytes, MPI_BYTE, trial->partner, DATA_TAG,
                  MPI_COMM_WORLD, &trial->requests[started++]);
    if (sends) write_blocks(trial);
    for (int i = 0; sends && i < trial->window; i++)
        MPI_Isend(block_of(trial, trial->send, i), (int)trial->bytes, MPI_BYTE, trial->partner, DATA_TAG,
                  MPI_COMM_WORLD, &trial->requests[started++]);
    MPI_Waitall(started, trial->requests, MPI_STATUSES_IGNORE);
    if (receives) check_blocks(trial);
}

static void one_way(struct trial *trial)
{
    bool sends = rank < trial->partner;
    move_window(trial, sends, !sends);
    if (sends)
        MPI_Recv(NULL, 0, MPI_BYTE, trial->partner, DONE_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else
        MPI_Send(NULL, 0, MPI_BYTE, trial->partner, DONE_TAG, MPI_COMM_WORLD);
}

static void both_ways(struct trial *trial)
{
    move_window(trial, true, true);
}

static void idle(struct trial *trial)
{
    (void)trial;
}

// Reports the time for one message, of which each pair moves `directions` windows in an iteration.
static void time_pairs(struct trial *trial, step_function *step, int pairs, int directions)
{
    int half = ranks / 2;
    bool works = rank < 2 * half && rank % half < pairs;
    trial->partner = rank < half ? rank + half : rank - half;
    // Each message in flight has its own block, unless OSU's method is asked for: there they share one.
    if (!options.osu) trial->window = MIN((size_t)trial->window, WINDOW_BYTES / (trial->bytes + 1) + 1);
    trial->blocks = options.osu ? 1 : trial->window;
    trial->send = buffer_new(works ? trial->blocks * trial->bytes : 0);
    trial->receive = buffer_new(works ? trial->blocks * trial->bytes : 0);
    struct result result = measure(trial, works ? step : idle);
    result.latency /= pairs * directions * trial->window;
    report(trial, result);
    buffer_free(trial->send);
    buffer_free(trial->receive);
}

static void latency(struct trial *trial)
{
    trial->window = 1;
    time_pairs(trial, round_trip, 1, 2);
}

static void bw(struct trial *trial)
{
    trial->window = MAX_WINDOW;
    time_pairs(trial, one_way, 1, 1);
}

static void bibw(struct trial *trial)
{
    trial->window = MAX_WINDOW;
    time_pairs(trial, both_ways, 1, 2);
}

static void rate(struct trial *trial)
{
    trial->window = MAX_WINDOW;
    time_pairs(trial, one_way, ranks / 2, 1);
}

// One message and an empty answer. The receiver has been waiting for about as long as the message then takes.
static double time_late_message(struct trial *trial)
{
    trial->round++;
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == trial->partner) {
        MPI_Recv(trial->receive, (int)trial->bytes, MPI_BYTE, 0, DATA_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        pattern_check(trial, trial->receive, pattern_of(trial, 0, 1, 0));
        MPI_Send(NULL, 0, MPI_BYTE, 0, DONE_TAG, MPI_COMM_WORLD);
    }
    if (rank != 0) return 0;
    write_blocks(trial);
    compute(10e-6 + (double)trial->bytes / 20e9);
    double start = now();
    MPI_Send(trial->send, (int)trial->bytes, MPI_BYTE, trial->partner, DATA_TAG, MPI_COMM_WORLD);
    MPI_Recv(NULL, 0, MPI_BYTE, trial->partner, DONE_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return now() - start;
}

// Each message gets a block of its own, in a pool whose other half has pushed it out of the caches.
static void cold_receive(struct trial *trial)
{
    enum { MOST_SAMPLES = 200, PAGE = 4096 };
    size_t stride = roundup(trial->bytes, PAGE) + PAGE;
    int count = (int)MIN(MOST_SAMPLES, COLD_BYTES / stride);
    double samples[MOST_SAMPLES];
    trial->partner = ranks / 2;
    trial->blocks = 1;
    trial->send = buffer_new(trial->bytes);
    size_t pool_bytes = rank == trial->partner ? count * stride + COLD_BYTES : 0;
    char *pool = buffer_new(pool_bytes);
    for (size_t at = 0; at < pool_bytes; at += LINE) ((volatile char *)pool)[at] = 1;
    for (int i = 0; i < count; i++) {
        trial->receive = pool + (pool_bytes ? i * stride : 0);
        trial->touch = i == 0 ? TOUCH_ALL : TOUCH_EACH_LINE;
        samples[i] = time_late_message(trial);
    }
    report(trial, (struct result){.latency = median(samples, count)});
    buffer_free(trial->send);
    buffer_free(pool);
}

const struct benchmark pair_benchmarks[] = {
    {"latency", latency, .sent = ONE_BLOCK, .figure = LATENCY},
    {"bw", bw, .sent = ONE_BLOCK, .figure = BANDWIDTH},
    {"bibw", bibw, .sent = ONE_BLOCK, .figure = BANDWIDTH},
    {"rate", rate, .sent = ONE_BLOCK, .figure = RATE},
    {"cold_receive", cold_receive, .sent = ONE_BLOCK, .largest = COLD_BYTES / 16},
    {0},
};
