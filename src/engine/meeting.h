// A shortcut for a short collective of all the ranks of a crowded node. Each leaves its part at its own seat
// in shared memory and counts itself in. Once the last has come, the meeting is held, and all read the seats.
//
// Any rank may call a meeting off until then, and it is also off if the ranks came for different things. All
// then learn so, sooner or later, and do the work by messages. So nobody sleeps in a meeting, and whatever
// examines, drains or waits long has only messages to deal with.
//
// A rank's n-th meeting is with every other rank's n-th, and it is in one at a time.
#pragma once
#include "base/compiler.h"

enum { MEETING_MOST_RANKS = 32, MEETING_LONGEST_PART = 64 << 10 };

// What all must have come for.
struct agenda {
    uint64_t context, tag, note, bytes;
};

// Ends the last meeting and begins the next. Returns where this rank's part goes, or NULL if it is off.
char *meeting_begin(void);
// Then this. `parts` is NULL if the meeting is off. They last until the next begins.
void meeting_attend(struct agenda agenda, void (*then)(const char *parts));
// Where the part of that rank of the job lies among them.
int64_t meeting_part_of(int process);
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
