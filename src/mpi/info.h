// Info objects: keys with values, in the order in which they were first set.
#pragma once
#include "base/list.h"
#include "mpi/handle.h"

struct hint {
    struct link link;
    char *key, *value;
    char *later_value; // to free(), once the first has been replaced
};

struct info {
    struct object object;
    int count;
    struct link hints;
    void *by_key;        // a tree of the same ones, once they are many
    struct link *cursor; // where the last search by number ended, since programs count up or down; or NULL
    int cursor_number;
};

extern INTERNAL struct handle_table info_handles;

// Wherever an info object is only read, NULL stands for an empty one.
struct info *info_copy(const struct info *info);
void info_release(struct info *info);
// The first for NULL, and NULL after the last.
const struct hint *info_next(const struct info *info, const struct hint *hint);
// NULL if the key is not set.
const char *info_get(const struct info *info, const char *key);
bool info_is_true(const struct info *info, const char *key);
#define ALIGNMENT_KEY "mpi_minimum_memory_alignment"
// 1 if that is not set, and 0 if it is not a power of two.
int64_t info_alignment(const struct info *info);
void info_set(struct info *info, const char *key, const char *value);
void info_set_number(struct info *info, const char *key, int64_t value);
// A new one that says which kinds of memory the library can use.
struct info *info_of_memory_kinds(void);

// Fills in MPI_INFO_ENV, once the job is known.
void info_describe_environment(int argc, char **argv);
