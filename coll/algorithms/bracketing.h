// How the allreduces within a node bracket their sums, for those that get the same bits in another way.
#pragma once
#include "coll/algorithms/algorithm.h"

bracketing as_recursive; // at radix 2, if the task has none
bracketing as_flat, as_circulant;

// To be freed. Where all the data is bracketed alike, it is one slice unless `cut`.
struct brackets *brackets_of(bracketing *bracket, const struct task *task, bool cut);
