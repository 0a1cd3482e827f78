#ifndef EXAMPLES_PORTED_PORTED_H
#define EXAMPLES_PORTED_PORTED_H

#include <backstep/game.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The dogfight of dogfight.h, for up to four, on the C table. It has no match options, and goes on
 * until everyone has left. It lives in globals, so each server and each client is a process. */
extern const BackstepGame ported_game;

#ifdef __cplusplus
}
#endif

#endif
