// A collective that is repeated allocates nothing, in any form; and when more shapes are used than the cache
// holds, results stay right, a persistent collective outlives the churn, and memory stays bounded.
#include "../mpi/check.h"
#include <malloc.h>

// The cache keeps everything that it allocates, so the heap's size in use shows any miss.
static size_t heap_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

enum { SHAPES = 6000 };
static int in[SHAPES], out[SHAPES];

// A schedule for a user's operation is never refitted, so each count takes an entry.
static void add(void *operand, void *total, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++) ((int *)total)[i] += ((int *)operand)[i];
}

static void sum(int count, int turn, MPI_Op op)
{
    for (int i = 0; i < count; i++) in[i] = rank + turn;
    COLL(Allreduce, Iallreduce, in, out, count, MPI_INT, op, MPI_COMM_WORLD);
    CHECK(out[count - 1], size * (size - 1) / 2 + size * turn);
}

// The arrays stay at one address while their contents change.
static void gather_unevenly(int turn)
{
    static int counts[2], offsets[2];
    for (int i = 0; i < 2; i++) counts[i] = 1 + (turn + i) % 3, offsets[i] = 4 * ((i + turn) % 2);
    for (int i = 0; i < 8; i++) in[i] = 10 * rank + i, out[i] = -1;
    COLL(Allgatherv, Iallgatherv, in, counts[rank], MPI_INT, out, counts, offsets, MPI_INT, MPI_COMM_WORLD);
    for (int i = 0; i < 2; i++)
        for (int at = 0; at < 4; at++) CHECK(out[offsets[i] + at], at < counts[i] ? 10 * i + at : -1);
}

static void repeat(int turns)
{
    EACH_FORM
    for (int turn = 0; turn < turns; turn++) sum(3, turn, MPI_SUM), gather_unevenly(turn);
}

int main(void)
{
    begin();
    repeat(12);
    size_t warm = heap_in_use();
    repeat(3000);
    CHECK(heap_in_use() - warm, 0);

    int mine = 0, total = 0;
    MPI_Request persistent;
    MPI_Allreduce_init(&mine, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &persistent);
    form = NONBLOCKING;
    MPI_Op own_sum;
    MPI_Op_create(add, 1, &own_sum);
    for (int count = 1; count <= SHAPES / 3; count++) sum(count, count, own_sum);
    size_t full = heap_in_use();
    for (int count = SHAPES / 3; count <= SHAPES; count++) sum(count, count, count % 3 ? MPI_SUM : own_sum);
    MPI_Op_free(&own_sum);
    CHECK(heap_in_use() < full + (full - warm) / 2, 1);
    mine = rank + 1;
    MPI_Start(&persistent);
    MPI_Wait(&persistent, MPI_STATUS_IGNORE);
    CHECK(total, 3);
    MPI_Request_free(&persistent);
    return finish();
}
