/* What the code in docs/c-interface.md takes for granted. */
#ifndef TESTS_SDK_MANUAL_H
#define TESTS_SDK_MANUAL_H

#include <backstep/client.h>

bool running(void);
uint8_t read_buttons(void);
void draw(const void* state, float blend);
void show(const char* text);

#endif
