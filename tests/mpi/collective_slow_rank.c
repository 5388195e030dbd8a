// ranks: 4
// labs: 4
// A slow rank is asked what it is doing, and is never taken to disagree.
#include "counter.h"
#include <string.h>
#include <unistd.h>

enum { LONG = 100000 };
static struct counter questions;
static int out[LONG], in[4 * LONG];

// Until it has been asked, and then long enough for the other askers and for the answers.
static void dawdle(int slow_rank)
{
    if (rank != slow_rank) return;
    unsigned long long before = counter_read(questions), asked = 0;
    for (int flag, turns_left = 20; turns_left; turns_left -= asked > 0) {
        MPI_Iprobe(0, 0, MPI_COMM_SELF, &flag, MPI_STATUS_IGNORE);
        asked = counter_read(questions) - before;
        usleep(10000);
    }
}

// Calls that the slow rank has not made, or has made and not started, with arguments that rightly differ.
static void many_calls_wait(MPI_Comm inter)
{
    MPI_Request persistent[2], requests[5];
    MPI_Datatype pair;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    int sum, sent[2] = {rank, rank}, across[2] = {rank, rank}, mixed[2] = {rank, rank}, ranks[4];
    int counts[4] = {0, 1, LONG, 2}, places[4] = {0, LONG, 2 * LONG, 3 * LONG};
    MPI_Comm copy;
    MPI_Allreduce_init(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &persistent[0]);
    MPI_Bcast_init(sent, 2, MPI_INT, 3, MPI_COMM_WORLD, MPI_INFO_NULL, &persistent[1]);
    MPI_Start(&persistent[rank % 2]);
    dawdle(3);
    MPI_Start(&persistent[1 - rank % 2]);
    MPI_Ibcast(mixed, rank ? 2 : 1, rank ? MPI_INT : pair, 3, MPI_COMM_WORLD, &requests[0]);
    MPI_Iallgatherv(out, counts[rank], MPI_INT, in, counts, places, MPI_INT, MPI_COMM_WORLD, &requests[1]);
    MPI_Ibcast(across, 2, MPI_INT, rank == 3 ? MPI_ROOT : rank == 1 ? MPI_PROC_NULL : 1, inter, &requests[2]);
    MPI_Igather(rank == 2 ? MPI_IN_PLACE : &rank, rank == 2 ? 77 : 1, MPI_INT,
                memcpy(ranks, (int[]){0, 0, 2, 0}, sizeof ranks), rank == 2 ? 1 : 99, MPI_INT, 2,
                MPI_COMM_WORLD, &requests[3]);
    MPI_Comm_idup(MPI_COMM_WORLD, &copy, &requests[4]);
    MPI_Waitall(2, persistent, MPI_STATUSES_IGNORE);
    MPI_Waitall(5, requests, MPI_STATUSES_IGNORE);
    CHECK(sum, 6);
    CHECK(sent[1] + mixed[1] + across[1], rank == 1 ? 7 : 9);
    CHECK(ranks[3], rank == 2 ? 3 : 0);
    for (int i = 0; i < 2; i++) MPI_Request_free(&persistent[i]);
    MPI_Comm_free(&copy);
    MPI_Type_free(&pair);
}

// Ranks that only send are in MPI_Finalize while the root still waits for a slow one.
static void others_finish_meanwhile(void)
{
    int value = rank, sum = 0;
    dawdle(0);
    MPI_Reduce(&value, &sum, 1, MPI_INT, MPI_SUM, 3, MPI_COMM_WORLD);
    CHECK(sum, rank == 3 ? 6 : 0);
}

int main(void)
{
    begin();
    questions = counter_start("questions");
    MPI_Comm half, inter;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank % 2, 0, &inter);
    many_calls_wait(inter);
    MPI_Barrier(MPI_COMM_WORLD);
    others_finish_meanwhile();
    CHECK(MPI_Finalize(), MPI_SUCCESS);
    if (rank == 0) puts("ok");
    return 0;
}
