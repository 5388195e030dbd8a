// ranks: 4 7
// labs: none
// On a crowded node, a collective gives the same result whether its meeting is held or called off.
#include "counter.h"
#include "crowd.h"
#include <fenv.h>
#include <string.h>

enum { MOST_RANKS = 7, MOST_INTS = 1201, MOST_TERMS = 20011, CALLS = 4 };
// Blocks that share a line, sums that are not cut, and sums that are.
static const int COUNTS[] = {3, 37, MOST_INTS};
enum { SENDER = 10000, ROUND = 100000 };
static struct counter meetings;
static MPI_Datatype spaced; // an int, and a gap as long

// One of the four, with values that tell the round, the sender and the receiver. Odd ranks' blocks have gaps.
// In any communicator but the world, each rank has moved down by one.
static void call_and_check(int call, int round, int count, MPI_Comm comm)
{
    static int out[MOST_RANKS * MOST_INTS], in[2 * MOST_RANKS * MOST_INTS];
    int step = 1 + rank % 2;
    MPI_Datatype type = rank % 2 ? spaced : MPI_INT;
    memset(in, 0, sizeof(int) * step * size * count);
    for (int i = 0; i < size * count; i++) out[i] = round * ROUND + rank * SENDER + i;
    if (call == 0) COLL(Barrier, Ibarrier, comm);
    if (call == 1) COLL(Allgather, Iallgather, out, count, MPI_INT, in, count, type, comm);
    if (call == 2) COLL(Alltoall, Ialltoall, out, count, MPI_INT, in, count, type, comm);
    if (call == 3) COLL(Allreduce, Iallreduce, MPI_IN_PLACE, out, count, MPI_INT, MPI_SUM, comm);
    int own;
    MPI_Comm_rank(comm, &own);
    for (int i = 0; (call == 1 || call == 2) && i < size * count; i++) {
        int sender = comm == MPI_COMM_WORLD ? i / count : (i / count + 1) % size;
        CHECK(in[i * step], round * ROUND + sender * SENDER + (call - 1) * own * count + i % count);
    }
    for (int i = 0; call == 3 && i < count; i++)
        CHECK(out[i], size * (round * ROUND + i) + size * (size - 1) / 2 * SENDER);
}

// All ranks count the same meetings as held.
static void each_call_meets(MPI_Comm comm, int count)
{
    EACH_FORM
    {
        for (int call = 0; call < CALLS; call++)
            for (unsigned long long before = counter_read(meetings), round = 0;
                 counter_read(meetings) == before; round++)
                call_and_check(call, (int)(round % 100), count, comm);
    }
}

// For about as long as the others wait before they sleep.
static void some_come_late(void)
{
    for (int round = 0; round < 300; round++) {
        if (drand48() < 0.05) usleep(lrand48() % 1000);
        form = round % FORMS;
        call_and_check(round % CALLS, round, COUNTS[round / 12 % 3], MPI_COMM_WORLD);
    }
}

static double terms[MOST_TERMS], by_messages[MOST_TERMS], met[MOST_TERMS];

// Rank 0 goes on to another meeting before any other rank has come, and so calls off both.
static void sum_by_messages(double *sums, int count)
{
    MPI_Request requests[2];
    if (rank) MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Iallreduce(terms, sums, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &requests[0]);
    MPI_Ibarrier(MPI_COMM_WORLD, &requests[1]);
    for (int to = 1; !rank && to < size; to++) MPI_Send(NULL, 0, MPI_INT, to, 0, MPI_COMM_WORLD);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void sums_have_the_same_bits(int count)
{
    unsigned long long before = counter_read(meetings);
    while (counter_read(meetings) == before)
        MPI_Allreduce(terms, met, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    sum_by_messages(by_messages, count);
    CHECK(counter_read(meetings), before + 1);
    for (int i = 0; i < count; i++) CHECK(met[i] == by_messages[i], 1);
}

static void ranks_round_differently(void)
{
    fesetround(rank % 2 ? FE_UPWARD : FE_DOWNWARD);
    for (int round = 0; round < 40; round++) {
        MPI_Allreduce(terms, round ? met : by_messages, MOST_TERMS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        for (int i = 0; round && i < MOST_TERMS; i++) CHECK(met[i] == by_messages[i], 1);
    }
    fesetround(FE_TONEAREST);
}

// Their elements have gaps, so they are packed first.
static void pairs_meet(void)
{
    static struct {
        double value;
        int rank;
    } pairs[MOST_INTS];
    for (unsigned long long before = counter_read(meetings); counter_read(meetings) == before;) {
        for (int i = 0; i < MOST_INTS; i++) pairs[i].value = i + (i % size == rank), pairs[i].rank = rank;
        MPI_Allreduce(MPI_IN_PLACE, pairs, MOST_INTS, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD);
        for (int i = 0; i < MOST_INTS; i++) CHECK(pairs[i].value == i + 1 && pairs[i].rank == i % size, 1);
    }
}

// Each rank waits in its first call until all have come to one or the other.
static void ranks_come_for_different_calls(void)
{
    MPI_Comm comms[2];
    MPI_Request requests[2];
    int ones[2] = {1, 100}, sums[2], first = rank % 2;
    for (int i = 0; i < 2; i++) MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    for (int round = 0; round < 20; round++) {
        int token = 0;
        MPI_Iallreduce(&ones[first], &sums[first], 1, MPI_INT, MPI_SUM, comms[first], &requests[0]);
        MPI_Reduce(&round, &token, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
        MPI_Bcast(&token, 1, MPI_INT, 0, MPI_COMM_WORLD);
        MPI_Iallreduce(&ones[!first], &sums[!first], 1, MPI_INT, MPI_SUM, comms[!first], &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        CHECK(sums[0], size);
        CHECK(sums[1], 100 * size);
    }
    for (int i = 0; i < 2; i++) MPI_Comm_free(&comms[i]);
}

// So odd ranks are a meeting ahead while all wait for the second barrier.
static void some_start_a_call_later(void)
{
    MPI_Comm other;
    MPI_Comm_dup(MPI_COMM_WORLD, &other);
    for (int round = 0; round < 20; round++) {
        MPI_Request first, second;
        if (rank % 2) MPI_Ibarrier(other, &first);
        MPI_Ibarrier(MPI_COMM_WORLD, &second);
        for (int done = 0; !done;) MPI_Test(&second, &done, MPI_STATUS_IGNORE);
        if (rank % 2 == 0) MPI_Ibarrier(other, &first);
        MPI_Wait(&first, MPI_STATUS_IGNORE);
        call_and_check(3, round, COUNTS[round % 3], MPI_COMM_WORLD);
    }
    MPI_Comm_free(&other);
}

// The hub finds it, as it would with no meeting.
static void other_counts_are_found(void)
{
    int zeros[2] = {0}, sums[2];
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int error = MPI_Allreduce(zeros, sums, rank == 1 ? 2 : 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank < 2) CHECK(error != MPI_SUCCESS, 1);
}

int main(void)
{
    keep_two_cpus(&(cpu_set_t){0});
    begin();
    srand48(rank + 1);
    meetings = counter_start("meetings");
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    some_come_late();
    ranks_come_for_different_calls();
    some_start_a_call_later();
    for (int i = 0; i < MOST_TERMS; i++) terms[i] = 1 / (drand48() - 0.5);
    for (int count = MOST_TERMS; count; count /= 3) sums_have_the_same_bits(count);
    pairs_meet();
    ranks_round_differently();
    MPI_Comm moved;
    MPI_Comm_split(MPI_COMM_WORLD, 0, (rank + size - 1) % size, &moved);
    for (int i = 0; i < 6; i++) each_call_meets(i % 2 ? moved : MPI_COMM_WORLD, COUNTS[i / 2]);
    MPI_Comm_free(&moved);
    other_counts_are_found();
    MPI_Type_free(&spaced);
    return finish();
}
