// ranks: 1
// labs: none
// One thread may free a datatype while another's blocking call still waits with it, also if that thread had
// MPI to itself for long enough to be favoured.
#include "check.h"
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

enum { COUNT = 100000, STRIDE = 3, WAITING = 1, DATA };

static MPI_Datatype strided;
static int spread[COUNT * STRIDE], packed[COUNT];

static int calls_alone;
static sem_t begun;

// The other thread keeps out of MPI until then.
static void call_alone(void)
{
    for (int i = 0; i < calls_alone; i++) MPI_Barrier(MPI_COMM_SELF);
    sem_post(&begun);
}

// The empty message shows the other thread that this one is inside the call.
static void *receive(void *unused)
{
    call_alone();
    MPI_Sendrecv(NULL, 0, MPI_INT, 0, WAITING, spread, 1, strided, 0, DATA, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    return unused;
}

static void *send(void *unused)
{
    call_alone();
    MPI_Ssend(spread, 1, strided, 0, DATA, MPI_COMM_SELF);
    return unused;
}

// Returns a new datatype, which may well take the freed one's memory.
static MPI_Datatype start_and_free(pthread_t *thread, void *(*call)(void *), int first_tag)
{
    MPI_Datatype freed, successor;
    MPI_Type_vector(COUNT, 1, STRIDE, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    freed = strided;
    pthread_create(thread, NULL, call, NULL);
    sem_wait(&begun);
    if (calls_alone) usleep(20000); // so that its call begins while it is still favoured
    MPI_Probe(0, first_tag, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Type_free(&freed);
    MPI_Type_vector(COUNT, 1, STRIDE - 1, MPI_INT, &successor);
    return successor;
}

static void finish_and_compare(pthread_t thread, MPI_Datatype successor)
{
    pthread_join(thread, NULL);
    MPI_Type_free(&successor);
    for (int i = 0; i < COUNT; i++) {
        CHECK(spread[i * STRIDE], i);
        CHECK(packed[i], i);
    }
}

static void free_during_both(void)
{
    pthread_t thread;
    for (int i = 0; i < COUNT; i++) packed[i] = i, spread[i * STRIDE] = -1;

    MPI_Datatype successor = start_and_free(&thread, receive, WAITING);
    MPI_Recv(NULL, 0, MPI_INT, 0, WAITING, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Send(packed, COUNT, MPI_INT, 0, DATA, MPI_COMM_SELF);
    finish_and_compare(thread, successor);

    for (int i = 0; i < COUNT; i++) packed[i] = -1;
    successor = start_and_free(&thread, send, DATA);
    MPI_Recv(packed, COUNT, MPI_INT, 0, DATA, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    finish_and_compare(thread, successor);
}

int main(void)
{
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
    sem_init(&begun, 0, 0);
    free_during_both();
    calls_alone = 70000;
    free_during_both();
    return finish();
}
