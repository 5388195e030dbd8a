#include "mpi/attribute.h"
#include "base/memory.h"
#include "base/tree.h"
#include "mpi/box.h"

struct handle_table keyval_handles = HANDLE_TABLE(HANDLES_KEYVAL, struct keyval);

struct attribute {
    struct attribute *older, *newer;
    struct keyval *keyval;
    void *value;
    bool boxed;
    bool shadowed; // by a newer one of its key
};

enum { MOST_WITHOUT_TREE = 16 };

static struct pool attribute_pool = {.bytes = sizeof(struct attribute)};

// Not in the table, since an ABI's numbers for them may be too alike for any size of it.
static const uint32_t comm_keys[] = {MPI_TAG_UB, MPI_IO,           MPI_HOST,         MPI_WTIME_IS_GLOBAL,
                                     MPI_APPNUM, MPI_LASTUSEDCODE, MPI_UNIVERSE_SIZE},
                      win_keys[] = {MPI_WIN_BASE, MPI_WIN_SIZE, MPI_WIN_DISP_UNIT, MPI_WIN_CREATE_FLAVOR,
                                    MPI_WIN_MODEL};
static struct keyval predefined[LENGTH(comm_keys) + LENGTH(win_keys)];

void keyvals_start(void)
{
    for (size_t i = 0; i < LENGTH(predefined); i++) {
        bool of_comm = i < LENGTH(comm_keys);
        predefined[i].object.handle.value = of_comm ? comm_keys[i] : win_keys[i - LENGTH(comm_keys)];
        predefined[i].object.references = 1;
        predefined[i].suits = of_comm ? HANDLES_COMM : HANDLES_WIN;
    }
}

struct keyval *keyval_find_predefined(uintptr_t value)
{
    for (size_t i = 0; i < LENGTH(predefined); i++)
        if (handle_value(&predefined[i]) == value) return &predefined[i];
    return NULL;
}

int keyval_create(enum handle_kind suits, struct callback on_copy, struct callback on_delete,
                  struct keyval **result, void *extra_state)
{
    struct keyval *keyval = *result = object_create(&keyval_handles);
    keyval->suits = suits;
    keyval->on_copy = on_copy;
    keyval->on_delete = on_delete;
    keyval->extra_state = extra_state;
    keyval->boxed = box_retain(extra_state);
    object_hand_out(keyval);
    return MPI_SUCCESS;
}

static void keyval_release(struct keyval *keyval)
{
    if (!object_release(keyval)) return;
    if (keyval->boxed) box_release(keyval->extra_state);
    handle_recycle(&keyval_handles, keyval);
}

static ALWAYS_INLINE int check(const struct keyval *keyval, enum handle_kind kind, bool changing)
{
    if (keyval->suits != kind)
        return fail(MPI_ERR_KEYVAL, "the key was made for a %s, not a %s", handle_noun(keyval->suits),
                    handle_noun(kind));
    if (changing && handle_is_predefined(keyval))
        return fail(MPI_ERR_KEYVAL, "the key is predefined, and may only be read");
    return MPI_SUCCESS;
}

int keyval_free(enum handle_kind kind, struct keyval **keyval)
{
    int error = check(*keyval, kind, true);
    if (error) return error;
    if (!(*keyval)->freed) {
        (*keyval)->freed = true;
        keyval_release(*keyval);
    }
    *keyval = NULL;
    return MPI_SUCCESS;
}

static int compare_keyvals(const void *one, const void *other)
{
    const struct attribute *left = one, *right = other;
    return (left->keyval > right->keyval) - (left->keyval < right->keyval);
}

static NO_INLINE struct attribute *find_in_tree(const struct attributes *attributes,
                                                const struct keyval *keyval)
{
    struct attribute wanted = {.keyval = (struct keyval *)keyval};
    return tree_find(&wanted, &attributes->by_keyval, compare_keyvals);
}

static ALWAYS_INLINE struct attribute *find(const struct attributes *attributes, const struct keyval *keyval)
{
    if (unlikely(attributes->by_keyval)) return find_in_tree(attributes, keyval);
    struct attribute *attribute = attributes->newest;
    while (attribute && (attribute->keyval != keyval || attribute->shadowed)) attribute = attribute->older;
    return attribute;
}

static struct attribute *create(struct attribute *older, struct keyval *keyval, void *value)
{
    struct attribute *attribute = pool_take(&attribute_pool);
    *attribute = (struct attribute){older, NULL, object_retain(keyval), value, box_retain(value), false};
    return attribute;
}

// A delete callback may have set the key again. That attribute is then found no more, but is still deleted.
static void insert(struct attributes *attributes, struct keyval *keyval, void *value)
{
    struct attribute *same = find(attributes, keyval);
    if (same) same->shadowed = true;
    struct attribute *attribute = attributes->newest = create(attributes->newest, keyval, value);
    if (attribute->older) attribute->older->newer = attribute;
    if (++attributes->count > MOST_WITHOUT_TREE && !attributes->by_keyval)
        for (struct attribute *at = attribute; at; at = at->older)
            if (!at->shadowed) tree_put(at, &attributes->by_keyval, compare_keyvals);
    if (attributes->by_keyval) tree_put(attribute, &attributes->by_keyval, compare_keyvals);
}

static void take_out(struct attributes *attributes, struct attribute *attribute)
{
    *(attribute->newer ? &attribute->newer->older : &attributes->newest) = attribute->older;
    if (attribute->older) attribute->older->newer = attribute->newer;
    attributes->count--;
    if (attributes->by_keyval && !attribute->shadowed)
        tree_remove(attribute, &attributes->by_keyval, compare_keyvals);
}

static void discard(struct attribute *attribute)
{
    keyval_release(attribute->keyval);
    if (attribute->boxed) box_release(attribute->value);
    pool_give(&attribute_pool, attribute);
}

// It is out of the list while the callback runs, since that may delete attributes too.
static int delete_at(struct attributes *attributes, struct attribute *attribute, const void *owner,
                     bool regardless)
{
    const struct keyval *keyval = attribute->keyval;
    take_out(attributes, attribute);
    int error = MPI_SUCCESS;
    if (keyval->on_delete.function) {
        callback_begins();
        error = ((attribute_delete_caller *)keyval->on_delete.caller)(
            keyval->on_delete.function, handle_value(owner), handle_value(keyval), attribute->value,
            keyval->extra_state);
        callback_ends();
    }
    if (error && !regardless) insert(attributes, attribute->keyval, attribute->value);
    discard(attribute);
    return error ? fail(error, "an attribute's delete callback returned %d", error) : MPI_SUCCESS;
}

ALWAYS_INLINE int attributes_get(const struct attributes *attributes, enum handle_kind kind,
                                 const struct keyval *keyval, void **value, int *flag)
{
    const struct attribute *attribute = find(attributes, keyval);
    *flag = attribute != NULL;
    if (attribute) *value = attribute->value;
    return check(keyval, kind, false);
}

int attributes_delete(struct attributes *attributes, enum handle_kind kind, const void *owner,
                      struct keyval *keyval)
{
    int error = check(keyval, kind, true);
    struct attribute *attribute = find(attributes, keyval);
    return error || !attribute ? error : delete_at(attributes, attribute, owner, false);
}

static NO_INLINE int delete_and_insert(struct attributes *attributes, struct attribute *old,
                                       const void *owner, struct keyval *keyval, void *value)
{
    object_retain(keyval); // the old attribute may hold the last reference to either
    bool boxed = box_retain(value);
    int error = old ? delete_at(attributes, old, owner, false) : MPI_SUCCESS;
    if (!error) insert(attributes, keyval, value);
    if (boxed) box_release(value);
    keyval_release(keyval);
    return error;
}

// With no callback to call, the key's attribute can stay, and becomes the newest.
int attributes_set(struct attributes *attributes, enum handle_kind kind, const void *owner,
                   struct keyval *keyval, void *value)
{
    struct attribute *attribute = find(attributes, keyval);
    if (!attribute || keyval->on_delete.function || attribute->boxed)
        return check(keyval, kind, true) ?: delete_and_insert(attributes, attribute, owner, keyval, value);
    if (attribute->newer) {
        attribute->newer->older = attribute->older;
        if (attribute->older) attribute->older->newer = attribute->newer;
        attribute->older = attributes->newest, attribute->newer = NULL;
        attribute->older->newer = attributes->newest = attribute;
    }
    attribute->value = value;
    attribute->boxed = box_retain(value);
    return MPI_SUCCESS;
}

static int copy_one(const struct attribute *attribute, const void *owner, struct attributes *copies)
{
    struct keyval *keyval = attribute->keyval;
    void *copy = NULL;
    int wanted = false;
    callback_begins();
    int error = ((attribute_copy_caller *)keyval->on_copy.caller)(
        keyval->on_copy.function, handle_value(owner), handle_value(keyval), keyval->extra_state,
        attribute->value, &copy, &wanted);
    callback_ends();
    if (error) return fail(error, "an attribute's copy callback returned %d", error);
    if (wanted) insert(copies, keyval, copy);
    return MPI_SUCCESS;
}

int attributes_copy(const struct attributes *attributes, const void *owner, struct attributes *copies)
{
    // A list of our own, oldest first, which the callbacks cannot change.
    struct attribute *queue = NULL;
    for (const struct attribute *attribute = attributes->newest; attribute; attribute = attribute->older)
        if (attribute->keyval->on_copy.function) queue = create(queue, attribute->keyval, attribute->value);
    int error = MPI_SUCCESS;
    for (struct attribute *next; queue; queue = next) {
        next = queue->older;
        if (!error) error = copy_one(queue, owner, copies);
        discard(queue);
    }
    return error;
}

int attributes_clear(struct attributes *attributes, const void *owner, bool regardless)
{
    int first_error = MPI_SUCCESS;
    while (attributes->newest && (regardless || !first_error)) {
        int error = delete_at(attributes, attributes->newest, owner, regardless);
        if (!first_error) first_error = error;
    }
    return first_error;
}
