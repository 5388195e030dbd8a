// Long messages, puts and gets still arrive when the kernel stops copying between processes after it has been
// seen to work: because of a new policy, or for memory that only its owner can reach.
#include "../mpi/check.h"
#include "forbid.h"
#include <errno.h>
#include <string.h>

enum { WORDS = 1 << 19 };

// Each way alone, and then both at once.
static void exchange(void)
{
    static int out[WORDS], in[WORDS], round;
    for (int senders = 1; senders <= 3; senders++, round++) {
        int other = !rank, to = senders >> rank & 1 ? other : MPI_PROC_NULL,
            from = senders >> other & 1 ? other : MPI_PROC_NULL;
        for (int i = 0; i < WORDS; i++) out[i] = 3 * i + rank + 2 * round;
        MPI_Sendrecv(out, WORDS, MPI_INT, to, 0, in, WORDS, MPI_INT, from, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        for (int i = 0; from == other && i < WORDS; i++) CHECK(in[i], 3 * i + other + 2 * round);
    }
}

static void put_and_get(MPI_Win win, const int *cells)
{
    static int out[WORDS], in[WORDS], round;
    round++;
    for (int i = 0; i < WORDS; i++) out[i] = 5 * i + rank + 2 * round;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, !rank, 0, win);
    MPI_Put(out, WORDS, MPI_INT, !rank, 0, WORDS, MPI_INT, win);
    MPI_Win_unlock(!rank, win);
    MPI_Win_fence(0, win);
    for (int i = 0; i < WORDS; i++) CHECK(cells[i], 5 * i + !rank + 2 * round);
    MPI_Get(in, WORDS, MPI_INT, !rank, 0, WORDS, MPI_INT, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK(memcmp(in, out, sizeof in), 0);
}

// The arguments are the calls to refuse, of `read` and `write`, and then `policy` or `memory`.
int main(int argc, char **argv)
{
    static int cells[WORDS];
    MPI_Win win;
    begin();
    MPI_Win_create(cells, sizeof cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    put_and_get(win, cells);
    exchange();
    unsigned error = strcmp(argv[argc - 1], "policy") ? EFAULT : EPERM;
    for (int i = 1; i < argc - 1; i++)
        CHECK(forbid(strcmp(argv[i], "read") ? SYS_process_vm_writev : SYS_process_vm_readv, error), true);
    // A new policy is noticed only once, so each kind of call must have its turn at being first.
    bool window_first = getenv("WINDOW_FIRST");
    if (window_first) put_and_get(win, cells);
    exchange();
    exchange();
    put_and_get(win, cells);
    MPI_Win_free(&win);
    return finish();
}
