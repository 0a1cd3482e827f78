/* The game that the files in data/ were played with. Its rules, fields and `build` can never
 * change. It is compiled against the headers of release 0.1.0 alone.
 *
 * Each tick mixes every input into a sum. The match ends on any command, or after `ticks=N`. */

#include <stdlib.h>
#include <string.h>

#include <backstep/game.h>

typedef struct Totals {
  uint32_t sum;
  uint32_t joins;
  uint32_t leaves;
} Totals;

typedef struct State {
  int32_t last_tick; /* 0 for no limit. */
  Totals totals;
} State;

static const BackstepField totals_fields[] = {BACKSTEP_MEMBER(Totals, sum, &backstep_uint32),
                                              BACKSTEP_MEMBER(Totals, joins, &backstep_uint32),
                                              BACKSTEP_MEMBER(Totals, leaves, &backstep_uint32)};
static const BackstepType totals_type = BACKSTEP_RECORD(Totals, totals_fields);
static const BackstepField state_fields[] = {BACKSTEP_FIELD("last_tick", &backstep_int32),
                                             BACKSTEP_FIELD("totals", &totals_type)};
static const BackstepType state_type = BACKSTEP_STRUCT(state_fields);

static void mix(Totals* totals, uint32_t value) { totals->sum = totals->sum * 31 + value; }

static void* create(const void* data, const char* options, BackstepFailure* failure) {
  (void)data;
  (void)options;
  (void)failure;
  return calloc(1, sizeof(State));
}

static bool start(void* instance, const BackstepSetup* setup, BackstepFailure* failure) {
  (void)failure;
  State* const state = instance;
  const char* const ticks = strstr(setup->options, "ticks=");
  state->last_tick = ticks != NULL ? (int32_t)strtol(ticks + strlen("ticks="), NULL, 10) : 0;
  state->totals = (Totals){.sum = (uint32_t)setup->seed};
  for (size_t i = 0; i < setup->roster_size; ++i) mix(&state->totals, setup->roster[i].seat);
  return true;
}

static void step(void* instance, BackstepFrame* frame) {
  State* const state = instance;
  Totals* const totals = &state->totals;
  for (size_t i = 0; i < frame->leave_count; ++i) {
    ++totals->leaves;
    mix(totals, frame->leaves[i].seat + 256U * frame->leaves[i].reason);
  }
  for (size_t i = 0; i < frame->join_count; ++i) {
    const BackstepPlayer* const player = &frame->joins[i];
    ++totals->joins;
    mix(totals, (uint32_t)player->id);
    for (size_t at = 0; at < player->trusted.size; ++at) mix(totals, player->trusted.data[at]);
    const BackstepEvent joined = {.type = 7, .key = player->id, .payload = {&player->seat, 1}};
    frame->emit(frame, &joined);
  }
  for (size_t seat = 0; seat < frame->seat_count; ++seat) {
    if (frame->seat_flags[seat] & BACKSTEP_SEAT_OCCUPIED) mix(totals, frame->inputs[seat]);
  }
  if (frame->command_count > 0 || frame->tick == state->last_tick) {
    frame->finish(frame, (BackstepBytes){(const uint8_t*)totals, sizeof *totals});
  }
}

static size_t state_capacity(const void* instance) {
  (void)instance;
  return sizeof(State);
}

static size_t save(const void* instance, uint8_t* out) {
  memcpy(out, instance, sizeof(State));
  return sizeof(State);
}

static bool load(void* instance, BackstepBytes saved) {
  if (saved.size != sizeof(State)) return false;
  memcpy(instance, saved.data, sizeof(State));
  return true;
}

static void bot(const void* instance, BackstepBot* decision) {
  (void)instance;
  if (decision->tick % 8 == 0) decision->input[0] = (uint8_t)decision->seed;
}

const BackstepGame* backstep_game(void) {
  static const BackstepGame game = {.abi = BACKSTEP_GAME_ABI,
                                    .name = "sums",
                                    .version = 1,
                                    .build = "any compiler",
                                    .tick_rate = 60,
                                    .min_players = 1,
                                    .max_players = 4,
                                    .min_input_delay = 1,
                                    .max_input_delay = 3,
                                    .input_size = 1,
                                    .state_type = &state_type,
                                    .input_type = &backstep_uint8,
                                    .command_type = &backstep_uint8,
                                    .result_type = &totals_type,
                                    .create = create,
                                    .destroy = free,
                                    .start = start,
                                    .step = step,
                                    .state_capacity = state_capacity,
                                    .save = save,
                                    .load = load,
                                    .bot = bot};
  return &game;
}
