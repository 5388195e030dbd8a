// ranks: 2
// labs: none
// MPI_T shows the messages that have come before their receives, and the memory that holds them.
#include "counter.h"

enum { MESSAGES = 3, BYTES = 500 };

static void receive_late(char *data)
{
    MPI_Probe(1, MESSAGES - 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK(level("unexpected_queue_length"), MESSAGES);
    CHECK(level("unexpected_queue_bytes") / BYTES >= MESSAGES, 1);
    for (int tag = 0; tag < MESSAGES; tag++)
        MPI_Recv(data, BYTES, MPI_CHAR, 1, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK(level("unexpected_queue_length"), 0);
    CHECK(level("unexpected_queue_bytes"), 0);
    MPI_Send(NULL, 0, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
}

int main(void)
{
    static char data[BYTES];
    MPI_T_init_thread(MPI_THREAD_SINGLE, &(int){0});
    begin();
    if (rank == 0) receive_late(data);
    for (int tag = 0; rank == 1 && tag < MESSAGES; tag++)
        MPI_Send(data, BYTES, MPI_CHAR, 0, tag, MPI_COMM_WORLD);
    // Or the last barrier's message might be counted.
    if (rank == 1) MPI_Recv(NULL, 0, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_T_finalize();
    return finish();
}
