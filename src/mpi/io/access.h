// One read or write, in any of MPI's forms. It finds its place, moves its data alone or through aggregators,
// and if it is collective ends with an agreement, unless the ranks' reaches show that all has gone well.
#pragma once
#include "engine/engine.h"
#include "mpi/io/file.h"

enum positioning { AT_OFFSET, AT_OWN_POINTER, AT_SHARED_POINTER };

// What a call asks for. A collective one at the shared pointer is an ordered one.
struct access_order {
    bool writing, collective;
    enum positioning positioning;
    int64_t offset; // in etypes
    const void *buffer;
    int64_t count;
    struct datatype *datatype;
};

// Where in the file an access lies. All numbers, since ranks exchange it, and short enough for one cache
// line.
struct reach {
    int64_t start, end, bytes, stretches;
    int32_t unfit;   // for aggregators
    int32_t settled; // the rank has moved its data already, with no error
};

// How aggregators share an access out; see windows.h.
struct windows {
    int64_t start, end; // of all that is accessed
    int64_t origin, bytes_each;
    int aggregators;
};

struct access {
    struct io_task task;
    struct completion completion; // unless it has a request
    struct file *file;
    struct access_order order;
    struct conversion conversion;
    struct span data; // in the file's form; empty once the access is known to be faulty
    int64_t place, moved;
    struct reach reach;
    struct io_verdict verdict;
    bool blocking;
    bool early; // it moves its data alone first, and then compares an empty reach
    bool heard; // the program has been told the verdict
    struct inquiry inquiry;
    struct chore chore;
    // Collective ones. The context has sequence numbers set aside, so that many can be under way at once.
    struct coll_context context;
    uint32_t number;
    int64_t etypes, etypes_so_far;
    struct windows windows;
    int64_t file_size;
    struct reach *reaches;           // of every rank
    struct aggregation *aggregation; // or NULL
    struct agreement agreement;
};

// Does all of an order that involves no other rank and no conversion. False for any other, or a faulty one.
bool access_at_once(struct file *file, const struct access_order *order, struct status *status, int *error);

// A collective one fails only where every rank would. Its other faults go into the verdict, and it still
// takes its part.
int access_create(struct file *file, const struct access_order *order, struct access **result);
// Waits for no other rank.
void access_start(struct access *access, struct completion *completion);
// The rest is for an access that is done.
int access_report(struct access *access, struct status *status);
// An error that was never reported is kept for MPI_File_close.
void access_destroy(struct access *access);

// Starts moving the data through the aggregators of its `windows`, as a child of the access's task.
void aggregation_start(struct access *access);
