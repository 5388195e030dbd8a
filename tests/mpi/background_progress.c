// ranks: 2 3 5
// Operations finish while ranks stay outside MPI. A rank watches its buffer and makes no call until the
// result is there, so without background progress this would never end.
#include "check.h"
#include <fenv.h>
#include <pthread.h>
#include <unistd.h>

enum { LONG = 150001 };
static double in[LONG], out[LONG];

static void await_outside_mpi(const volatile double *where, double wanted)
{
    while (*where != wanted) usleep(200);
}

static void allreduce(int count, int absent_ranks)
{
    double ranks_sum = size * (size - 1) / 2.0;
    for (int i = 0; i < count; i++) in[i] = rank + i + 0.5, out[i] = -1;
    MPI_Request request;
    MPI_Iallreduce(in, out, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
    for (int i = 0; rank < absent_ranks && i < count; i++)
        await_outside_mpi(&out[i], ranks_sum + size * (i + 0.5));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < count; i++) CHECK(out[i] == ranks_sum + size * (i + 0.5), 1);
}

static void strided_message(void)
{
    MPI_Datatype every_other;
    MPI_Type_vector(LONG / 2, 1, 2, MPI_DOUBLE, &every_other);
    MPI_Type_commit(&every_other);
    for (int i = 0; i < LONG; i++) in[i] = i + rank, out[i] = -1;
    int previous = (rank + size - 1) % size;
    MPI_Request requests[2];
    MPI_Isend(in, 1, every_other, (rank + 1) % size, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(out, LONG / 2, MPI_DOUBLE, previous, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Type_free(&every_other);
    for (int i = 0; i < LONG / 2; i++) await_outside_mpi(&out[i], 2 * i + previous);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

// The helper first leaves these to the program, which here never comes back for them.
static void long_receives_alone(int parts)
{
    int count = LONG / parts;
    MPI_Request requests[parts];
    for (int i = 0; i < LONG; i++) in[i] = i + parts, out[i] = -1;
    for (int i = 0; rank == 0 && i < parts; i++)
        MPI_Irecv(out + i * count, count, MPI_DOUBLE, 1, i, MPI_COMM_WORLD, &requests[i]);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) usleep(2000);
    for (int i = 0; rank == 1 && i < parts; i++)
        MPI_Send(in + i * count, count, MPI_DOUBLE, 0, i, MPI_COMM_WORLD);
    if (rank) return;
    for (int i = 0; i < parts * count; i++) await_outside_mpi(&out[i], i + parts);
    MPI_Waitall(parts, requests, MPI_STATUSES_IGNORE);
}

// Only rounding upwards lifts this sum above 1.
static void rounding_mode(void)
{
    fesetround(FE_UPWARD);
    in[0] = rank == 0 ? 1 : 0x1p-80;
    out[0] = 0;
    MPI_Request request;
    MPI_Iallreduce(in, out, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
    while (*(volatile double *)out < 1) usleep(200);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    fesetround(FE_TONEAREST);
    CHECK(out[0] > 1, 1);
}

static pthread_t program;
static int inside_mpi, stray_calls;

static void add(void *left, void *right, int *count, MPI_Datatype *datatype)
{
    (void)datatype;
    stray_calls += !inside_mpi || !pthread_equal(pthread_self(), program);
    for (int i = 0; i < *count; i++) ((double *)right)[i] += ((double *)left)[i];
}

static void users_operation_stays_on_users_thread(void)
{
    MPI_Op op;
    MPI_Op_create(add, 1, &op);
    program = pthread_self();
    for (int i = 0; i < LONG; i++) in[i] = i;
    MPI_Request request;
    inside_mpi = 1;
    MPI_Iallreduce(in, out, LONG, MPI_DOUBLE, op, MPI_COMM_WORLD, &request);
    inside_mpi = 0;
    usleep(30000);
    inside_mpi = 1;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(stray_calls, 0);
    CHECK(out[LONG - 1], size * (LONG - 1));
    MPI_Op_free(&op);
}

int main(void)
{
    begin();
    for (int count = 1; count <= LONG; count += LONG - 1) {
        allreduce(count, 1);
        allreduce(count, size);
    }
    strided_message();
    long_receives_alone(1);
    long_receives_alone(4);
    rounding_mode();
    users_operation_stays_on_users_thread();
    return finish();
}
