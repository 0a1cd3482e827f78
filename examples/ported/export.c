/* What the stock server and tools look for in a game's shared library. */
#include "ported.h"

const BackstepGame* backstep_game(void) { return &ported_game; }
