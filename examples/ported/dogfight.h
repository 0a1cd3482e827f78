/* A game as it was before its port: written for GGPO, with globals, pointers and floats. It knows
 * nothing of Backstep. */
#ifndef EXAMPLES_PORTED_DOGFIGHT_H
#define EXAMPLES_PORTED_DOGFIGHT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MAX_SHIPS = 4, MAX_SHOTS = 64 };
enum { BUTTON_LEFT = 1, BUTTON_RIGHT = 2, BUTTON_THRUST = 4, BUTTON_FIRE = 8 };

typedef struct Body {
  float x, y, dx, dy;
} Body;

typedef struct Ship {
  Body body;
  float nose_x, nose_y;
  uint32_t cooldown;
  uint32_t score;
} Ship;

typedef struct Shot {
  struct Shot* next;
  Ship* owner;
  Body body;
  uint32_t age;
} Shot;

extern Ship ships[MAX_SHIPS];
extern Shot* shots;

/* A save is the generator, the ships, the number of shots, and that many of these. None of the
 * structs has padding, whose bytes would differ from one save to the next. */
typedef struct SavedShot {
  Body body;
  uint32_t age;
  uint32_t owner;
} SavedShot;

enum {
  MAX_SAVE_SIZE = 2 * sizeof(uint32_t) + MAX_SHIPS * sizeof(Ship) + MAX_SHOTS * sizeof(SavedShot)
};

void init_game(uint32_t seed);
void free_game(void);

/* Bit i of `disconnect_flags` is set if nobody flies ship i. */
void advance_frame(const uint8_t buttons[MAX_SHIPS], int disconnect_flags);

/* Writes up to MAX_SAVE_SIZE bytes, and returns their number. */
size_t save_game_state(uint8_t* buffer);
/* False, and nothing changes, unless the bytes are a save. */
bool load_game_state(const uint8_t* buffer, size_t size);

#ifdef __cplusplus
}
#endif

#endif
