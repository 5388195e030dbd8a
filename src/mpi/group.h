// Groups: ordered sets of the job's processes.
#pragma once
#include "mpi/comm.h"
#include "mpi/session.h"

struct group {
    struct object object;
    int size;
    int rank;                  // this process's, or MPI_UNDEFINED
    int *processes, few[8];    // which is room enough for a rank's neighbours
    struct member *by_process; // made when it is first needed
    struct session *session;   // NULL in the world model
};

extern INTERNAL struct handle_table group_handles;

// Errors on a group go to its session's handler, while that is open.
static inline const struct subject *group_subject(const struct group *group)
{
    return group && group->session && !handle_is_hidden(group->session) ? &group->session->subject : NULL;
}

// Makes MPI_GROUP_EMPTY.
void groups_start(void);
// Copies `processes`.
struct group *group_create(int size, const int *processes, struct session *session);
void group_release(struct group *group);
// MPI_UNDEFINED if that process is not a member.
int group_rank_of(struct group *group, int process);

struct group *comm_local_group(const struct comm *comm);
int comm_check_subgroup(const struct comm *comm, const struct group *group);
