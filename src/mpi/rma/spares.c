// The kernel takes far longer to make, map and unmap a segment than the rest of a window's life need take. So
// the members keep the last few small ones mapped, and take one again if all of them still have it.
#include "base/memory.h"
#include "mpi/comm_create.h"
#include "mpi/rma/window.h"
#include <sys/mman.h>

enum { SPARE_COUNT = 4, LONGEST_PART = 1 << 20 }; // clearing a longer part costs more than it saves

struct spare {
    void *memory;
    size_t bytes;
    uint64_t window; // the context of the one that last had it
    int member_count;
    uint64_t members; // a digest, to tell which spare the others are likely to have
};

static struct spare spares[SPARE_COUNT]; // oldest first
static int spare_count;

static uint64_t digest_members(const struct win *win)
{
    uint64_t digest = 0;
    for (int rank = 0; rank < win->size; rank++) digest = digest * 65599 + (uint64_t)win->comm->peers[rank];
    return digest;
}

static struct spare remove_spare(int index)
{
    struct spare spare = spares[index];
    memmove(&spares[index], &spares[index + 1], (size_t)(--spare_count - index) * sizeof spare);
    return spare;
}

static void discard(struct spare spare)
{
    if (spare.memory) munmap(spare.memory, spare.bytes);
}

void win_discard_spares(void)
{
    while (spare_count) discard(remove_spare(0));
}

bool win_keep_spare(const struct win *win)
{
    if (!win->guards) return false;
    for (int rank = 0; win_allocates(win->flavor) && rank < win->size; rank++)
        if (win->targets[rank].size > LONGEST_PART) return false;
    if (spare_count == SPARE_COUNT) discard(remove_spare(0));
    spares[spare_count++] =
        (struct spare){win->memory, win->memory_bytes, win->comm->context.id, win->size, digest_members(win)};
    return true;
}

static struct spare take_likeliest(const struct win *win, size_t bytes, size_t alignment)
{
    uint64_t members = digest_members(win);
    for (int i = spare_count - 1; i >= 0; i--)
        if (spares[i].bytes == bytes && spares[i].member_count == win->size && spares[i].members == members &&
            (uintptr_t)spares[i].memory % alignment == 0)
            return remove_spare(i);
    return (struct spare){0};
}

// If as many processes offer one window's segment as that had members, nobody else has it or still uses it.
bool win_take_spare(struct win *win, size_t bytes, size_t alignment)
{
    struct spare mine = take_likeliest(win, bytes, alignment);
    uint64_t *offers = allocate_zeroed((size_t)win->size, sizeof *offers);
    bool agreed = !comm_allgather(win->comm, &mine.window, offers, sizeof *offers) && mine.memory;
    for (int rank = 0; rank < win->size; rank++) agreed &= offers[rank] == mine.window;
    free(offers);
    if (agreed) {
        win->memory = mine.memory;
        win->memory_bytes = bytes;
    } else {
        discard(mine);
    }
    return agreed;
}
