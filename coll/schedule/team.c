#include "coll/schedule/team.h"
#include "base/memory.h"
#include <limits.h>
#include <string.h>

struct seat {
    int leaf, node, rank;
};

static int compare_seats(const void *left, const void *right)
{
    const struct seat *a = left, *b = right;
    return a->leaf != b->leaf   ? a->leaf - b->leaf
           : a->node != b->node ? a->node - b->node
                                : a->rank - b->rank;
}

// Renames switches and nodes after their lowest ranks, so that sorting keeps rank order wherever it can.
static struct seat *sorted_seats(const struct team *team, const int *node_of, const int *switch_of)
{
    struct seat *seats = reallocate(NULL, team->size, sizeof *seats);
    int highest = 0;
    for (int rank = 0; rank < team->size; rank++) {
        int node = node_of[team->processes[rank]];
        seats[rank] = (struct seat){switch_of ? switch_of[node] : 0, node, rank};
        highest = MAX(highest, MAX(node, seats[rank].leaf));
    }
    struct seat *lowest = reallocate(NULL, highest + 1, sizeof *lowest);
    for (int rank = team->size; rank--;) lowest[seats[rank].leaf].leaf = lowest[seats[rank].node].node = rank;
    for (int rank = 0; rank < team->size; rank++)
        seats[rank] = (struct seat){lowest[seats[rank].leaf].leaf, lowest[seats[rank].node].node, rank};
    free(lowest);
    qsort(seats, team->size, sizeof *seats, compare_seats);
    return seats;
}

static bool is_on_one_node(const struct team *team, const int *node_of)
{
    for (int rank = 1; rank < team->size; rank++)
        if (node_of[team->processes[rank]] != node_of[team->processes[0]]) return false;
    return true;
}

// The three arrays are one allocation, which begins with `ranks`.
static void place_arrays(struct nodes *nodes, int size, int *block)
{
    nodes->ranks = block;
    nodes->positions = block + size;
    nodes->starts = nodes->positions + size;
}

static size_t arrays_length(int size, int node_count)
{
    return 2 * (size_t)size + node_count + 1;
}

static void find_nodes(struct team *team, const int *node_of, const int *switch_of)
{
    struct seat *seats = is_on_one_node(team, node_of) ? NULL : sorted_seats(team, node_of, switch_of);
    int count = 1;
    for (int i = 1; seats && i < team->size; i++) count += seats[i].node != seats[i - 1].node;
    struct nodes *nodes = &team->nodes;
    *nodes = (struct nodes){.fewest = INT_MAX, .in_order = true};
    place_arrays(nodes, team->size, reallocate(NULL, arrays_length(team->size, count), sizeof(int)));
    for (int i = 0; i < team->size; i++) {
        int rank = seats ? seats[i].rank : i;
        if (!i || (seats && seats[i].node != seats[i - 1].node)) nodes->starts[nodes->count++] = i;
        if (rank == team->rank) nodes->mine = nodes->count - 1;
        nodes->positions[rank] = i;
        nodes->ranks[i] = rank;
        nodes->in_order &= rank == i;
    }
    free(seats);
    nodes->starts[nodes->count] = team->size;
    for (int node = 0; node < nodes->count; node++) {
        nodes->fewest = MIN(nodes->fewest, nodes->starts[node + 1] - nodes->starts[node]);
        nodes->most = MAX(nodes->most, nodes->starts[node + 1] - nodes->starts[node]);
    }
}

int node_holding(const struct nodes *nodes, int rank)
{
    int low = 0, high = nodes->count;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        *(nodes->starts[middle] <= nodes->positions[rank] ? &low : &high) = middle;
    }
    return low;
}

static int *copy_ranks(const int *ranks, size_t count)
{
    return duplicate(ranks, count * sizeof *ranks);
}

static struct team *without_nodes(int rank, int size, int remote_size, const int *processes,
                                  const struct neighbors *neighbors)
{
    static uint64_t last_id;
    size_t bytes = ((size_t)size + remote_size) * sizeof *processes;
    struct team *team = allocate(sizeof *team + bytes);
    *team = (struct team){.id = ++last_id,
                          .rank = rank,
                          .size = size,
                          .remote_size = remote_size,
                          .processes = memcpy(team + 1, processes, bytes),
                          .references = 1};
    if (neighbors) {
        team->neighbors = *neighbors;
        team->neighbors.sources = copy_ranks(neighbors->sources, neighbors->source_count);
        team->neighbors.destinations = copy_ranks(neighbors->destinations, neighbors->destination_count);
    }
    return team;
}

struct team *team_create_at(int rank, int size, int remote_size, const int *processes,
                            const struct neighbors *neighbors, const int *node_of, const int *switch_of)
{
    struct team *team = without_nodes(rank, size, remote_size, processes, neighbors);
    find_nodes(team, node_of, switch_of);
    return team;
}

struct team *team_copy(const struct team *team)
{
    struct team *copy =
        without_nodes(team->rank, team->size, team->remote_size, team->processes, &team->neighbors);
    copy->spans_jobs = team->spans_jobs;
    copy->nodes = team->nodes;
    place_arrays(&copy->nodes, team->size,
                 copy_ranks(team->nodes.ranks, arrays_length(team->size, team->nodes.count)));
    return copy;
}

void team_release(struct team *team)
{
    if (--team->references) return;
    free(team->rules);
    free((void *)team->neighbors.sources);
    free((void *)team->neighbors.destinations);
    free(team->nodes.ranks);
    free(team);
}
