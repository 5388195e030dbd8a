// ranks: 13
// labs: none
// The algorithms for ranks that share cores must give the bits of those that they stand in for.
#include "check.h"

enum { SHORT = 64, COUNT = 301 };

static void sum_by(MPI_Comm comm, const char *rule, int count, const double *terms, double *sums)
{
    MPI_Info info;
    MPI_Comm ruled;
    MPI_Info_create(&info);
    MPI_Info_set(info, "weft_coll_allreduce", rule);
    MPI_Comm_dup_with_info(comm, info, &ruled);
    MPI_Allreduce(terms, sums, count, MPI_DOUBLE, MPI_SUM, ruled);
    MPI_Comm_free(&ruled);
    MPI_Info_free(&info);
}

static double terms[COUNT];

static int count_unequal(MPI_Comm comm, const char *one_rule, const char *other_rule, int count)
{
    double one[COUNT], other[COUNT];
    sum_by(comm, one_rule, count, terms, one);
    sum_by(comm, other_rule, count, terms, other);
    int unequal = 0;
    for (int i = 0; i < count; i++) unequal += one[i] != other[i];
    return unequal;
}

int main(void)
{
    begin();
    srand48(rank + 1);
    for (int i = 0; i < COUNT; i++) terms[i] = 1 / (drand48() - 0.5);
    for (int members = 2; members <= size; members++) {
        MPI_Comm comm;
        MPI_Comm_split(MPI_COMM_WORLD, rank < members, 0, &comm);
        for (int radix = 2; radix <= 5; radix++) {
            char recursive[32], hub[32];
            snprintf(recursive, sizeof recursive, "recursive:radix=%d", radix);
            snprintf(hub, sizeof hub, "hub:radix=%d", radix);
            CHECK(count_unequal(comm, recursive, hub, SHORT), 0);
            CHECK(count_unequal(comm, recursive, hub, COUNT), 0);
        }
        CHECK(count_unequal(comm, "rabenseifner", "hub:radix=2", COUNT), 0);
        CHECK(count_unequal(comm, "flat", "sliced_hub", COUNT), 0);
        CHECK(count_unequal(comm, "circulant", "circulant_hub", COUNT), 0);
        MPI_Comm_free(&comm);
    }
    // These terms do show a change of brackets.
    CHECK(count_unequal(MPI_COMM_WORLD, "hub:radix=2", "hub:radix=5", SHORT) > 0, 1);
    return finish();
}
