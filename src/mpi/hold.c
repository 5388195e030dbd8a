#include "mpi/hold.h"
#include "mpi/anytime.h"
#include "mpi/group.h"
#include "mpi/info.h"
#include "mpi/io/file.h"
#include "mpi/rma/window.h"

struct holds *holds_deferred;

// Operations are copied before a call waits, and attribute keys retained. Requests and messages are one
// thread's at a time.
static void *find_and_retain(enum handle_kind kind, uint32_t handle)
{
    void *object = handles_find(kind, handle);
    if (!object) return NULL;
    switch (kind) {
    case HANDLES_KEYVAL:
    case HANDLES_MESSAGE:
    case HANDLES_OP:
    case HANDLES_REQUEST: return NULL;
    case HANDLES_DATATYPE: return datatype_retain(object);
    default: return object_retain(object);
    }
}

static void hold(struct holds *holds, uint32_t handle)
{
    if (handle < HANDLE_PREFIX(0)) return;
    enum handle_kind kind = handle_kind_of(handle);
    if (kind > HANDLES_WIN) return;
    bool anytime = kind == HANDLES_INFO || kind == HANDLES_ERRHANDLER;
    if (anytime) anytime_lock();
    void *object = find_and_retain(kind, handle);
    if (anytime) anytime_unlock();
    if (object) holds->objects[holds->count++] = object;
}

void holds_take(void)
{
    for (struct holds *holds; (holds = holds_deferred); holds_deferred = holds->outer) {
        holds->count = 0;
        for (int i = 0; i < MOST_HELD; i++) hold(holds, holds->given.at[i]);
    }
}

static void release(void *object)
{
    switch (handle_kind_of(handle_value(object))) {
    case HANDLES_COMM: comm_release(object); break;
    case HANDLES_DATATYPE: layout_release(((struct datatype *)object)->layout); break;
    case HANDLES_ERRHANDLER: errhandler_release(object); break;
    case HANDLES_FILE: file_release(object); break;
    case HANDLES_GROUP: group_release(object); break;
    case HANDLES_SESSION: session_release(object); break;
    case HANDLES_WIN: win_release(object); break;
    default:
        anytime_lock();
        info_release(object);
        anytime_unlock();
    }
}

void holds_release(struct holds *holds)
{
    while (holds->count) release(holds->objects[--holds->count]);
}
