// The library's counters and levels, read through the tool interface.
#pragma once
#include "check.h"

struct counter {
    MPI_T_pvar_session session;
    MPI_T_pvar_handle handle;
};

static inline struct counter counter_start(const char *name)
{
    struct counter counter;
    int index, unused;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &unused);
    MPI_T_pvar_session_create(&counter.session);
    CHECK(MPI_T_pvar_get_index(name, MPI_T_PVAR_CLASS_COUNTER, &index), MPI_SUCCESS);
    MPI_T_pvar_handle_alloc(counter.session, index, NULL, &counter.handle, &unused);
    MPI_T_pvar_start(counter.session, counter.handle);
    return counter;
}

// Since its start.
static inline unsigned long long counter_read(struct counter counter)
{
    unsigned long long value;
    CHECK(MPI_T_pvar_read(counter.session, counter.handle, &value), MPI_SUCCESS);
    return value;
}

static inline unsigned long long counter_stop(struct counter counter)
{
    unsigned long long value = counter_read(counter);
    MPI_T_pvar_session_free(&counter.session);
    MPI_T_finalize();
    return value;
}

// A level needs no start, but the caller must have initialised the tool interface.
static inline unsigned long long level(const char *name)
{
    MPI_T_pvar_session session;
    MPI_T_pvar_handle handle;
    int index, count;
    unsigned long long value = 0;
    CHECK(MPI_T_pvar_get_index(name, MPI_T_PVAR_CLASS_LEVEL, &index), MPI_SUCCESS);
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count);
    CHECK(MPI_T_pvar_read(session, handle, &value), MPI_SUCCESS);
    MPI_T_pvar_session_free(&session);
    return value;
}
