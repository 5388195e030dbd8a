#include "topo/comm/survey.h"
#include "base/log.h"
#include "boot/boot.h"
#include "topo/comm/exchange.h"
#include "topo/machine/whereabouts.h"

enum { NOT_YET = -1 };

static struct core_seat *table;
static int processors = NOT_YET;

static void discover_once(void)
{
    if (processors != NOT_YET) return;
    table = hardware_discover(&processors);
    if (!table) log_job_warning("sockets, NUMA nodes and caches are unknown, because %s", failure_text());
}

struct core_seat own_seat(void)
{
    discover_once();
    return hardware_seat(table, processors);
}

int shared_seat(struct comm *node, struct core_seat *seat)
{
    if (node->rank == 0) discover_once();
    int count = processors, error = comm_bcast(node, &count, sizeof count, 0);
    if (error) return error;
    struct core_seat *copy = duplicate(table, node->rank ? 0 : count * sizeof *copy);
    copy = reallocate(copy, count, sizeof *copy);
    error = comm_bcast(node, copy, count * sizeof *copy, 0);
    if (!error) *seat = hardware_seat(copy, count);
    if (!error && processors == NOT_YET)
        table = copy, processors = count;
    else
        free(copy);
    return error;
}

// Numbered in the order of their lowest ranks.
static struct places node_places(const struct comm *comm, int count)
{
    struct places places = {.count = count};
    int *labels = places_add_level(&places, LEVEL_NODE),
        *seen_as = allocate_zeroed(job.node_count + job.other_nodes, sizeof(int));
    for (int rank = 0, nodes = 0; rank < count; rank++) {
        int *number = &seen_as[job.node_of[comm->peers[rank]]];
        if (!*number) *number = ++nodes;
        labels[rank] = *number - 1;
    }
    free(seen_as);
    return places;
}

struct places known_places(const struct comm *comm, int count)
{
    struct places places = node_places(comm, count);
    int *switches =
        job_switch_of && !comm->context.team->spans_jobs ? places_add_level(&places, LEVEL_SWITCH) : NULL;
    for (int rank = 0; switches && rank < count; rank++)
        switches[rank] = job_switch_of[job.node_of[comm->peers[rank]]];
    return places;
}

// The processes that are not bound inside any one of a level's parts count as one more part.
static void add_seats(struct places *places, const struct core_seat *seats)
{
    static const enum resource resources[LEVEL_COUNT] = {
        [LEVEL_SOCKET] = RESOURCE_PACKAGE, [LEVEL_NUMA] = RESOURCE_NUMA, [LEVEL_CACHE] = RESOURCE_L3};
    for (enum level level = LEVEL_SOCKET; level < LEVEL_COUNT; level++) {
        int *labels = places_add_level(places, level);
        for (int rank = 0; rank < places->count; rank++)
            labels[rank] = MAX(seats[rank].within[resources[level]] + 1, 0);
    }
}

int survey_places(struct comm *comm, int count, struct places *places)
{
    *places = (struct places){0};
    const struct team *team = comm->context.team;
    // Rank 0 then speaks for the only node.
    bool whole = count == comm->size && team->nodes.count == 1 && !team->spans_jobs;
    struct comm *node = whole ? comm : NULL;
    int color = comm->rank < count ? comm_color(comm, LIKE_NODE) : MPI_UNDEFINED;
    int error = whole ? MPI_SUCCESS : comm_split(comm, color, 0, &node);
    bool takes_part = node, leads = node && node->rank == 0;
    struct core_seat seat, *seats = NULL;
    struct node_report report = leads ? own_node_report() : (struct node_report){0}, *reports = NULL;
    size_t seat_count, nodes = 1;
    if (node) error = shared_seat(node, &seat);
    if (node && !whole) comm_release(node);
    if (!error) error = gather_items(comm, &seat, takes_part, sizeof seat, (void **)&seats, &seat_count);
    if (!error && !whole)
        error = gather_items(comm, &report, leads, sizeof report, (void **)&reports, &nodes);
    if (!error && comm->rank == 0) {
        *places = node_places(comm, count);
        places_add_reported_switches(places, whole ? &report : reports, (int)nodes);
        add_seats(places, seats);
    }
    free(reports);
    free(seats);
    return error;
}
