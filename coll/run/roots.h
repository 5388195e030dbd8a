// Whether the roots of collectives move up the ranks, for engine/line.h.
#pragma once
#include "engine/transfer.h"

// For a receive that a rank is waiting for.
bool roots_move_up(struct transfer *receive);
