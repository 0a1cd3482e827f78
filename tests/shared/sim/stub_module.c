/* A module with just enough of a table to be loaded. The build sets its ABI. */

#include <backstep/game.h>

#ifndef ENTRY_POINT
#define ENTRY_POINT backstep_game
#endif

BACKSTEP_GAME_VISIBLE const BackstepGame* ENTRY_POINT(void) {
  static const BackstepGame game = {.abi = ABI, .name = "stub"};
  return &game;
}
