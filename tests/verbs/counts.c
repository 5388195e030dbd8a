// Counts that do not depend on the emulator, for any MPI library, with ranks in two guests by turns: the
// packets that pass rank 0's Soft-RoCE device for each call, and the instructions from MPI_Send to the verbs
// provider: `verbs_counts BYTES CALLS`. Short broadcasts and reductions are made 16 times as often, since
// their credits need a packet of their own only now and then.
#include "../mpi/check.h"
#include <dlfcn.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

enum { MOST_BYTES = 64 << 10, MOST_RANKS = 8, STEPPED_SENDS = 64 };
enum call { PING_PONG, BARRIER, BCAST, REDUCE, ALLREDUCE, ALLGATHER, ALLTOALL, CALLS };

static char out[MOST_RANKS * MOST_BYTES], in[MOST_RANKS * MOST_BYTES];
static MPI_Request request = MPI_REQUEST_NULL;

// Unlike COLL, this keeps a persistent request for the next call.
#define REPEATED(name, iname, ...)                                                                           \
    (form == BLOCKING              ? MPI_##name(__VA_ARGS__)                                                 \
     : form == NONBLOCKING         ? MPI_##iname(__VA_ARGS__, &request)                                      \
     : request == MPI_REQUEST_NULL ? MPI_##name##_init(__VA_ARGS__, MPI_INFO_NULL, &request)                 \
                                   : MPI_SUCCESS)

static void ping_pong(void)
{
    if (rank == 1) MPI_Recv(in, 8, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank <= 1) MPI_Send(out, 8, MPI_CHAR, !rank, 0, MPI_COMM_WORLD);
    if (rank == 0) MPI_Recv(in, 8, MPI_CHAR, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void make_call(enum call call, int bytes)
{
    MPI_Comm all = MPI_COMM_WORLD;
    switch (call) {
    case PING_PONG: ping_pong(); return;
    case BARRIER: REPEATED(Barrier, Ibarrier, all); break;
    case BCAST: REPEATED(Bcast, Ibcast, in, bytes, MPI_CHAR, 1, all); break;
    case REDUCE: REPEATED(Reduce, Ireduce, out, in, bytes / 8, MPI_DOUBLE, MPI_SUM, 0, all); break;
    case ALLREDUCE: REPEATED(Allreduce, Iallreduce, out, in, bytes / 8, MPI_DOUBLE, MPI_SUM, all); break;
    case ALLGATHER: REPEATED(Allgather, Iallgather, out, bytes, MPI_CHAR, in, bytes, MPI_CHAR, all); break;
    default: REPEATED(Alltoall, Ialltoall, out, bytes, MPI_CHAR, in, bytes, MPI_CHAR, all);
    }
    if (form == PERSISTENT) MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static long read_counter(const char *name)
{
    char text[128];
    snprintf(text, sizeof text, "/sys/class/infiniband/rxe0/ports/1/hw_counters/%s", name);
    FILE *file = fopen(text, "r");
    CHECK(file && fgets(text, sizeof text, file), 1);
    fclose(file);
    return strtol(text, NULL, 10);
}

// Rank 0 reads the counters once the last acknowledgement is in, and only then do the others go on.
static long packets_so_far(void)
{
    long packets = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    for (long before = -1; rank == 0 && packets != before;) {
        usleep(20000);
        before = packets;
        packets = read_counter("sent_pkts") + read_counter("rcvd_pkts");
    }
    MPI_Bcast(&packets, 1, MPI_LONG, 0, MPI_COMM_WORLD);
    return packets;
}

static long retries_so_far(void)
{
    return rank ? 0 : read_counter("completer_retry_err") + read_counter("duplicate_request");
}

// A guest that had to wait for a core makes the other send again, and then the count is taken again.
static long packets_of(enum call call, int bytes, int calls)
{
    enum { MOST_TRIES = 20 };
    for (int tries = 1;; tries++) {
        long retries = retries_so_far(), before = packets_so_far();
        for (int made = 0; made < calls; made++) make_call(call, bytes);
        long packets = packets_so_far() - before;
        retries = retries_so_far() - retries;
        MPI_Bcast(&retries, 1, MPI_LONG, 0, MPI_COMM_WORLD);
        if (!retries) return packets;
        if (tries == MOST_TRIES)
            check(retries, 0, "packets that were sent again in every try", __FILE__, __LINE__);
    }
}

// The measurement's own packets are those that it finds for no calls, at best.
static long own_packets(void)
{
    long least = packets_of(PING_PONG, 8, 0);
    for (int tries = 0; tries < 4; tries++) {
        long packets = packets_of(PING_PONG, 8, 0);
        least = packets < least ? packets : least;
    }
    return least;
}

static void count_packets(enum call call, int bytes, int calls, long own)
{
    static const char *const names[] = {"ping-pong", "barrier",   "bcast",   "reduce",
                                        "allreduce", "allgather", "alltoall"};
    if (rank == 0) printf("%-10s %6d B", names[call], call == BARRIER ? 0 : bytes);
    for (form = BLOCKING; form < (call == PING_PONG ? NONBLOCKING : FORMS); form++) {
        for (int made = 0; made < calls / 4; made++) make_call(call, bytes);
        long packets = packets_of(call, bytes, calls) - own;
        if (rank == 0) printf(" %12.3f", (double)packets / calls);
        if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);
    }
    if (rank == 0) puts("");
    fflush(stdout);
}

#if defined(__x86_64__)
enum { TRAP_FLAG = 0x100, MOST_STEPS = 4000 };
static void *volatile steps[MOST_STEPS];
static volatile int step_count;

static void step(int signal, siginfo_t *information, void *context)
{
    (void)information;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (signal == SIGTRAP) steps[step_count++] = (void *)registers[REG_RIP];
    registers[REG_EFL] &= ~TRAP_FLAG;
    if (signal != SIGUSR2 && step_count < MOST_STEPS) registers[REG_EFL] |= TRAP_FLAG;
}

// The first step from `from` on that is in a library with `name` in its path.
static int first_step_in(const char *name, int from)
{
    for (Dl_info place; from < step_count; from++)
        if (dladdr(steps[from], &place) && strstr(place.dli_fname, name)) break;
    return from;
}

static int steps_to_the_post(void)
{
    step_count = 0;
    raise(SIGUSR1);
    MPI_Send(out, 8, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
    raise(SIGUSR2);
    MPI_Recv(in, 8, MPI_CHAR, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    int start = first_step_in("libmpi", 0), post = first_step_in("librxe", start);
    CHECK(post < step_count, 1);
    return post - start;
}

static void count_instructions(void)
{
    struct sigaction action = {.sa_sigaction = step, .sa_flags = SA_SIGINFO};
    for (const int *number = (const int[]){SIGTRAP, SIGUSR1, SIGUSR2, 0}; *number; number++)
        sigaction(*number, &action, NULL);
    int total = 0, least = MOST_STEPS, most = 0;
    for (int round = 0; round < STEPPED_SENDS; round++) {
        if (rank == 1) {
            ping_pong();
            continue;
        }
        int count = steps_to_the_post();
        total += count;
        least = count < least ? count : least;
        most = count > most ? count : most;
    }
    if (rank == 0)
        printf("MPI_Send of 8 B to the post: %.1f instructions, from %d to %d\n",
               (double)total / STEPPED_SENDS, least, most);
}
#else
static void count_instructions(void)
{
    if (rank == 0) puts("instructions are counted on x86-64 only");
}
#endif

int main(int argc, char **argv)
{
    begin();
    CHECK(argc, 3);
    int bytes = (int)strtol(argv[1], NULL, 10), calls = (int)strtol(argv[2], NULL, 10);
    CHECK(size >= 2 && size <= MOST_RANKS && bytes >= 8 && bytes <= MOST_BYTES && calls >= 16, 1);
    bool is_short = bytes == 8;
    for (int made = 0; made < 64; made++) ping_pong();
    if (is_short && size == 2) count_instructions();
    long own = own_packets();
    if (rank == 0) puts("packets a call          blocking non-blocking   persistent");
    for (enum call call = is_short ? PING_PONG : BCAST; call < CALLS; call++)
        count_packets(call, bytes, is_short && (call == BCAST || call == REDUCE) ? 16 * calls : calls, own);
    return finish();
}
