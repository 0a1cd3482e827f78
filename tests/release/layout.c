/* Compiled twice: against the release's headers, and against today's. LAYOUT names the list. */

#include "tests/release/layout.h"

#include <backstep/game.h>

/* clang-format off */
#define FACT(value) {#value, (value)}
#define MEMBER(type, member) \
  {"the offset of " #type "." #member, offsetof(type, member)}, \
  {"the size of " #type "." #member, sizeof(((type*)0)->member)}

/* NOLINTBEGIN(bugprone-sizeof-expression): some of the members are pointers. */
const LayoutFact LAYOUT[] = {
  MEMBER(BackstepField, name), MEMBER(BackstepField, type), MEMBER(BackstepField, offset),

  MEMBER(BackstepType, kind), MEMBER(BackstepType, size), MEMBER(BackstepType, count),
  MEMBER(BackstepType, element), MEMBER(BackstepType, fields),

  MEMBER(BackstepBytes, data), MEMBER(BackstepBytes, size),

  MEMBER(BackstepFailure, message),

  MEMBER(BackstepPlayer, seat), MEMBER(BackstepPlayer, id), MEMBER(BackstepPlayer, trusted),
  MEMBER(BackstepPlayer, profile),

  MEMBER(BackstepSetup, seed), MEMBER(BackstepSetup, options), MEMBER(BackstepSetup, roster),
  MEMBER(BackstepSetup, roster_size),

  MEMBER(BackstepLeave, seat), MEMBER(BackstepLeave, reason),

  MEMBER(BackstepCommand, seat), MEMBER(BackstepCommand, payload),

  MEMBER(BackstepEvent, type), MEMBER(BackstepEvent, key), MEMBER(BackstepEvent, confirmed_only),
  MEMBER(BackstepEvent, payload),

  MEMBER(BackstepFrame, tick), MEMBER(BackstepFrame, predicted), MEMBER(BackstepFrame, seat_count),
  MEMBER(BackstepFrame, seat_flags), MEMBER(BackstepFrame, inputs), MEMBER(BackstepFrame, leaves),
  MEMBER(BackstepFrame, leave_count), MEMBER(BackstepFrame, joins),
  MEMBER(BackstepFrame, join_count), MEMBER(BackstepFrame, commands),
  MEMBER(BackstepFrame, command_count), MEMBER(BackstepFrame, emit), MEMBER(BackstepFrame, kick),
  MEMBER(BackstepFrame, hold), MEMBER(BackstepFrame, close_joins), MEMBER(BackstepFrame, finish),
  MEMBER(BackstepFrame, host),

  MEMBER(BackstepBot, seat), MEMBER(BackstepBot, tick), MEMBER(BackstepBot, seed),
  MEMBER(BackstepBot, input), MEMBER(BackstepBot, send), MEMBER(BackstepBot, host),

  MEMBER(BackstepGame, abi), MEMBER(BackstepGame, flags), MEMBER(BackstepGame, name),
  MEMBER(BackstepGame, version), MEMBER(BackstepGame, build), MEMBER(BackstepGame, tick_rate),
  MEMBER(BackstepGame, min_players), MEMBER(BackstepGame, max_players),
  MEMBER(BackstepGame, min_input_delay), MEMBER(BackstepGame, max_input_delay),
  MEMBER(BackstepGame, tolerance), MEMBER(BackstepGame, input_size),
  MEMBER(BackstepGame, state_type), MEMBER(BackstepGame, input_type),
  MEMBER(BackstepGame, command_type), MEMBER(BackstepGame, event_type),
  MEMBER(BackstepGame, result_type), MEMBER(BackstepGame, load_data),
  MEMBER(BackstepGame, free_data), MEMBER(BackstepGame, create), MEMBER(BackstepGame, destroy),
  MEMBER(BackstepGame, start), MEMBER(BackstepGame, step), MEMBER(BackstepGame, state_capacity),
  MEMBER(BackstepGame, save), MEMBER(BackstepGame, load), MEMBER(BackstepGame, flat_size),
  MEMBER(BackstepGame, flat_state), MEMBER(BackstepGame, save_flat),
  MEMBER(BackstepGame, restored), MEMBER(BackstepGame, predict_input),
  MEMBER(BackstepGame, merge_input), MEMBER(BackstepGame, check_input), MEMBER(BackstepGame, bot),

  /* These lie in arrays or inside other structs, so they cannot even grow. */
  FACT(sizeof(BackstepField)), FACT(sizeof(BackstepType)), FACT(sizeof(BackstepBytes)),
  FACT(sizeof(BackstepFailure)), FACT(sizeof(BackstepPlayer)), FACT(sizeof(BackstepLeave)),
  FACT(sizeof(BackstepCommand)),

  FACT(BACKSTEP_KIND_BYTES), FACT(BACKSTEP_KIND_BOOL), FACT(BACKSTEP_KIND_INT),
  FACT(BACKSTEP_KIND_UINT), FACT(BACKSTEP_KIND_FIXED), FACT(BACKSTEP_KIND_FLOAT),
  FACT(BACKSTEP_KIND_STRING), FACT(BACKSTEP_KIND_STRUCT), FACT(BACKSTEP_KIND_ARRAY),
  FACT(BACKSTEP_KIND_VECTOR), FACT(BACKSTEP_KIND_OPTIONAL), FACT(BACKSTEP_KIND_VARIANT),
  FACT(BACKSTEP_KIND_RECORD), FACT(BACKSTEP_SERVER_SEAT), FACT(BACKSTEP_LEAVE_QUIT),
  FACT(BACKSTEP_LEAVE_TIMED_OUT), FACT(BACKSTEP_LEAVE_KICKED), FACT(BACKSTEP_SEAT_OCCUPIED),
  FACT(BACKSTEP_SEAT_MISSING), FACT(BACKSTEP_GAME_LOCKSTEP), FACT(BACKSTEP_GAME_LIGHT_PREDICTION),
  FACT(BACKSTEP_GAME_GLOBALS),

  {NULL, 0}};
/* NOLINTEND(bugprone-sizeof-expression) */
/* clang-format on */
