// ranks: 1 2 5 64
// env: WEFT_COLL_ALLTOALL=pairwise
// MPI_Dist_graph_create brings each edge to its two ends, whoever gave it, and talks to few other ranks.
#include "counter.h"

enum { MANY = 30000 };

// Rank r gives `count` edges from r + shift to the rank after that, with the weights r, r + 1 and so on.
static void ring_given_by_strangers(int shift, int count)
{
    static int destinations[MANY], weights[MANY], sources[MANY], source_weights[MANY];
    int source = (rank + shift) % size, in, out;
    for (int i = 0; i < count; i++) destinations[i] = (source + 1) % size, weights[i] = rank + i;
    MPI_Comm graph;
    MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &source, &count, destinations, weights, MPI_INFO_NULL, 0,
                          &graph);
    MPI_Dist_graph_neighbors_count(graph, &in, &out, &(int){0});
    CHECK(in, count);
    CHECK(out, count);
    MPI_Dist_graph_neighbors(graph, count, sources, source_weights, count, destinations, weights);
    int giver = (rank + size - shift % size) % size;
    for (int i = 0; i < count; i++) {
        CHECK(destinations[i], (rank + 1) % size);
        CHECK(weights[i], giver + i);
        CHECK(sources[i], (rank + size - 1) % size);
        CHECK(source_weights[i], (giver + size - 1) % size + i);
    }
    MPI_Comm_free(&graph);
}

// Edges between two vertices come in the order of those who gave them.
static void everyone_gives_the_same_edge(void)
{
    int ends[64], weights[64], last = size - 1;
    MPI_Comm graph;
    MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &(int){0}, &(int){1}, &last, &rank, MPI_INFO_NULL, 0, &graph);
    MPI_Dist_graph_neighbors(graph, rank == last ? size : 0, ends, weights, rank ? 0 : size, ends, weights);
    for (int i = 0; (rank == 0 || rank == last) && i < size; i++) CHECK(weights[i], i);
    MPI_Comm_free(&graph);
}

// Barriers and broadcasts may have hubs, but most ranks hear of few others. In this alltoall, they would of
// all.
static void few_ranks_are_met(void)
{
    struct counter met = counter_start("peers");
    ring_given_by_strangers(3, 2);
    unsigned long long peers = counter_stop(met);
    MPI_Allreduce(MPI_IN_PLACE, &peers, 1, MPI_UNSIGNED_LONG_LONG, MPI_SUM, MPI_COMM_WORLD);
    CHECK(peers / size <= 20, 1);
}

int main(void)
{
    begin();
    few_ranks_are_met();
    for (int shift = 0; shift < 8; shift++) ring_given_by_strangers(shift, shift % 3);
    ring_given_by_strangers(1, size < 64 ? MANY : 1);
    everyone_gives_the_same_edge();
    return finish();
}
