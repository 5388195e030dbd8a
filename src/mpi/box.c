#include "mpi/box.h"
#include "base/log.h"
#include "base/memory.h"
#include <search.h>
#include <string.h>

struct boxed_value {
    int64_t holders;
    int64_t contents[];
};

static void *boxes; // a tree of their contents' addresses

static int compare(const void *one, const void *other)
{
    return ((uintptr_t)one > (uintptr_t)other) - ((uintptr_t)one < (uintptr_t)other);
}

static struct boxed_value *box_around(void *contents)
{
    return CONTAINER_OF(contents, struct boxed_value, contents);
}

bool is_box(const void *pointer)
{
    return unlikely(boxes) && tfind(pointer, &boxes, compare);
}

bool box_retain(void *pointer)
{
    if (!is_box(pointer)) return false;
    box_around(pointer)->holders++;
    return true;
}

void box_release(void *box)
{
    if (--box_around(box)->holders) return;
    tdelete(box, &boxes, compare);
    free(box_around(box));
}

void *box_create(const void *contents, size_t bytes, bool held)
{
    struct boxed_value *box = allocate(sizeof *box + bytes);
    box->holders = held;
    memcpy(box->contents, contents, bytes);
    if (!tsearch(box->contents, &boxes, compare)) fatal("out of memory for an attribute");
    return box->contents;
}
