// A long get asks nothing of a target that computes, whose helper may have to wait for the core. One that did
// would post a receive for the reply.
#include "../mpi/counter.h"
#include <sched.h>
#include <stdatomic.h>
#include <sys/uio.h>
#include <unistd.h>

enum { WORDS = 1 << 16, GETS = 40 };
enum stage { STARTING, COMPUTING, DONE };

static int cells[WORDS];
static struct board {
    _Atomic enum stage stage;
    pid_t target;
    void *cells;
} * board;

static void await(enum stage stage)
{
    while (board->stage != stage) sched_yield();
}

static void get_often(MPI_Win win)
{
    int word;
    struct iovec here = {&word, sizeof word}, there = {board->cells, sizeof word};
    int asks = process_vm_readv(board->target, &here, 1, &there, 1, 0) < 0; // there is then no other way
    for (int i = 0; i < GETS; i++) {
        MPI_Request request;
        cells[i] = -1;
        MPI_Rget(cells, WORDS, MPI_INT, 1, 0, WORDS, MPI_INT, win, &request);
        CHECK(level("posted_queue_length"), asks);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(cells[i], i);
    }
}

int main(void)
{
    MPI_Win win, shared;
    MPI_Aint bytes;
    begin();
    MPI_T_init_thread(MPI_THREAD_SINGLE, &(int){0});
    MPI_Win_allocate_shared(rank ? 0 : sizeof *board, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &board, &shared);
    MPI_Win_shared_query(shared, 0, &bytes, &(int){0}, &board);
    if (rank == 0) board->stage = STARTING;
    for (int i = 0; i < WORDS; i++) cells[i] = i;
    MPI_Win_create(cells, sizeof cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    if (rank == 1) {
        board->target = getpid();
        board->cells = cells;
        board->stage = COMPUTING;
        await(DONE);
    } else {
        await(COMPUTING);
        get_often(win);
        board->stage = DONE;
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    MPI_Win_free(&shared);
    MPI_T_finalize();
    return finish();
}
