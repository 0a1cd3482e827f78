/* The contract between a game and Backstep: one table of C functions.
 *
 * <backstep/game.hpp> fills the table in for a typed C++ game. A game with its own serialization
 * fills it in directly; only create, destroy, start, step, state_capacity, save and load are
 * required. An instance is used by one thread at a time, and is never re-entered. Every pointer
 * that Backstep passes in is valid for that call only, unless its comment says otherwise.
 *
 * The table only grows, so a module built against any release loads in every later one. Members are
 * added at the end, and those that an older table lacks read as zero. BackstepSetup, BackstepFrame,
 * BackstepBot, BackstepEvent and BackstepDataWatcher grow in the same way, and only together with
 * the table, whose `abi` then tells their sizes too. The other structs lie in arrays or inside
 * these, and never change. */
#ifndef BACKSTEP_GAME_H
#define BACKSTEP_GAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <backstep/schema.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
  BACKSTEP_MAX_PLAYERS = 128,
  BACKSTEP_MIN_TICK_RATE = 10,
  BACKSTEP_MAX_TICK_RATE = 240,
  BACKSTEP_MAX_INPUT_DELAY = 30, /* ticks */
  BACKSTEP_MAX_LATE_INPUT_MS = 1000,

  /* Limits in serialized bytes. */
  BACKSTEP_MAX_STATE_SIZE = 16 << 20,
  BACKSTEP_MAX_INPUT_SIZE = 64,
  BACKSTEP_MAX_COMMAND_SIZE = 4096,
  BACKSTEP_MAX_EVENT_SIZE = 128,
  BACKSTEP_MAX_RESULT_SIZE = 4096,
  BACKSTEP_MAX_PLAYER_DATA_SIZE = 256, /* each of `trusted` and `profile` */

  BACKSTEP_SERVER_SEAT = 255 /* The sender of a command that comes from the server itself. */
};

typedef struct BackstepBytes {
  const uint8_t* data;
  size_t size;
} BackstepBytes;

/* Where a function that fails says why, as a terminated string. */
typedef struct BackstepFailure {
  char message[256];
} BackstepFailure;

typedef struct BackstepPlayer {
  uint8_t seat;
  uint64_t id;
  BackstepBytes trusted; /* From the backend's roster: rank, loadout. A client cannot forge it. */
  BackstepBytes profile; /* Whatever the client supplied: a name, a colour. Check it. */
} BackstepPlayer;

typedef struct BackstepSetup {
  uint64_t seed;
  const char* options;          /* "key=value,key=value" */
  const BackstepPlayer* roster; /* Those expected, without profiles. Empty in a drop-in room. */
  size_t roster_size;
} BackstepSetup;

enum { BACKSTEP_LEAVE_QUIT = 0, BACKSTEP_LEAVE_TIMED_OUT = 1, BACKSTEP_LEAVE_KICKED = 2 };

typedef struct BackstepLeave {
  uint8_t seat;
  uint8_t reason;
} BackstepLeave;

typedef struct BackstepCommand {
  uint8_t seat;
  BackstepBytes payload; /* As the sender gave it: check it. */
} BackstepCommand;

typedef struct BackstepEvent {
  uint32_t type;
  uint64_t key;        /* With the type, identifies the event across a rollback. */
  bool confirmed_only; /* Never delivered from a prediction. */
  BackstepBytes payload;
} BackstepEvent;

enum {
  BACKSTEP_SEAT_OCCUPIED = 1,
  BACKSTEP_SEAT_MISSING = 2, /* The input missed its tick, and the server filled it in. */
  /* The player keeps the seat, but has been silent for a second, or is back and still loading. Only
   * under BACKSTEP_GAME_PRESENCE. */
  BACKSTEP_SEAT_DISCONNECTED = 4
};

/* One tick's inputs, and what the step asks for in return. */
typedef struct BackstepFrame {
  int64_t tick;
  bool predicted; /* Only ever true under BACKSTEP_GAME_LIGHT_PREDICTION. */

  size_t seat_count; /* No seat at or past this index is occupied. */
  const uint8_t* seat_flags;
  const uint8_t* inputs; /* `input_size` bytes a seat. */

  /* Within a tick, leaves happen first, then joins, then commands. */
  const BackstepLeave* leaves;
  size_t leave_count;
  const BackstepPlayer* joins;
  size_t join_count;
  const BackstepCommand* commands;
  size_t command_count;

  void (*emit)(struct BackstepFrame*, const BackstepEvent*);
  /* The seat's player leaves on the next tick, and cannot return to this match. */
  void (*kick)(struct BackstepFrame*, uint8_t seat);
  /* Stops the clock. The next tick happens when there is a command, a join or a leave for it, or
   * after `timeout_ms` unless that is 0. The clock runs again once a step does not call this. */
  void (*hold)(struct BackstepFrame*, uint32_t timeout_ms);
  /* Admits no new player for the rest of the match. */
  void (*close_joins)(struct BackstepFrame*);
  /* Makes this tick the match's last. */
  void (*finish)(struct BackstepFrame*, BackstepBytes result);
  void* host; /* Backstep's own. */
} BackstepFrame;

/* One decision of a computer player. Bots are outside the simulation, like people. */
typedef struct BackstepBot {
  uint8_t seat;
  int64_t tick;
  uint64_t seed;  /* Fresh random bits for each decision. */
  uint8_t* input; /* In: the seat's last input. Out: its next. */
  void (*send)(struct BackstepBot*, BackstepBytes command);
  void* host;
} BackstepBot;

/* Hears which files `load_data` looks for, which must be all of them. A client with other data is
 * then told which file differs, and the data is loaded again only when one of them has changed. */
typedef struct BackstepDataWatcher {
  /* `name` is UTF-8, relative to the data folder, with '/' between folders. `contents` is the whole
   * file, or null if there is none. Any thread may call it until `load_data` returns. */
  void (*note_file)(struct BackstepDataWatcher*, const char* name, const BackstepBytes* contents);
  void* host;
} BackstepDataWatcher;

enum {
  /* Nothing is predicted: the input delay covers the round trip. */
  BACKSTEP_GAME_LOCKSTEP = 1,
  /* The step may skip work when `predicted`, so every confirmed tick is stepped again in full. */
  BACKSTEP_GAME_LIGHT_PREDICTION = 2,
  /* The state lives in globals, so a process runs one instance at a time. */
  BACKSTEP_GAME_GLOBALS = 4,
  /* The step is given BACKSTEP_SEAT_DISCONNECTED. */
  BACKSTEP_GAME_PRESENCE = 8,
  /* With that, a held match takes a tick whenever the flag changes for a seat. */
  BACKSTEP_GAME_WAKE_ON_PRESENCE = 16
};

typedef struct BackstepGame {
  uint32_t abi; /* BACKSTEP_GAME_ABI */
  uint32_t flags;
  const char* name;
  uint32_t version;  /* Raise it whenever the same inputs would give another state. */
  const char* build; /* Compiler, architecture and flags, for desync reports. Optional. */

  uint32_t tick_rate;
  uint32_t min_players; /* The clock starts when this many are ready. */
  uint32_t max_players;
  uint32_t min_input_delay; /* In ticks. The delay adapts to each link between these bounds. */
  uint32_t max_input_delay;
  uint32_t tolerance;  /* How many ticks the server waits for a late input. 0 means 2. */
  uint32_t input_size; /* A seat's input starts as all zeros. */

  /* Packed layouts, for naming fields and telling builds apart. Each is optional. */
  const BackstepType* state_type;
  const BackstepType* input_type;
  const BackstepType* command_type;
  const BackstepType* event_type;
  const BackstepType* result_type;

  /* Read-only data, from files in `folder`. It is shared between instances and threads. The
   * fingerprint must differ whenever the data does. Returns null on failure. It may be called on
   * several threads at once, for different options, and again while an earlier result is in use. */
  void* (*load_data)(const char* options, const char* folder, uint64_t* fingerprint,
                     BackstepFailure*);
  void (*free_data)(void* data);

  /* Returns null on failure. `data` outlives the instance. `start` or `load` comes next. */
  void* (*create)(const void* data, const char* options, BackstepFailure*);
  void (*destroy)(void* instance);

  /* Makes the state of tick 0. Only the server calls it; clients load its result. */
  bool (*start)(void* instance, const BackstepSetup*, BackstepFailure*);
  /* The new state must depend on nothing but the old state, the frame and the data. */
  void (*step)(void* instance, BackstepFrame*);

  /* The most that `save` will ever write for this instance. */
  size_t (*state_capacity)(const void* instance);
  /* Writes the whole state, the same bytes on every platform, and returns their number. */
  size_t (*save)(const void* instance, uint8_t* out);
  /* Replaces the whole state. Returns false for bytes that `save` could not have written. */
  bool (*load)(void* instance, BackstepBytes saved);

  /* For a state that is one block of `flat_size` bytes without pointers: rollback then copies the
   * block instead of calling `save` and `load`. `save_flat` serializes such a copy, and `restored`
   * (optional) is called after one has been copied back. */
  size_t flat_size;
  void* (*flat_state)(void* instance);
  size_t (*save_flat)(const void* state, uint8_t* out);
  void (*restored)(void* instance);

  /* Turns an input into the guess for the next tick. By default all of it repeats. */
  void (*predict_input)(uint8_t* input);
  /* Adds to `input` what must not be lost from an earlier one that missed its tick. */
  void (*merge_input)(const uint8_t* earlier, uint8_t* input);
  /* Makes any bytes into an input that the step can trust. */
  void (*check_input)(uint8_t* input);

  /* Plays a seat from the instance's current state. Without it, tools play random inputs. */
  void (*bot)(const void* instance, BackstepBot*);

  /* Gives the watcher of the `load_data` that this thread calls next, and null once that is over.
   * Keep it in a thread-local variable. Without this function, a data mismatch names no file. */
  void (*watch_data)(BackstepDataWatcher*);

  /* `input_size` bytes, in which the bits that are presses are set. Two late inputs with the same
   * press then go into separate ticks. Without it, `merge_input` makes one of them. */
  const uint8_t* press_bits;
  /* How long after its tick an input's presses still count. 0 means the most, a second. */
  size_t late_input_ms;
} BackstepGame;

enum {
  /* How far the table reaches, in pointer-sized words from `bot` on. It rises as the table grows.
   */
  BACKSTEP_GAME_ABI = (sizeof(BackstepGame) - offsetof(BackstepGame, bot)) / sizeof(void*)
};

#ifdef _WIN32
#define BACKSTEP_GAME_VISIBLE __declspec(dllexport)
#else
#define BACKSTEP_GAME_VISIBLE __attribute__((visibility("default")))
#endif

/* What a game's shared library defines, for the stock server and tools. */
BACKSTEP_GAME_VISIBLE const BackstepGame* backstep_game(void);

#ifdef __cplusplus
}
#endif

#endif
