/* A description as a game in C writes it. */
#include <backstep/schema.h>

typedef struct Ship {
  int32_t health;
  int32_t secret;
  double heading;
  float speed;
  int32_t spare;
} Ship;

static const BackstepField ship_fields[] = {BACKSTEP_MEMBER(Ship, speed, &backstep_float),
                                            BACKSTEP_MEMBER(Ship, health, &backstep_int32),
                                            BACKSTEP_MEMBER(Ship, heading, &backstep_double)};
static const BackstepType ship = BACKSTEP_RECORD(Ship, ship_fields);
static const BackstepType ships = BACKSTEP_VECTOR(&ship, 4, 8);
static const BackstepField state_fields[] = {BACKSTEP_FIELD("frame", &backstep_int32),
                                             BACKSTEP_FIELD("ships", &ships)};
const BackstepType ported_state = BACKSTEP_STRUCT(state_fields);
