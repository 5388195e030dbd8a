// ranks: 2
// env: WEFT_EAGER_LIMIT=1024
// labs: none
// However many short messages have just gone at once, one past the limit waits for its receive.
#include "check.h"

enum { STREAM = 100, SHORT = 600, LONG = 3000 };

int main(void)
{
    static char data[LONG];
    begin();
    if (rank == 0) {
        MPI_Request request;
        int done;
        for (int i = 0; i < STREAM; i++) MPI_Send(data, SHORT, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        MPI_Isend(data, LONG, MPI_BYTE, 1, 1, MPI_COMM_WORLD, &request);
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        CHECK(done, 0);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        for (int i = 0; i < STREAM; i++)
            MPI_Recv(data, SHORT, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Recv(data, LONG, MPI_BYTE, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return finish();
}
