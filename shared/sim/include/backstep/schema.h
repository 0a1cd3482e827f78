/* Describes the layout of a serialized state, so that a desync is reported by field name.
 *
 * A typed C++ game needs none of this: backstep::type_of<T>() derives it from the field lists. A
 * game with its own serialization writes a constant tree, and describes as much as it likes:
 *
 *     static const BackstepField ship_fields[] = {
 *         BACKSTEP_MEMBER(Ship, heading, &backstep_double),
 *         BACKSTEP_MEMBER(Ship, health, &backstep_int32)};
 *     static const BackstepType ship = BACKSTEP_RECORD(Ship, ship_fields);  // saved by memcpy
 *     static const BackstepType ships = BACKSTEP_VECTOR(&ship, 4, MAX_SHIPS);
 *     static const BackstepField state_fields[] = {BACKSTEP_FIELD("frame", &backstep_int32),
 *                                                  BACKSTEP_FIELD("ships", &ships)};
 *     static const BackstepType state = BACKSTEP_STRUCT(state_fields);
 *
 * What is left out (a record's other members, BACKSTEP_BYTES, and everything after the end of the
 * description) is compared as ranges of bytes. All numbers are little-endian. */
#ifndef BACKSTEP_SCHEMA_H
#define BACKSTEP_SCHEMA_H

#include <stddef.h>
#include <stdint.h>

/* What a BackstepType describes. The numbers are stored in files, so they never change. */
typedef enum BackstepKind {
  BACKSTEP_KIND_BYTES = 1,     /* `size` bytes that are not described. */
  BACKSTEP_KIND_BOOL = 2,      /* One byte, 0 or 1. */
  BACKSTEP_KIND_INT = 3,       /* Two's complement, in `size` bytes: 1, 2, 4 or 8. */
  BACKSTEP_KIND_UINT = 4,      /* Unsigned, in `size` bytes: 1, 2, 4 or 8. */
  BACKSTEP_KIND_FIXED = 5,     /* Q16.16 or Q32.32, in `size` bytes: 4 or 8. */
  BACKSTEP_KIND_FLOAT = 6,     /* IEEE 754, in `size` bytes: 4 or 8. */
  BACKSTEP_KIND_STRING = 7,    /* A length of `size` bytes, up to `count`; then the text. */
  BACKSTEP_KIND_STRUCT = 8,    /* `count` `fields`, one straight after the other. */
  BACKSTEP_KIND_ARRAY = 9,     /* `count` of `element`. */
  BACKSTEP_KIND_VECTOR = 10,   /* A length of `size` bytes, up to `count`; that many `element`. */
  BACKSTEP_KIND_OPTIONAL = 11, /* One byte, 0 or 1; that many `element`. */
  BACKSTEP_KIND_VARIANT = 12,  /* An index of `size` bytes; that one of `count` `fields`. */
  BACKSTEP_KIND_RECORD = 13    /* `size` bytes, with `count` `fields` at their offsets. */
} BackstepKind;

typedef struct BackstepType BackstepType;

/* A member of a struct or record, or an alternative of a variant. */
typedef struct BackstepField {
  const char* name; /* Printable ASCII. If null or empty, it adds nothing to a path. */
  const BackstepType* type;
  uint32_t offset; /* Only in a record, whose members must have a fixed size and not overlap. */
} BackstepField;

/* One node of a description. BackstepKind says which members apply; the others are ignored. */
struct BackstepType {
  uint32_t kind; /* A BackstepKind. */
  uint32_t size;
  uint32_t count;
  const BackstepType* element;
  const BackstepField* fields;
};

/* As the `count` of an unsigned number of 8 bytes, says that it is a player's id, which JSON shows
 * as a string. Nothing else depends on it: builds that differ only in this are the same game. */
#define BACKSTEP_PLAYER_ID_MARK 0x504c4944u

/* Initializers. `fields` is an array of BackstepField; `type` and `element` are pointers. */
/* clang-format off */
#define BACKSTEP_FIELD(name, type) {(name), (type), 0}
#define BACKSTEP_MEMBER(record, member, type) {#member, (type), offsetof(record, member)}

#define BACKSTEP_BYTES(size) {BACKSTEP_KIND_BYTES, (size), 0, NULL, NULL}
#define BACKSTEP_STRING(length_size, capacity) \
  {BACKSTEP_KIND_STRING, (length_size), (capacity), NULL, NULL}
#define BACKSTEP_ARRAY(element, count) {BACKSTEP_KIND_ARRAY, 0, (count), (element), NULL}
#define BACKSTEP_VECTOR(element, length_size, capacity) \
  {BACKSTEP_KIND_VECTOR, (length_size), (capacity), (element), NULL}
#define BACKSTEP_OPTIONAL(element) {BACKSTEP_KIND_OPTIONAL, 0, 0, (element), NULL}
#define BACKSTEP_STRUCT(fields) \
  {BACKSTEP_KIND_STRUCT, 0, sizeof(fields) / sizeof(BackstepField), NULL, (fields)}
#define BACKSTEP_VARIANT(index_size, fields) \
  {BACKSTEP_KIND_VARIANT, (index_size), sizeof(fields) / sizeof(BackstepField), NULL, (fields)}
#define BACKSTEP_RECORD(record, fields) \
  {BACKSTEP_KIND_RECORD, sizeof(record), sizeof(fields) / sizeof(BackstepField), NULL, (fields)}
/* clang-format on */

/* The numbers, ready made. NOLINTBEGIN(modernize-use-nullptr) */
static const BackstepType backstep_bool = {BACKSTEP_KIND_BOOL, 1, 0, NULL, NULL};
static const BackstepType backstep_int8 = {BACKSTEP_KIND_INT, 1, 0, NULL, NULL};
static const BackstepType backstep_int16 = {BACKSTEP_KIND_INT, 2, 0, NULL, NULL};
static const BackstepType backstep_int32 = {BACKSTEP_KIND_INT, 4, 0, NULL, NULL};
static const BackstepType backstep_int64 = {BACKSTEP_KIND_INT, 8, 0, NULL, NULL};
static const BackstepType backstep_uint8 = {BACKSTEP_KIND_UINT, 1, 0, NULL, NULL};
static const BackstepType backstep_uint16 = {BACKSTEP_KIND_UINT, 2, 0, NULL, NULL};
static const BackstepType backstep_uint32 = {BACKSTEP_KIND_UINT, 4, 0, NULL, NULL};
static const BackstepType backstep_uint64 = {BACKSTEP_KIND_UINT, 8, 0, NULL, NULL};
static const BackstepType backstep_fixed32 = {BACKSTEP_KIND_FIXED, 4, 0, NULL, NULL};
static const BackstepType backstep_fixed = {BACKSTEP_KIND_FIXED, 8, 0, NULL, NULL};
static const BackstepType backstep_float = {BACKSTEP_KIND_FLOAT, 4, 0, NULL, NULL};
static const BackstepType backstep_double = {BACKSTEP_KIND_FLOAT, 8, 0, NULL, NULL};
static const BackstepType backstep_player_id = {BACKSTEP_KIND_UINT, 8, BACKSTEP_PLAYER_ID_MARK,
                                                NULL, NULL};
/* NOLINTEND(modernize-use-nullptr) */

#endif /* BACKSTEP_SCHEMA_H */
