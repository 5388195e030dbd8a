// Runs a collective at a meeting (engine/meeting.h). Its schedule's sends become the rank's part, and its
// receives read the others' parts, or their sum. If the meeting is off, the run's own steps follow.
#pragma once
#include "coll/run/run.h"
#include "coll/schedule/schedule.h"

// A schedule for plan_meet(), or NULL: all ranks of the team get the same answer. It must be within a node.
struct schedule *meet_plan(const struct team *team, const struct call *call);
// For a STEP_MEET.
void meet_start(struct run *run);
