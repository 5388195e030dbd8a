// The memory of MPI_Win_allocate and MPI_Win_allocate_shared. The members on a node share one segment, which
// holds their guards and then their parts. Other windows share only the guards.
#include "base/memory.h"
#include "boot/boot.h"
#include "engine/pause.h"
#include "mpi/comm_create.h"
#include "mpi/rma/window.h"
#include "transports/shm/segment.h"
#include "transports/transport.h"
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

// What each member tells the others after a step.
struct report {
    int64_t cause; // an errno value, or 0
    struct segment segment;
};

// Collective. Gives the lowest rank that failed, with its cause in errno, or -1.
static int first_failure(struct win *win, struct report mine, struct report *all)
{
    comm_allgather(win->comm, &mine, all, sizeof mine);
    for (int rank = 0; rank < win->size; rank++)
        if ((errno = (int)all[rank].cause)) return rank;
    return -1;
}

bool win_is_neighbor(const struct win *win, int rank)
{
    bool shares = win->flavor == MPI_WIN_FLAVOR_SHARED || transport_allowed(TRANSPORT_SHM);
    return rank == win->rank || (shares && job.node_of[win->comm->peers[rank]] == job.node);
}

// Moves a new mapping, unless it is NULL, to a multiple of `alignment`. On failure it is gone.
static void *align_mapping(void *memory, size_t bytes, size_t alignment)
{
    if (!((uintptr_t)memory % alignment)) return memory;
    size_t length = roundup(bytes, (size_t)getpagesize());
    char *room = mmap(NULL, length + alignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    size_t before = -(uintptr_t)room % alignment;
    if (room == MAP_FAILED ||
        mremap(memory, length, length, MREMAP_MAYMOVE | MREMAP_FIXED, room + before) == MAP_FAILED) {
        if (room != MAP_FAILED) munmap(room, length + alignment);
        munmap(memory, length);
        return NULL;
    }
    if (before) munmap(room, before);
    munmap(room + before + length, alignment - before);
    return room + before;
}

// Returns the segment's length, or SIZE_MAX if that is absurd. Once there is memory, it places the targets.
static size_t lay_out(struct win *win, size_t guard_count, size_t alignment, size_t spacing)
{
    // Left untouched, or a core that runs to the end of one part would fetch ahead into the next.
    enum { GAP = 64 << 10 };
    size_t at = roundup(MAX(guard_count, 1) * sizeof(struct guard), alignment);
    for (int rank = 0; rank < win->size; rank++) {
        struct target *target = &win->targets[rank];
        if (!win_is_neighbor(win, rank)) continue;
        if (at > INT64_MAX / 2 || target->size > INT64_MAX / 2) return SIZE_MAX;
        target->mapped = win->memory;
        // An empty part has an address only if it is to mark the end of the one before.
        if (win->memory && (target->size || spacing == 1)) target->base = (char *)win->memory + at;
        at += roundup((size_t)target->size + (spacing > 1 ? (size_t)MIN(target->size, GAP) : 0), spacing);
    }
    return at;
}

// Collective, with the result of first_failure().
static int share(struct win *win, size_t bytes, size_t alignment, struct report *reports)
{
    int maker = 0;
    while (!win_is_neighbor(win, maker)) maker++;
    struct report mine = {0};
    pause_postpone(1); // a restored segment would not be the file that was reported
    bool made = maker == win->rank && segment_create(&mine.segment, bytes);
    if (maker == win->rank && !made) mine.cause = errno;
    int failed = first_failure(win, mine, reports);
    if (failed < 0) {
        win->memory = align_mapping(segment_map(&reports[maker].segment, bytes), bytes, alignment);
        win->memory_bytes = bytes;
        failed = first_failure(win, (struct report){.cause = win->memory ? 0 : errno}, reports);
    }
    if (made) segment_close(&mine.segment);
    pause_postpone(-1);
    if (failed >= 0) win_free_memory(win);
    return failed;
}

static int keep_private(struct win *win, size_t alignment, struct report *reports)
{
    win->memory_bytes = (size_t)MAX(own_target(win)->size, 1);
    void *memory = mmap(NULL, win->memory_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    own_target(win)->base = win->memory =
        memory == MAP_FAILED ? NULL : align_mapping(memory, win->memory_bytes, alignment);
    return first_failure(win, (struct report){.cause = win->memory ? 0 : errno}, reports);
}

// The lowest rank that is not a neighbour, or -1.
static int first_stranger(const struct win *win)
{
    for (int rank = 0; rank < win->size; rank++)
        if (!win_is_neighbor(win, rank)) return rank;
    return -1;
}

// Collective: makes a spare segment as good as new.
static int clear(struct win *win)
{
    const struct target *own = own_target(win);
    win->guards = win->memory;
    memset(&win->guards[win->rank], 0, sizeof *win->guards);
    if (win_allocates(win->flavor) && own->size) memset(own->base, 0, (size_t)own->size);
    return win_barrier(win);
}

int win_share_guards(struct win *win)
{
    if (first_stranger(win) >= 0) return MPI_SUCCESS;
    size_t bytes = (size_t)win->size * sizeof *win->guards;
    if (win_take_spare(win, bytes, 1)) return clear(win);
    struct report *reports = allocate_zeroed((size_t)win->size, sizeof *reports);
    share(win, bytes, 1, reports);
    win->guards = win->memory;
    free(reports);
    return MPI_SUCCESS;
}

int win_allocate_memory(struct win *win, bool contiguous, size_t alignment)
{
    alignment = MAX(alignment, (size_t)getpagesize());
    int stranger = first_stranger(win);
    bool must_share = win->flavor == MPI_WIN_FLAVOR_SHARED && win->size > 1;
    if (must_share && stranger >= 0)
        return fail(MPI_ERR_RMA_SHARED, "rank %d of comm is on another node: use MPI_Comm_split_type",
                    stranger);
    size_t guard_count = stranger < 0 ? (size_t)win->size : 0, spacing = contiguous ? 1 : alignment;
    size_t bytes = lay_out(win, guard_count, alignment, spacing);
    if (guard_count && win_take_spare(win, bytes, alignment)) {
        lay_out(win, guard_count, alignment, spacing);
        win->direct = true;
        return clear(win);
    }
    struct report *reports = allocate_zeroed((size_t)win->size, sizeof *reports);
    int failed = share(win, bytes, alignment, reports);
    lay_out(win, guard_count, alignment, spacing);
    if (guard_count) win->guards = win->memory;
    win->direct = win->guards;
    if (failed >= 0 && !must_share) failed = keep_private(win, alignment, reports);
    int cause = errno;
    free(reports);
    if (failed < 0) return MPI_SUCCESS;
    return fail(cause == ENOMEM || !must_share ? MPI_ERR_NO_MEM : MPI_ERR_RMA_SHARED,
                "rank %d cannot map the window's memory: %s", failed, strerror(cause));
}

void win_free_memory(struct win *win)
{
    if (win->memory && !win_keep_spare(win)) munmap(win->memory, win->memory_bytes);
    win->memory = NULL;
}
