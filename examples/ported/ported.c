/* The whole port: what GGPO's callbacks were, as a Backstep game table. */
#include "ported.h"

#include <backstep/game/build.h>

#include "dogfight.h"

/* Any pointer but null will do for an instance that lives in globals. */
static void* create(const void* data, const char* options, BackstepFailure* failure) {
  (void)data, (void)options, (void)failure;
  return ships;
}

static void destroy(void* instance) {
  (void)instance;
  free_game();
}

static bool start(void* instance, const BackstepSetup* setup, BackstepFailure* failure) {
  (void)instance, (void)failure;
  init_game((uint32_t)setup->seed);
  return true;
}

static void step(void* instance, BackstepFrame* frame) {
  (void)instance;
  uint8_t buttons[MAX_SHIPS] = {0};
  int disconnect_flags = 0;
  for (size_t seat = 0; seat < MAX_SHIPS; ++seat) {
    if (seat < frame->seat_count && (frame->seat_flags[seat] & BACKSTEP_SEAT_OCCUPIED)) {
      buttons[seat] = frame->inputs[seat];
    } else {
      disconnect_flags |= 1 << seat;
    }
  }
  for (size_t i = 0; i < frame->join_count; ++i) ships[frame->joins[i].seat].score = 0;
  advance_frame(buttons, disconnect_flags);
}

static size_t state_capacity(const void* instance) {
  (void)instance;
  return MAX_SAVE_SIZE;
}

static size_t save(const void* instance, uint8_t* out) {
  (void)instance;
  return save_game_state(out);
}

static bool load(void* instance, BackstepBytes saved) {
  (void)instance;
  return load_game_state(saved.data, saved.size);
}

/* Now and then it turns toward one of the other ships, and fires if that is ahead. */
static void bot(const void* instance, BackstepBot* player) {
  (void)instance;
  if (player->seed % 6 != 0) return;
  const Ship* ship = &ships[player->seat];
  const size_t further = 1 + (size_t)player->tick / 300 % (MAX_SHIPS - 1);
  const Body* prey = &ships[(player->seat + further) % MAX_SHIPS].body;
  const float x = prey->x - ship->body.x;
  const float y = prey->y - ship->body.y;
  *player->input = ship->nose_x * y > ship->nose_y * x ? BUTTON_LEFT : BUTTON_RIGHT;
  if (ship->nose_x * x + ship->nose_y * y > 0) *player->input |= BUTTON_THRUST | BUTTON_FIRE;
}

/* Optional: what a save holds, so that a desync names `ships[2].body.x` instead of a byte. */
static const BackstepField body_fields[] = {
    BACKSTEP_MEMBER(Body, x, &backstep_float), BACKSTEP_MEMBER(Body, y, &backstep_float),
    BACKSTEP_MEMBER(Body, dx, &backstep_float), BACKSTEP_MEMBER(Body, dy, &backstep_float)};
static const BackstepType body_type = BACKSTEP_RECORD(Body, body_fields);

static const BackstepField ship_fields[] = {BACKSTEP_MEMBER(Ship, body, &body_type),
                                            BACKSTEP_MEMBER(Ship, nose_x, &backstep_float),
                                            BACKSTEP_MEMBER(Ship, nose_y, &backstep_float),
                                            BACKSTEP_MEMBER(Ship, cooldown, &backstep_uint32),
                                            BACKSTEP_MEMBER(Ship, score, &backstep_uint32)};
static const BackstepType ship_type = BACKSTEP_RECORD(Ship, ship_fields);
static const BackstepType ships_type = BACKSTEP_ARRAY(&ship_type, MAX_SHIPS);

static const BackstepField shot_fields[] = {BACKSTEP_MEMBER(SavedShot, body, &body_type),
                                            BACKSTEP_MEMBER(SavedShot, age, &backstep_uint32),
                                            BACKSTEP_MEMBER(SavedShot, owner, &backstep_uint32)};
static const BackstepType shot_type = BACKSTEP_RECORD(SavedShot, shot_fields);
static const BackstepType shots_type = BACKSTEP_VECTOR(&shot_type, 4, MAX_SHOTS);

static const BackstepField state_fields[] = {BACKSTEP_FIELD("generator", &backstep_uint32),
                                             BACKSTEP_FIELD("ships", &ships_type),
                                             BACKSTEP_FIELD("shots", &shots_type)};
static const BackstepType state_type = BACKSTEP_STRUCT(state_fields);

const BackstepGame ported_game = {
    .abi = BACKSTEP_GAME_ABI,
    .flags = BACKSTEP_GAME_GLOBALS,
    .name = "ported",
    .version = 1,
    .build = BACKSTEP_BUILD,
    .tick_rate = 60,
    .max_players = MAX_SHIPS,
    .min_input_delay = 2,
    .max_input_delay = 2,
    .input_size = 1,
    .state_type = &state_type,
    .create = create,
    .destroy = destroy,
    .start = start,
    .step = step,
    .state_capacity = state_capacity,
    .save = save,
    .load = load,
    .bot = bot,
};
