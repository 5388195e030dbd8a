// The floors of collectives among eight processes that take turns on the two cores.
#include "floor.h"
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CROWD = 8, PER_CORE = CROWD / 2 }; // as in compare
enum { SLOTS = 8, SHORTEST_PIECE = 16 << 10, LONGEST_PIECE = 256 << 10, LONGEST_BLOCK = 4 << 20 };

static struct crowd {
    // What each waits for; a flag of NULL if nothing.
    struct seat {
        _Alignas(2 * LINE) struct flag *_Atomic flag;
        atomic_long value;
        pid_t pid;
    } seats[CROWD];
    struct flag arrivals, begun[2], added[2], written, read[SLOTS];
    atomic_bool cannot_attach;
    _Alignas(4096) char slots[CROWD * CROWD * (LONGEST_PIECE + LINE)];
} * crowd;

static int rank;
static size_t piece;
static char *given, *taken;

void prepare_crowd(void)
{
    crowd = map(sizeof *crowd, MAP_SHARED);
}

static bool core_is_wanted(void)
{
    for (int i = 1; i < PER_CORE; i++) {
        const struct seat *seat = &crowd->seats[rank ^ i];
        const struct flag *flag = seat->flag;
        if (!flag || flag->value >= seat->value) return true;
    }
    return false;
}

// A change of process costs more than all else, so the core goes only to one that can use it.
static void take_turns_until(struct flag *flag, long value)
{
    struct seat *seat = &crowd->seats[rank];
    atomic_store_explicit(&seat->value, value, memory_order_relaxed);
    atomic_store_explicit(&seat->flag, flag, memory_order_release);
    while (flag->value < value)
        if (core_is_wanted() && flag->value < value) sched_yield();
    atomic_store_explicit(&seat->flag, NULL, memory_order_release);
}

static void barrier(void)
{
    static long arrivals;
    crowd->arrivals.value++;
    take_turns_until(&crowd->arrivals, arrivals += CROWD);
}

static char *slot(long index)
{
    return crowd->slots + index * (roundup(piece, LINE) + LINE);
}

// From the end of the buffer, which is in the cache.
static void in_pieces(void (*move)(size_t at, size_t length))
{
    for (size_t at = (bytes - 1) / piece * piece, end = bytes; end; end = at, at -= piece) move(at, end - at);
}

static int root;

static void bcast_piece(size_t at, size_t length)
{
    static long pieces;
    long index = pieces % SLOTS, lap = pieces++ / SLOTS;
    if (rank == root) {
        take_turns_until(&crowd->read[index], lap * (CROWD - 1));
        memcpy(slot(index), given + at, length);
        post(&crowd->written, pieces);
    } else {
        take_turns_until(&crowd->written, pieces);
        memcpy(taken + at, slot(index), length);
        crowd->read[index].value++;
    }
}

// As many calls as there are roots.
static void bcasts(void)
{
    for (root = 0; root < CROWD; root++) {
        if (rank == root) write_lines(given, bytes);
        in_pieces(bcast_piece);
        if (rank != root) read_lines(taken, bytes);
    }
}

// Each core has a sum, to which its processes add in the order in which they come.
static void allreduce_piece(size_t at, size_t length)
{
    static long pieces;
    long pair = pieces++ % 2 * 2, place = crowd->begun[me].value++;
    take_turns_until(&crowd->added[me], place);
    if (place % PER_CORE)
        add(slot(pair + me), slot(pair + me), given + at, length);
    else
        memcpy(slot(pair + me), given + at, length);
    post(&crowd->added[me], place + 1);
    barrier();
    add(taken + at, slot(pair), slot(pair + 1), length);
}

static void allreduce(void)
{
    write_lines(given, bytes);
    in_pieces(allreduce_piece);
    read_lines(taken, bytes);
}

// Partners swap slots, so each writes where it has just read. `held[lane][rank]` is the slot in hand.
static unsigned char held[CROWD - 1][CROWD];
static int lanes; // partners at a time

static void alltoall_piece(size_t at, size_t length)
{
    for (int first = 1; first < CROWD; first += lanes) {
        for (int lane = 0; lane < lanes; lane++)
            memcpy(slot(held[lane][rank]), given + (rank ^ (first + lane)) * bytes + at, length);
        barrier();
        for (int lane = 0; lane < lanes; lane++) {
            unsigned char before[CROWD];
            memcpy(before, held[lane], CROWD);
            for (int i = 0; i < CROWD; i++) held[lane][i] = before[i ^ (first + lane)];
            memcpy(taken + (rank ^ (first + lane)) * bytes + at, slot(held[lane][rank]), length);
        }
    }
}

static void alltoall_in_lanes(int count)
{
    lanes = count;
    write_lines(given, CROWD * bytes);
    memcpy(taken + rank * bytes, given + rank * bytes, bytes);
    in_pieces(alltoall_piece);
    read_lines(taken, CROWD * bytes);
}

static void alltoall_at_once(void)
{
    alltoall_in_lanes(CROWD - 1);
}

static void alltoall_in_rounds(void)
{
    alltoall_in_lanes(1);
}

// One copy, by the kernel.
static void alltoall_attached(void)
{
    write_lines(given, CROWD * bytes);
    memcpy(taken + rank * bytes, given + rank * bytes, bytes);
    barrier();
    for (int i = 1; i < CROWD; i++) {
        struct iovec here = {taken + (rank ^ i) * bytes, bytes}, there = {given + rank * bytes, bytes};
        if (process_vm_readv(crowd->seats[rank ^ i].pid, &here, 1, &there, 1, 0) < 0)
            crowd->cannot_attach = 1;
    }
    read_lines(taken, CROWD * bytes);
    barrier();
}

static const struct way {
    const char *name;
    void (*step)(void);
    int blocks;     // that a process writes or reads in a step
    bool in_pieces; // the best length of those counts
} WAYS[] = {
    {"crowded_barrier", barrier, 0, false},
    {"crowded_bcasts", bcasts, CROWD, true},
    {"crowded_allreduce", allreduce, 1, true},
    {"crowded_alltoall_at_once", alltoall_at_once, CROWD, true},
    {"crowded_alltoall_in_rounds", alltoall_in_rounds, CROWD, true},
    {"crowded_alltoall_attached", alltoall_attached, CROWD, false},
    {0},
};

static double time_way(const struct way *way, size_t longest)
{
    enum { WORTH_OF_TURNS = 20000 }; // in bytes
    piece = MIN(bytes, longest);
    barrier();
    double time = time_step(way->step, WORTH_OF_TURNS + way->blocks * bytes);
    if (!way->in_pieces || longest == SHORTEST_PIECE || bytes <= SHORTEST_PIECE) return time;
    do longest /= 2;
    while (longest >= bytes);
    double shorter = time_way(way, longest);
    return MIN(time, shorter);
}

static void take_seat(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_PTRACER, meeting->pid[0]);
    crowd->seats[rank].pid = getpid();
    given = map(CROWD * bytes + LINE, MAP_PRIVATE);
    taken = map(CROWD * bytes + LINE, MAP_PRIVATE);
    fill(given, CROWD * bytes);
    for (int i = 0; i < (CROWD - 1) * CROWD; i++) held[i / CROWD][i % CROWD] = i;
}

static void measure_ways(void)
{
    for (const struct way *way = WAYS; way->name; way++) {
        if (!is_wanted(way->name)) continue;
        double time = time_way(way, LONGEST_PIECE);
        if (!rank && !(way->step == alltoall_attached && crowd->cannot_attach)) say(way->name, time);
    }
}

// Each of the two has half of the crowd on its core, and sleeps meanwhile.
void measure_crowd(void)
{
    bool wanted = false;
    for (const struct way *way = WAYS; way->name; way++) wanted |= is_wanted(way->name);
    if (!wanted || bytes > LONGEST_BLOCK) return;
    if (!me) memset(crowd, 0, offsetof(struct crowd, slots));
    fflush(stdout);
    exchange();
    pid_t children[PER_CORE];
    for (int i = 0; i < PER_CORE; i++) {
        if ((children[i] = fork()) < 0) stop("cannot fork");
        if (children[i]) continue;
        rank = me * PER_CORE + i;
        take_seat();
        measure_ways();
        exit(0);
    }
    for (int i = 0; i < PER_CORE; i++) waitpid(children[i], NULL, 0);
    exchange();
}
