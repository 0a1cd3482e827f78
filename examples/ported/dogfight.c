#include "dogfight.h"

#include <stdlib.h>
#include <string.h>

enum { SHOT_LIFE = 60, SHOT_COOLDOWN = 8 };

static const float arena_side = 400;
static const float hit_radius = 12;
static const float shot_speed = 6;

/* Of a turn of 0.1 radians. They are spelled out, as sinf and cosf differ between C libraries. */
static const float turn_cos = 0.9950042f;
static const float turn_sin = 0.0998334f;

Ship ships[MAX_SHIPS];
Shot* shots;
static uint32_t shot_count;
static uint32_t generator;

static float random_coordinate(void) {
  generator = generator * 1664525u + 1013904223u;
  return (float)(generator >> 16) / 65536 * arena_side;
}

static void respawn(Ship* ship) {
  ship->body.x = random_coordinate();
  ship->body.y = random_coordinate();
  ship->body.dx = ship->body.dy = ship->nose_y = 0;
  ship->nose_x = 1;
}

static float wrap(float coordinate) {
  if (coordinate < 0) return coordinate + arena_side;
  return coordinate < arena_side ? coordinate : coordinate - arena_side;
}

static void drift(Body* body) {
  body->x = wrap(body->x + body->dx);
  body->y = wrap(body->y + body->dy);
}

static void add_shot(Ship* owner, Body body, uint32_t age) {
  Shot* shot = malloc(sizeof *shot);
  if (shot == NULL) abort();
  *shot = (Shot){shots, owner, body, age};
  shots = shot;
  ++shot_count;
}

static void remove_shot(Shot** link) {
  Shot* shot = *link;
  *link = shot->next;
  free(shot);
  --shot_count;
}

static void fly(Ship* ship, uint8_t buttons) {
  if (((buttons & BUTTON_LEFT) != 0) != ((buttons & BUTTON_RIGHT) != 0)) {
    const float sine = buttons & BUTTON_LEFT ? turn_sin : -turn_sin;
    const float x = ship->nose_x;
    ship->nose_x = x * turn_cos - ship->nose_y * sine;
    ship->nose_y = x * sine + ship->nose_y * turn_cos;
  }
  const float thrust = buttons & BUTTON_THRUST ? 0.08f : 0;
  ship->body.dx = ship->body.dx * 0.98f + ship->nose_x * thrust;
  ship->body.dy = ship->body.dy * 0.98f + ship->nose_y * thrust;
  drift(&ship->body);

  if (ship->cooldown > 0) {
    --ship->cooldown;
  } else if ((buttons & BUTTON_FIRE) && shot_count < MAX_SHOTS) {
    ship->cooldown = SHOT_COOLDOWN;
    const Body body = {ship->body.x, ship->body.y, ship->nose_x * shot_speed,
                       ship->nose_y * shot_speed};
    add_shot(ship, body, 0);
  }
}

static bool hits_a_ship(const Shot* shot, int disconnect_flags) {
  for (int i = 0; i < MAX_SHIPS; ++i) {
    Ship* ship = &ships[i];
    if (ship == shot->owner || (disconnect_flags & 1 << i)) continue;
    const float x = ship->body.x - shot->body.x;
    const float y = ship->body.y - shot->body.y;
    if (x * x + y * y < hit_radius * hit_radius) {
      ++shot->owner->score;
      respawn(ship);
      return true;
    }
  }
  return false;
}

void init_game(uint32_t seed) {
  free_game();
  generator = seed;
  memset(ships, 0, sizeof ships);
  for (int i = 0; i < MAX_SHIPS; ++i) respawn(&ships[i]);
}

void free_game(void) {
  while (shots != NULL) remove_shot(&shots);
}

void advance_frame(const uint8_t buttons[MAX_SHIPS], int disconnect_flags) {
  for (int i = 0; i < MAX_SHIPS; ++i) {
    if (!(disconnect_flags & 1 << i)) fly(&ships[i], buttons[i]);
  }
  for (Shot** link = &shots; *link != NULL;) {
    Shot* shot = *link;
    drift(&shot->body);
    if (++shot->age > SHOT_LIFE || hits_a_ship(shot, disconnect_flags)) {
      remove_shot(link);
    } else {
      link = &shot->next;
    }
  }
}

typedef struct SaveHeader {
  uint32_t generator;
  Ship ships[MAX_SHIPS];
  uint32_t shot_count;
} SaveHeader;

size_t save_game_state(uint8_t* buffer) {
  SaveHeader header = {.generator = generator, .shot_count = shot_count};
  memcpy(header.ships, ships, sizeof ships);
  memcpy(buffer, &header, sizeof header);
  size_t size = sizeof header;
  for (const Shot* shot = shots; shot != NULL; shot = shot->next) {
    const SavedShot saved = {shot->body, shot->age, (uint32_t)(shot->owner - ships)};
    memcpy(buffer + size, &saved, sizeof saved);
    size += sizeof saved;
  }
  return size;
}

bool load_game_state(const uint8_t* buffer, size_t size) {
  SaveHeader header;
  SavedShot saved[MAX_SHOTS];
  if (size < sizeof header) return false;
  memcpy(&header, buffer, sizeof header);
  if (header.shot_count > MAX_SHOTS) return false;
  if (size != sizeof header + header.shot_count * sizeof *saved) return false;
  memcpy(saved, buffer + sizeof header, size - sizeof header);
  for (uint32_t i = 0; i < header.shot_count; ++i) {
    if (saved[i].owner >= MAX_SHIPS) return false;
  }

  free_game();
  generator = header.generator;
  memcpy(ships, header.ships, sizeof ships);
  /* Backwards, since each shot goes to the front of the list. */
  for (uint32_t i = header.shot_count; i-- > 0;) {
    add_shot(&ships[saved[i].owner], saved[i].body, saved[i].age);
  }
  return true;
}
