// Rank 0 runs each short path under callgrind, which writes one count for each round. Rank 1 is told to
// begin, says that it has, and is given a start. So in the shortest round its message is there already, and
// never crossed one of rank 0's.
#include <err.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

enum { ROUNDS = 40, HEAD_START_US = 200, TAG = 7, LINES_WORDS = 12, STREAM = 16 };

static int rank;
static atomic_bool *begun; // in a file, since more messages would change the paths
static MPI_Win window;
static MPI_Request request, persistent;
static double given[LINES_WORDS] = {1, 2, 3}, got[STREAM * LINES_WORDS];

static void send(void)
{
    MPI_Send(given, 1, MPI_DOUBLE, !rank, TAG, MPI_COMM_WORLD);
}

static void receive(void)
{
    MPI_Recv(got, 1, MPI_DOUBLE, !rank, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void isend_wait(void)
{
    MPI_Isend(given, 1, MPI_DOUBLE, !rank, TAG, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void irecv_wait(void)
{
    MPI_Irecv(got, 1, MPI_DOUBLE, !rank, TAG, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void send_16_of_two_lines(void)
{
    for (int i = 0; i < STREAM; i++) MPI_Send(given, LINES_WORDS, MPI_DOUBLE, !rank, TAG, MPI_COMM_WORLD);
}

static void receive_16_of_two_lines(void)
{
    MPI_Request requests[STREAM];
    for (size_t i = 0; i < STREAM; i++)
        MPI_Irecv(got + i * LINES_WORDS, LINES_WORDS, MPI_DOUBLE, !rank, TAG, MPI_COMM_WORLD, &requests[i]);
    MPI_Waitall(STREAM, requests, MPI_STATUSES_IGNORE);
}

static void send_16_of_one_line(void)
{
    for (int i = 0; i < STREAM; i++) send();
}

static void receive_16_of_one_line(void)
{
    MPI_Request requests[STREAM];
    for (int i = 0; i < STREAM; i++)
        MPI_Irecv(got + i, 1, MPI_DOUBLE, !rank, TAG, MPI_COMM_WORLD, &requests[i]);
    MPI_Waitall(STREAM, requests, MPI_STATUSES_IGNORE);
}

static void barrier(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

static void ibarrier_wait(void)
{
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void allreduce(void)
{
    MPI_Allreduce(given, got, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void iallreduce_wait(void)
{
    MPI_Iallreduce(given, got, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void start_wait(void)
{
    MPI_Start(&persistent);
    MPI_Wait(&persistent, MPI_STATUS_IGNORE);
}

static void gather(void)
{
    MPI_Gather(given, 1, MPI_DOUBLE, got, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
}

static void ialltoallv_wait(void)
{
    static const int counts[] = {1, 1}, offsets[] = {0, 1};
    MPI_Ialltoallv(given, counts, offsets, MPI_DOUBLE, got, counts, offsets, MPI_DOUBLE, MPI_COMM_WORLD,
                   &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void fetch_and_add(void)
{
    long one = 1, before;
    MPI_Fetch_and_op(&one, &before, MPI_LONG, 1, 0, MPI_SUM, window);
    MPI_Win_flush(1, window);
}

static void put_and_get(void)
{
    MPI_Put(given, 1, MPI_DOUBLE, 1, 0, 1, MPI_DOUBLE, window);
    MPI_Win_flush(1, window);
    MPI_Get(got, 1, MPI_DOUBLE, 1, 0, 1, MPI_DOUBLE, window);
    MPI_Win_flush(1, window);
}

static void duplicate_and_free(void)
{
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_free(&copy);
}

static void count(const char *name, void (*measured)(void), void (*answering)(void))
{
    for (int round = 0; round < ROUNDS; round++) {
        if (rank == 1) {
            receive();
            *begun = true;
            answering();
            continue;
        }
        send();
        while (!atomic_exchange(begun, false)) usleep(HEAD_START_US);
        usleep(HEAD_START_US);
        CALLGRIND_ZERO_STATS;
        measured();
        CALLGRIND_DUMP_STATS_AT(name);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void nothing(void) {}

#define COUNT(measured, answering) count(#measured, measured, answering)

static void count_on_window(const char *name, void (*measured)(void))
{
    long *counter;
    MPI_Win_allocate(sizeof *counter, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &counter, &window);
    MPI_Win_lock_all(0, window);
    count(name, measured, nothing);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

static void count_with_threads_allowed(void)
{
    enum { TO_BE_FAVOURED = 300 };
    for (int i = 0; i < TO_BE_FAVOURED; i++) MPI_Barrier(MPI_COMM_SELF);
    count("multiple_send", send, receive);
    count_on_window("multiple_fetch_and_add", fetch_and_add);
}

static void count_without_threads(void)
{
    COUNT(nothing, nothing);
    COUNT(send, receive);
    COUNT(isend_wait, receive);
    COUNT(receive, send);
    COUNT(irecv_wait, send);
    COUNT(send_16_of_two_lines, receive_16_of_two_lines);
    COUNT(receive_16_of_two_lines, send_16_of_two_lines);
    COUNT(receive_16_of_one_line, send_16_of_one_line);
    COUNT(barrier, barrier);
    COUNT(ibarrier_wait, ibarrier_wait);
    COUNT(allreduce, allreduce);
    COUNT(iallreduce_wait, iallreduce_wait);
    COUNT(gather, gather);
    COUNT(ialltoallv_wait, ialltoallv_wait);
    COUNT(duplicate_and_free, duplicate_and_free);

    MPI_Allreduce_init(given, got, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &persistent);
    COUNT(start_wait, start_wait);
    MPI_Request_free(&persistent);
    count_on_window("fetch_and_add", fetch_and_add);
    count_on_window("put_and_get", put_and_get);
}

// The arguments are "single" or "multiple", and a file of one zero byte.
int main(int argc, char **argv)
{
    begun = mmap(NULL, sizeof *begun, PROT_READ | PROT_WRITE, MAP_SHARED, open(argv[argc - 1], O_RDWR), 0);
    if (begun == MAP_FAILED) err(1, "%s", argv[argc - 1]);
    bool threads = strcmp(argv[1], "multiple") == 0;
    MPI_Init_thread(NULL, NULL, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    (threads ? count_with_threads_allowed : count_without_threads)();
    return MPI_Finalize();
}
