// Splitting and merging communicators, by one allgather.
#include "base/memory.h"
#include "boot/boot.h"
#include "core/communicators.h"
#include "mpi/comm_create.h"
#include "mpi/scratch.h"

struct ballot {
    int color, key;
    union {
        uint64_t id; // as it is cast
        struct {
            int position; // among everyone
            bool remote;
        }; // as it is counted
    };
};

static int compare_ballots(const void *left, const void *right)
{
    const struct ballot *one = left, *other = right;
    if (one->remote != other->remote) return one->remote - other->remote;
    if (one->key != other->key) return one->key < other->key ? -1 : 1;
    return one->position - other->position;
}

// The team of those that gave `color`, or NULL if that leaves an intercommunicator with no remote group.
static struct team *count_ballots(struct comm *parent, struct ballot *ballots, int color, bool merge)
{
    const struct team *all = comm_everyone(parent)->team;
    int start = comm_local_start(parent), count = 0, remote_count = 0, rank = 0;
    for (int i = 0; i < all->size; i++) {
        if (ballots[i].color != color) continue;
        bool remote = !merge && (i < start || i >= start + parent->size);
        ballots[count++] = (struct ballot){.key = ballots[i].key, .position = i, .remote = remote};
        remote_count += remote;
    }
    if (comm_is_inter(parent) && !merge && remote_count == 0) return NULL;
    qsort(ballots, (size_t)count, sizeof *ballots, compare_ballots);
    SCRATCH(space);
    int *processes = scratch_take(&space, count);
    for (int i = 0; i < count; i++) {
        processes[i] = all->processes[ballots[i].position];
        if (ballots[i].position == all->rank) rank = i;
    }
    struct team *team = team_create(rank, count - remote_count, remote_count, processes, NULL);
    scratch_release(&space);
    return team;
}

// With `merge`, an intercommunicator's two groups count as one.
static int split(struct comm *parent, int color, int key, bool merge, struct comm **newcomm)
{
    struct ballot mine = {.color = color, .key = key, .id = comm_fresh_id()};
    struct ballot *ballots = reallocate(NULL, (size_t)comm_everyone(parent)->team->size, sizeof mine);
    int error = comm_allgather(parent, &mine, ballots, sizeof mine);
    uint64_t id = error ? 0 : ballots[0].id;
    struct team *team = error || color == MPI_UNDEFINED ? NULL : count_ballots(parent, ballots, color, merge);
    *newcomm = team ? comm_create_child(parent, team, id) : NULL;
    free(ballots);
    return error;
}

// Each job numbers its nodes and ranks from 0, so the colour is the position of the first such member.
int comm_color(struct comm *comm, enum likeness likeness)
{
    const struct team *all = comm_everyone(comm)->team;
    int first = likeness == LIKE_PROCESS ? all->rank : 0;
    while (all->processes[first] >= job.size ||
           (likeness == LIKE_NODE && job.node_of[all->processes[first]] != job.node))
        first++;
    return first;
}

int comm_split(struct comm *parent, int color, int key, struct comm **newcomm)
{
    return split(parent, color, key, false, newcomm);
}

int core_intercomm_merge(struct comm *intercomm, int high, struct comm **newintracomm)
{
    return split(intercomm, 0, high != 0, true, newintracomm);
}
