// Most short calls that differ only in their counts have the same steps. Giving a schedule new lengths and
// places costs a fraction of building it again, and comes to the same.
#pragma once
#include "coll/run/choose.h"

// Notes in a new schedule, whose peers are still the team's, whether it can be refitted.
void refit_prepare(struct schedule *schedule, const struct team *team, const struct call *call,
                   const struct choice *choice);

// Makes it what choose_schedule() would give for `call`, or else leaves it as it is. It must have been made
// for a call that differs only in displacements and in counts, none of which has gone to or from zero.
bool refit(struct schedule *schedule, const struct team *team, const struct call *call);
