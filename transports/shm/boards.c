#include "transports/shm/boards.h"
#include "base/memory.h"

// A reader that has yet to be seen past `position` of its ring.
struct reading {
    struct channel *channel;
    uint64_t position;
};

static struct board {
    struct reading *readings; // [node.size]
    int count;
} boards[BOARD_COUNT];
static unsigned reserved;

static bool is_free(struct board *board)
{
    for (; board->count; board->count--) {
        const struct reading *last = &board->readings[board->count - 1];
        // That is, has it been consumed? If not, the channel is marked so that the reader wakes this rank.
        if (!channel_find_room(last->channel, last->position + node.capacity - 1)) return false;
    }
    return true;
}

// The first that is free, so that few boards take up room in the caches.
void *board_reserve(struct channel *const *readers, int count)
{
    for (reserved = 0; !is_free(&boards[reserved]);)
        if (++reserved == BOARD_COUNT) return NULL;
    for (int i = 0; i < count; i++)
        if (!ring_reserve(readers[i], sizeof(struct tray_notice))) return NULL;
    return board_message(node.me, reserved);
}

void board_commit(struct channel *const *readers, int count, uint32_t label, size_t bytes)
{
    struct board *board = &boards[reserved];
    if (!board->readings) board->readings = allocate_zeroed(node.size, sizeof *board->readings);
    for (int i = 0; i < count; i++) {
        channel_announce(readers[i], label, (struct tray_notice){TRAY_COUNT + reserved, 0, bytes});
        board->readings[board->count++] = (struct reading){readers[i], readers[i]->out.position};
    }
}

void boards_close(void)
{
    for (struct board *board = boards; board < boards + BOARD_COUNT; board++) {
        free(board->readings);
        *board = (struct board){0};
    }
}
