// A shortcut for a collective of all the ranks of a crowded node. Each leaves its part at its own seat
// in shared memory and counts itself in. Once the last has come, the meeting is held, and all read the seats.
//
// Any rank may call a meeting off until then, and it is also off if the ranks came for different things. All
// then learn so, sooner or later, and do the work by messages. So nobody sleeps in a meeting, and whatever
// examines, drains or waits long has only messages to deal with.
//
// A rank's n-th meeting is with every other rank's n-th, and it is in one at a time.
#pragma once
#include "base/compiler.h"

enum { MEETING_LONGEST_PART = 64 << 10 };

// What all must have come for.
struct agenda {
    uint64_t context, tag, note, bytes;
};

// Ends the last meeting and begins the next. False if that is off.
bool meeting_begin(void);
// After this rank has written its part, of that length, or its cells.
void meeting_attend(struct agenda agenda, size_t length, void (*then)(bool held));

// Ranks are named here by their places on the node. The others' parts may be read once the meeting has been
// held, and until this rank begins the next.
char *meeting_part(int rank);

// What is for one reader goes better into a square of cells. After a meeting at which they used it, all ranks
// turn it, so each next writes into the cells that it has just read, which are in its cache.
char *meeting_cell(int from, int to);
size_t meeting_cell_bytes(void);
void meeting_turn_square(void);
// A cell for each rank beside the square, which starts as zeros. It is free again when a meeting is held.
void *meeting_margin(int rank);

// Of the last that this rank began, from 1.
uint64_t meeting_number(void);
// All the node's meetings are off from now on, since its ranks may have lost count.
void meetings_adjourn(void);

// The rest is for the engine. These two say whether they called `then`.
bool meeting_poll(void);
bool meeting_end(void); // calls it off, unless it has been held

// The number of the one that this rank is in, or 0.
uint64_t meeting_attended(void);
bool meeting_is_over(uint64_t number); // held, or called off

// Around the reopening of the transports, when no rank is in one.
uint64_t meetings_save(void);
void meetings_restore(uint64_t saved);
