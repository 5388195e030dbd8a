// Attributes, for any kind of object. `owner` is that object, whose handle the program's callbacks are given.
#pragma once
#include "mpi/handle.h"

typedef int attribute_copy_caller(any_function *function, uint32_t owner, uint32_t keyval, void *extra_state,
                                  void *value, void **copy, int *flag);
typedef int attribute_delete_caller(any_function *function, uint32_t owner, uint32_t keyval, void *value,
                                    void *extra_state);

// Its handle works until its last attribute has gone, because callbacks use it after the program has freed
// it.
struct keyval {
    struct object object;
    enum handle_kind suits;
    bool freed;
    struct callback on_copy, on_delete; // a function may be NULL
    void *extra_state;
    bool boxed; // its extra state
};

extern INTERNAL struct handle_table keyval_handles;

int keyval_create(enum handle_kind suits, struct callback on_copy, struct callback on_delete,
                  struct keyval **result, void *extra_state);
int keyval_free(enum handle_kind kind, struct keyval **keyval);
// Makes the predefined ones. Their values are for each kind of object to give.
void keyvals_start(void);
struct keyval *keyval_find_predefined(uintptr_t value);

// handle_find(), for them too.
static inline struct keyval *keyval_find(const struct handle_table *table, uintptr_t value)
{
    struct keyval *keyval = handle_find(table, value);
    return likely(keyval) ? keyval : keyval_find_predefined(value);
}

// Starts as zero.
struct attributes {
    struct attribute *newest;
    int count;
    void *by_keyval; // a tree of the same ones, once they are many
};

int attributes_get(const struct attributes *attributes, enum handle_kind kind, const struct keyval *keyval,
                   void **value, int *flag);
int attributes_set(struct attributes *attributes, enum handle_kind kind, const void *owner,
                   struct keyval *keyval, void *value);
int attributes_delete(struct attributes *attributes, enum handle_kind kind, const void *owner,
                      struct keyval *keyval);
// If a callback fails, `copies` holds those made so far.
int attributes_copy(const struct attributes *attributes, const void *owner, struct attributes *copies);
// Deletes the newest first. If a callback fails, its attribute and the older ones stay, unless `regardless`.
int attributes_clear(struct attributes *attributes, const void *owner, bool regardless);
