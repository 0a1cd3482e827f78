/* Flies a ship in the `ported` example, through the C interface alone:
 *
 *     backstep-server --game ported
 *     pilot 127.0.0.1:7777 600
 *
 * It plays until that tick is confirmed, and prints the hash of the tick's state. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <threads.h>

#include <backstep/client.h>

#include "ported/dogfight.h"
#include "ported/ported.h"

typedef struct Goal {
  int64_t tick;
  bool reached;
} Goal;

static void print_line(void* user, int32_t level, const char* line) {
  (void)user;
  fprintf(stderr, "%s%s\n", level == BACKSTEP_LOG_INFO ? "" : "! ", line);
}

static void watch_for_goal(void* user, const BackstepConfirmedTick* confirmed) {
  Goal* goal = user;
  if (goal->reached || confirmed->tick < goal->tick || !confirmed->agreed) return;
  goal->reached = true;
  printf("tick %" PRId64 " hash %016" PRIx64 "\n", confirmed->tick, confirmed->hash);
}

static uint8_t read_controls(int64_t tick) {
  return BUTTON_THRUST | (tick % 40 < 15 ? BUTTON_LEFT : BUTTON_FIRE);
}

static BackstepResult play(BackstepClient* client, const Goal* goal) {
  BackstepClientView view = {.size = sizeof view};
  while (!goal->reached) {
    const uint8_t buttons = read_controls(view.tick);
    BackstepResult result = backstep_client_submit(client, 0, &buttons, sizeof buttons);
    if (result == BACKSTEP_OK) result = backstep_client_update(client, NULL, NULL);
    if (result == BACKSTEP_OK) result = backstep_client_view(client, &view);
    if (result != BACKSTEP_OK) return result;
    /* A real game draws here. */
    thrd_sleep(&(struct timespec){.tv_nsec = 8000000}, NULL);
  }

  /* This game lives in globals, which now hold the current state. */
  const Body* body = &ships[view.seats[0]].body;
  printf("seat %d is at %.1f, %.1f\n", view.seats[0], body->x, body->y);
  return BACKSTEP_OK;
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fputs("usage: pilot HOST:PORT TICK\n", stderr);
    return 2;
  }
  Goal goal = {.tick = strtoll(argv[2], NULL, 10)};
  const BackstepClientOptions options = {.size = sizeof options,
                                         .server = argv[1],
                                         .connect_timeout_ms = 30000,
                                         .user = &goal,
                                         .log = print_line,
                                         .on_confirmed = watch_for_goal};
  BackstepClient* client = NULL;
  BackstepResult result = backstep_client_create(&ported_game, &options, &client);
  if (result == BACKSTEP_OK) result = play(client, &goal);
  if (result != BACKSTEP_OK) fprintf(stderr, "pilot: %s\n", backstep_client_message());
  backstep_client_destroy(client);
  return result == BACKSTEP_OK ? 0 : 1;
}
