#ifndef BACKSTEP_TESTS_RELEASE_LAYOUT_H
#define BACKSTEP_TESTS_RELEASE_LAYOUT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A number that is compiled into a module: an offset, a size or a constant. */
typedef struct LayoutFact {
  const char* name;
  size_t value;
} LayoutFact;

/* The same list, by the release's headers and by today's. A null name ends it. */
extern const LayoutFact release_layout[];
extern const LayoutFact current_layout[];

#ifdef __cplusplus
}
#endif

#endif
