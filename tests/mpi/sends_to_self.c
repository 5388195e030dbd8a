// ranks: 1
// labs: none
// A message to the sender itself may be copied straight into its receive, but never passes an earlier one.
#include "errors.h"

enum { WORDS = 100000 };

static int out[2 * WORDS], in[2][2 * WORDS];

static void short_then_long(int words)
{
    MPI_Request receives[2];
    MPI_Status statuses[2];
    int counts[2];
    for (int i = 0; i < 2; i++) MPI_Irecv(in[i], words, MPI_INT, 0, 0, MPI_COMM_WORLD, &receives[i]);
    MPI_Send(out, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    MPI_Send(out + 1, words, MPI_INT, 0, 0, MPI_COMM_WORLD);
    MPI_Waitall(2, receives, statuses);
    for (int i = 0; i < 2; i++) MPI_Get_count(&statuses[i], MPI_INT, &counts[i]);
    CHECK(counts[0], 1);
    CHECK(counts[1], words);
    for (int i = 0; i < words; i++) CHECK(in[1][i], i + 1);
}

static void into_every_other(int words, int room)
{
    MPI_Datatype spaced;
    MPI_Status status;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    for (int i = 0; i < 2 * WORDS; i++) in[0][i] = -1;
    int error =
        MPI_Sendrecv(out, words, MPI_INT, 0, 7, in[0], room, spaced, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    CHECK(class_of(error), room < words ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    CHECK(status.MPI_TAG, 7);
    for (int i = 0; i < 2 * WORDS; i++)
        CHECK(in[0][i], i % 2 || i / 2 >= words || i / 2 >= room ? -1 : i / 2);
    MPI_Type_free(&spaced);
}

int main(void)
{
    begin_returning_errors();
    for (int i = 0; i < 2 * WORDS; i++) out[i] = i;
    for (int words = 99; words < WORDS; words *= 10) {
        short_then_long(words);
        for (int room = words - 1; room <= words + 1; room++) into_every_other(words, room);
    }
    return finish();
}
