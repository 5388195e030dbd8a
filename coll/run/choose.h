// Which algorithm serves a call: the user's rules first, then the cost model. Every rank chooses alike.
#pragma once
#include "coll/schedule/call.h"
#include "coll/schedule/schedule.h"
#include "coll/schedule/team.h"

// From rules.h, which would bring the algorithms' own names to every caller.
struct choice;
struct rule;
struct task;

// Before and after the job's fence: rank 0's rules and layers become everyone's. A bad rule ends the job.
void choice_publish(void);
void choice_adopt(void);

// Depends on nothing but the team and the call, less its addresses and which operation it applies (the unit
// and commutativity count). The schedule borrows the call's layouts.
struct schedule *choose_schedule(const struct team *team, const struct call *call);
// Whether that schedule would try a meeting first.
bool choice_may_meet(const struct team *team, const struct call *call);

// For tools that run outside a job: takes this process's rules, and ends it if one is bad.
void choice_load(void);
// `rule` is the one that decided, or NULL.
struct choice choose_for_task(const struct team *team, enum collective collective, const struct task *task,
                              const struct rule **rule);

// A new reference to a team like `team`, whose own rules are `rules` and come before the job's.
struct team *team_with_rules(struct team *team, const struct rules *rules);
