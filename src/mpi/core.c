#include "mpi/core.h"
#include "base/memory.h"
#include "engine/gate.h"
#include "mpi/hold.h"
#include <string.h>

void callback_begins(void)
{
    if (!gate.locking) return;
    holds_take();
    gate_leave();
}

void callback_ends(void)
{
    if (gate.locking) gate_enter();
}

int copy_text(char *target, int capacity, const char *text)
{
    if (capacity <= 0) return 0;
    size_t length = MIN(strlen(text), (size_t)capacity - 1);
    memcpy(target, text, length);
    target[length] = '\0';
    return (int)length;
}

int name_set(char **name, const char *text)
{
    int length = (int)MIN(strlen(text), MPI_MAX_OBJECT_NAME - 1);
    while (length > 0 && text[length - 1] == ' ') length--;
    free(*name);
    *name = format_text("%.*s", length, text);
    return MPI_SUCCESS;
}

int name_get(const char *name, char *text, int *length)
{
    *length = copy_text(text, MPI_MAX_OBJECT_NAME, name ?: "");
    return MPI_SUCCESS;
}
