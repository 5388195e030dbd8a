#include "mpi/info.h"
#include "base/memory.h"
#include "base/tree.h"
#include "boot/boot.h"
#include "core/info.h"
#include "mpi/anytime.h"
#include "mpi/errhandler.h"
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

// Valgrind takes a tree's nodes for possible leaks, so MPI_INFO_ENV, which is never freed, must have none.
enum { MOST_WITHOUT_TREE = 16 };

struct handle_table info_handles = HANDLE_TABLE(HANDLES_INFO, struct info);
static struct info *environment;

__attribute__((constructor)) static void predefine(void)
{
    environment = object_predefine(&info_handles, HANDLE_INFO_ENV);
    list_init(&environment->hints);
}

static int compare_keys(const void *one, const void *other)
{
    return strcmp(((const struct hint *)one)->key, ((const struct hint *)other)->key);
}

const struct hint *info_next(const struct info *info, const struct hint *hint)
{
    if (!info) return NULL;
    struct link *next = hint ? hint->link.next : info->hints.next;
    return next == &info->hints ? NULL : CONTAINER_OF(next, struct hint, link);
}

static struct hint *find(const struct info *info, const char *key)
{
    if (info && info->by_key)
        return tree_find(&(struct hint){.key = (char *)key}, &info->by_key, compare_keys);
    const struct hint *hint = info_next(info, NULL);
    while (hint && strcmp(hint->key, key) != 0) hint = info_next(info, hint);
    return (struct hint *)hint;
}

const char *info_get(const struct info *info, const char *key)
{
    const struct hint *hint = find(info, key);
    return hint ? hint->value : NULL;
}

bool info_is_true(const struct info *info, const char *key)
{
    const char *text = info_get(info, key);
    char word[8], extra;
    return text && sscanf(text, "%7s %c", word, &extra) == 1 && strcasecmp(word, "true") == 0;
}

int64_t info_alignment(const struct info *info)
{
    const char *text = info_get(info, ALIGNMENT_KEY);
    if (!text) return 1;
    char *end;
    int64_t value = strtoll(text, &end, 10);
    return !end[strspn(end, " ")] && value > 0 && powerof2(value) ? value : 0;
}

// The key and its first value lie in the hint's own memory.
static void append(struct info *info, const char *key, const char *value)
{
    size_t key_bytes = strlen(key) + 1, length = strnlen(value, MPI_MAX_INFO_VAL);
    struct hint *hint = allocate(sizeof *hint + key_bytes + length + 1);
    hint->key = memcpy(hint + 1, key, key_bytes);
    hint->value = memcpy(hint->key + key_bytes, value, length);
    hint->value[length] = 0;
    hint->later_value = NULL;
    list_append(&info->hints, &hint->link);
    info->count++;
    if (info->by_key)
        tree_put(hint, &info->by_key, compare_keys);
    else if (info->count > MOST_WITHOUT_TREE)
        LIST_EACH (at, &info->hints)
            tree_put(CONTAINER_OF(at, struct hint, link), &info->by_key, compare_keys);
}

static void discard(struct info *info, struct hint *hint)
{
    if (info->by_key) tree_remove(hint, &info->by_key, compare_keys);
    list_remove(&hint->link);
    info->count--;
    free(hint->later_value);
    free(hint);
}

void info_set(struct info *info, const char *key, const char *value)
{
    struct hint *hint = find(info, key);
    if (!hint) {
        append(info, key, value);
        return;
    }
    size_t length = strnlen(value, MPI_MAX_INFO_VAL);
    char *copy = duplicate(value, length + 1);
    copy[length] = 0;
    free(hint->later_value);
    hint->value = hint->later_value = copy;
}

void info_set_number(struct info *info, const char *key, int64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%lld", (long long)value);
    info_set(info, key, text);
}

struct info *info_copy(const struct info *info)
{
    anytime_lock();
    struct info *copy = object_create(&info_handles);
    anytime_unlock();
    list_init(&copy->hints);
    for (const struct hint *hint = NULL; (hint = info_next(info, hint));)
        append(copy, hint->key, hint->value);
    return copy;
}

void info_release(struct info *info)
{
    if (!info || !object_release(info)) return;
    LIST_EACH_SAFE (at, &info->hints) discard(info, CONTAINER_OF(at, struct hint, link));
    anytime_lock();
    handle_recycle(&info_handles, info);
    anytime_unlock();
}

struct info *info_of_memory_kinds(void)
{
    struct info *info = info_copy(NULL);
    info_set(info, "mpi_memory_alloc_kinds", "mpi,system");
    return info;
}

static void describe_environment(struct info *info, int argc, char **argv)
{
    char text[MPI_MAX_INFO_VAL] = "";
    info_set(info, "command", argv && argc > 0 ? argv[0] : program_invocation_name);
    for (int i = 1; argv && i < argc; i++)
        snprintf(text + strlen(text), sizeof text - strlen(text), "%s%s", i > 1 ? " " : "", argv[i]);
    if (*text) info_set(info, "argv", text);
    struct utsname system;
    uname(&system);
    info_set(info, "host", system.nodename);
    info_set(info, "arch", system.machine);
    if (getcwd(text, sizeof text)) info_set(info, "wdir", text);
    info_set(info, INITIAL_ERRHANDLER_KEY, initial_errhandler_name());
}

void info_describe_environment(int argc, char **argv)
{
    anytime_lock();
    describe_environment(environment, argc, argv);
    info_set_number(environment, "maxprocs", job.size);
    anytime_unlock();
}

int core_info_create(struct info **info)
{
    *info = info_copy(NULL);
    return MPI_SUCCESS;
}

int core_info_create_env(int argc, char **argv, struct info **info)
{
    *info = info_copy(NULL);
    describe_environment(*info, argc, argv);
    return MPI_SUCCESS;
}

int core_info_dup(struct info *info, struct info **newinfo)
{
    *newinfo = info_copy(info);
    return MPI_SUCCESS;
}

int core_info_free(struct info **info)
{
    if (*info == environment) return fail(MPI_ERR_INFO, "MPI_INFO_ENV cannot be freed");
    object_take_back(*info);
    info_release(*info);
    *info = NULL;
    return MPI_SUCCESS;
}

static int check_key(const char *key)
{
    size_t length = strlen(key);
    if (length > 0 && length < MPI_MAX_INFO_KEY) return MPI_SUCCESS;
    return fail(MPI_ERR_INFO_KEY, "key has %zu characters, but must have 1 to %d", length,
                MPI_MAX_INFO_KEY - 1);
}

int core_info_set(struct info *info, const char *key, const char *value)
{
    if (strlen(value) > MPI_MAX_INFO_VAL)
        return fail(MPI_ERR_INFO_VALUE, "value has %zu characters, but the limit is %d", strlen(value),
                    MPI_MAX_INFO_VAL);
    int error = check_key(key);
    if (!error) info_set(info, key, value);
    return error;
}

int core_info_delete(struct info *info, const char *key)
{
    int error = check_key(key);
    if (error) return error;
    struct hint *hint = find(info, key);
    if (!hint) return fail(MPI_ERR_INFO_NOKEY, "the key \"%s\" is not set", key);
    if (info->cursor == &hint->link) {
        info->cursor = hint->link.previous;
        info->cursor_number--;
    } else {
        info->cursor = NULL;
    }
    discard(info, hint);
    return MPI_SUCCESS;
}

int core_info_get_string(struct info *info, const char *key, int *buflen, char *value, int *flag)
{
    const char *found = info_get(info, key);
    *flag = found != NULL;
    if (!found) return check_key(key);
    copy_text(value, *buflen, found);
    *buflen = (int)strlen(found) + 1;
    return MPI_SUCCESS;
}

int core_info_get(struct info *info, const char *key, int valuelen, char *value, int *flag)
{
    return core_info_get_string(info, key, &(int){MIN(valuelen, MPI_MAX_INFO_VAL) + 1}, value, flag);
}

int core_info_get_valuelen(struct info *info, const char *key, int *valuelen, int *flag)
{
    const char *found = info_get(info, key);
    *flag = found != NULL;
    if (found) *valuelen = (int)strlen(found);
    return check_key(key);
}

int core_info_get_nkeys(struct info *info, int *nkeys)
{
    *nkeys = info->count;
    return MPI_SUCCESS;
}

// From the cursor or from an end, whichever is nearest. The list's head is number -1.
static const struct hint *nth(struct info *info, int n)
{
    if (!info->cursor || abs(n - info->cursor_number) > MIN(n, info->count - n)) {
        info->cursor = &info->hints;
        info->cursor_number = n < info->count - n ? -1 : info->count;
    }
    for (; info->cursor_number < n; info->cursor_number++) info->cursor = info->cursor->next;
    for (; info->cursor_number > n; info->cursor_number--) info->cursor = info->cursor->previous;
    return CONTAINER_OF(info->cursor, struct hint, link);
}

int core_info_get_nthkey(struct info *info, int n, char *key)
{
    if (n >= info->count) return fail(MPI_ERR_ARG, "n is %d, but there are %d keys", n, info->count);
    copy_text(key, MPI_MAX_INFO_KEY, nth(info, n)->key);
    return MPI_SUCCESS;
}
