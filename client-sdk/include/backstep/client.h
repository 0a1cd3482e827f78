/* The whole client as C functions, for engine bindings. Each mirrors the member of the same name in
 * <backstep/client/session.hpp>.
 *
 * Results. A function that can fail returns 0 or a BACKSTEP_ERROR_ code, and
 * backstep_client_message() then says why. No exception leaves any of them.
 *
 * Structs. Set `size` to the sizeof the struct, also for one that is only filled in, and all else
 * to zero, which is each member's default. Members are only ever added at the end, so a binding
 * works with an older or newer library. Every bool is one byte, and all text is UTF-8.
 *
 * Lifetimes. What you pass in is copied, except the game table and each `user`. Pointers that you
 * get last until the client's next update, unless their comment says otherwise.
 *
 * Threads. Use a client from one thread at a time; only backstep_client_keep_alive() may come from
 * another. Callbacks run on the thread of the call that causes them. */
#ifndef BACKSTEP_CLIENT_H
#define BACKSTEP_CLIENT_H

#include <backstep/game.h>

#if defined(_WIN32) && defined(BACKSTEP_C_EXPORTS)
#define BACKSTEP_C_API __declspec(dllexport)
#elif defined(_WIN32)
#define BACKSTEP_C_API
#else
#define BACKSTEP_C_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct BackstepClient BackstepClient;

typedef int32_t BackstepResult;
enum {
  BACKSTEP_OK = 0,
  BACKSTEP_ERROR_INVALID_ARGUMENT = 1,
  BACKSTEP_ERROR_LIMIT_EXCEEDED = 2,
  BACKSTEP_ERROR_IO = 3,
  BACKSTEP_ERROR_DAMAGED = 4,
  BACKSTEP_ERROR_UNREACHABLE = 5,
  BACKSTEP_ERROR_TIMED_OUT = 6,
  BACKSTEP_ERROR_INCOMPATIBLE = 7,
  BACKSTEP_ERROR_REFUSED = 8,
  BACKSTEP_ERROR_ROOM_FULL = 9,
  BACKSTEP_ERROR_KICKED = 10,
  BACKSTEP_ERROR_REPLACED = 11,
  BACKSTEP_ERROR_CLOSED = 12,
  BACKSTEP_ERROR_GAME_FAILED = 13,
  BACKSTEP_ERROR_NOT_FOUND = 14, /* Also: what was asked for does not exist just now. */
  BACKSTEP_ERROR_EXCEPTION = 100 /* A callback threw, or memory ran out. Destroy the client. */
};

enum {
  BACKSTEP_STATUS_CONNECTING = 0,
  BACKSTEP_STATUS_LOADING = 1,
  BACKSTEP_STATUS_WAITING = 2,
  BACKSTEP_STATUS_PLAYING = 3,
  BACKSTEP_STATUS_HELD = 4,
  BACKSTEP_STATUS_RECONNECTING = 5,
  BACKSTEP_STATUS_FINISHED = 6,
  BACKSTEP_STATUS_CLOSED = 7
};

enum { BACKSTEP_LOG_INFO = 0, BACKSTEP_LOG_WARNING = 1, BACKSTEP_LOG_ERROR = 2 };
enum { BACKSTEP_EVENT_FIRED = 0, BACKSTEP_EVENT_CONFIRMED = 1, BACKSTEP_EVENT_CANCELLED = 2 };
enum {
  BACKSTEP_END_FINISHED = 0,
  BACKSTEP_END_ABANDONED = 1,
  BACKSTEP_END_GAME_FAILED = 2,
  BACKSTEP_END_STOPPED = 3
};

enum {
  BACKSTEP_MISMATCH_PROTOCOL = 1,
  BACKSTEP_MISMATCH_GAME = 2,
  BACKSTEP_MISMATCH_VERSION = 3,
  BACKSTEP_MISMATCH_DATA = 4
};
enum { BACKSTEP_SIDE_UNKNOWN = 0, BACKSTEP_SIDE_CLIENT = 1, BACKSTEP_SIDE_SERVER = 2 };
enum {
  BACKSTEP_FILE_UNKNOWN = 0,
  BACKSTEP_FILE_CHANGED = 1,
  BACKSTEP_FILE_MISSING_ON_CLIENT = 2,
  BACKSTEP_FILE_MISSING_ON_SERVER = 3
};

enum {
  BACKSTEP_MAX_MESSAGE_SIZE = 4096,
  BACKSTEP_MAX_LOCAL_SEATS = 4,
  BACKSTEP_MAX_DATAGRAM_SIZE = 1200
};

/* What a simulated network does in each direction. */
typedef struct BackstepImpairment {
  uint32_t size;
  uint32_t queue_bytes; /* 0 means 65,536. */
  double delay_ms;
  double jitter_ms;
  double loss; /* From 0 to 1, as are burst_loss and duplication. */
  double burst_loss;
  double burst_length; /* 0 means 5. */
  double duplication;
  int64_t bits_per_second;  /* 0 for no cap. */
  double stall_interval_ms; /* Once in this long, all datagrams are held for `stall_length_ms`. */
  double stall_length_ms;
} BackstepImpairment;

/* Valid during the callback. */
typedef struct BackstepConfirmedTick {
  uint32_t size;
  bool agreed; /* False from a desync until the snapshot that repairs it. */
  bool loaded; /* From a snapshot, so it need not follow the tick before. */
  int64_t tick;
  uint64_t hash;
  uint64_t digest;
  BackstepBytes record;
  BackstepBytes snapshot;
  BackstepBytes state;    /* Serialized. */
  const void* flat_state; /* Null unless the game has one. */
} BackstepConfirmedTick;

typedef struct BackstepClientOptions {
  uint32_t size;
  uint32_t seats; /* How many people play at this machine. 0 means 1. */

  const char* server; /* "host:port". Null with a token, a transport, `offline` or a replay. */
  const char* room;
  const char* match_options;
  const char* data_folder;
  const char* record_to;
  const char* replay;
  BackstepBytes token;
  BackstepBytes profile;
  uint64_t player; /* 0 for a random id. */
  uint64_t protocol_id;

  bool spectate;
  bool offline;
  bool has_seed;        /* Otherwise an offline match's seed is random. */
  bool has_input_delay; /* Otherwise it adapts to the link. */
  uint32_t bots;        /* Offline only, as are the next two. */
  uint64_t seed;
  const char* saved_game;

  uint32_t input_delay;            /* In ticks. */
  int32_t max_prediction_ms;       /* 0 means 500. Negative predicts nothing. */
  uint32_t resimulation_budget_ms; /* 0 means 20. */
  uint32_t connect_timeout_ms;     /* 0 means 5,000. */
  uint32_t reconnect_timeout_ms;   /* 0 means 60,000. */

  /* Each callback gets `user`, and must not call the client. */
  void* user;
  void (*log)(void* user, int32_t level, const char* line);
  void (*on_confirmed)(void* user, const BackstepConfirmedTick*);
  /* Both or neither: a transport in place of UDP. `receive` returns the size of the datagram that
   * it has put into the buffer, or 0 if none is waiting. */
  void (*send)(void* user, const uint8_t* datagram, size_t size);
  size_t (*receive)(void* user, uint8_t* buffer, size_t capacity);

  uint64_t history_ms; /* How much play to keep: at most ten minutes. */
} BackstepClientOptions;

/* Where the client stands: all that a frame needs, in one call. */
typedef struct BackstepClientView {
  uint32_t size;
  int32_t status;
  bool playing; /* A match is under way, even if it is held or the client is reconnecting. */
  bool has_state;
  bool settled;
  uint8_t seat_count;
  uint8_t seats[BACKSTEP_MAX_LOCAL_SEATS];
  int64_t tick;
  int64_t confirmed_tick;
  uint64_t confirmed_hash;
  float blend; /* Draw the state this far from that of `tick` - 1 to that of `tick`. */

  /* Of the last update. */
  uint32_t event_count;
  uint32_t receipt_count;
  uint32_t rollback_depth;
  bool snapshot_loaded;
  bool new_epoch;
  uint32_t message_count;

  uint32_t member_count;
  uint32_t spectator_count;
  bool has_player; /* Each says whether the members of that name below are known. */
  bool has_match_id;
  bool has_history;
  uint64_t player;
  uint64_t match_id;
  int64_t history_first;
  int64_t history_last;
} BackstepClientView;

/* As backstep::RoomMember. */
typedef struct BackstepMember {
  uint32_t size;
  bool connected;
  bool loaded;
  bool wants_rematch;
  uint8_t seat_count;
  uint8_t seats[BACKSTEP_MAX_LOCAL_SEATS];
  uint64_t player;
  double round_trip_ms; /* 0 while it is not known. */
  BackstepBytes profile;
  BackstepBytes trusted;
} BackstepMember;

/* As backstep::RoomMessage. */
typedef struct BackstepMessage {
  uint32_t size;
  bool from_backend; /* Then there is no `sender`. */
  bool from_spectator;
  bool is_private;
  uint64_t sender;
  BackstepBytes payload;
} BackstepMessage;

/* As backstep::RawPastTick. Its pointers last until the history is next read, or the next update.
 */
typedef struct BackstepPastTick {
  uint32_t size;
  uint32_t event_count;
  BackstepBytes state;    /* Serialized. */
  const void* flat_state; /* Null unless the game has one. */
  const void* instance;
} BackstepPastTick;

typedef struct BackstepEventNews {
  uint32_t size;
  int32_t stage;
  uint64_t key;
  int64_t tick;
  int64_t age; /* In ticks. */
  BackstepBytes payload;
  uint32_t type;
} BackstepEventNews;

typedef struct BackstepReceipt {
  uint32_t size;
  bool landed;
  uint64_t command;
  int64_t tick;
} BackstepReceipt;

/* One tick's state before and after the last update's rollback: flat, or else saved. */
typedef struct BackstepRevision {
  uint32_t size;
  int64_t tick;
  BackstepBytes before;
  BackstepBytes after;
} BackstepRevision;

typedef struct BackstepMatchEnd {
  uint32_t size;
  int32_t reason;
  int64_t tick;
  uint64_t digest;
  BackstepBytes result;
} BackstepMatchEnd;

/* As backstep::Mismatch: why the client cannot play on this server. */
typedef struct BackstepMismatch {
  uint32_t size;
  int32_t kind;  /* BACKSTEP_MISMATCH_ */
  int32_t older; /* BACKSTEP_SIDE_ */
  uint32_t client_version;
  uint32_t server_version;
  int32_t file_difference; /* BACKSTEP_FILE_ */
  const char* file;        /* Empty if none is known. It lasts as long as the client. */
} BackstepMismatch;

/* As backstep::ClientStats. */
typedef struct BackstepClientStats {
  uint32_t size;
  double round_trip_ms, loss, input_delay, rollback_mean;
  int64_t prediction, rollback_p99, rollback_max;
  uint64_t frames, stalled_frames, inputs, late_inputs, rollbacks;
  uint64_t desyncs, repaired_by_rollback, repaired_by_snapshot, reconnects;
  uint64_t datagrams_sent, datagrams_received, datagrams_dropped, bytes_sent, bytes_received;
  uint64_t events_dropped;
} BackstepClientStats;

typedef struct BackstepPlayback {
  uint32_t size;
  bool paused;
  bool cut_short;
  double speed; /* 1 is the pace of the match, and 0 stands still. */
  int64_t first_tick;
  int64_t last_tick;
} BackstepPlayback;

/* Fills in a seat's input for a new tick. The bytes hold its last. It may use the client, except to
 * update, leave or destroy it. */
typedef void (*BackstepReadInput)(void* user, uint8_t seat, int64_t tick, uint8_t* input,
                                  size_t size);

/* Why this thread's last failed call failed. It is never null, and lasts until the next failure. */
BACKSTEP_C_API const char* backstep_client_message(void);

/* Begins to connect. If that is hopeless from the start, it fails and sets the client to null. */
BACKSTEP_C_API BackstepResult backstep_client_create(const BackstepGame*,
                                                     const BackstepClientOptions*,
                                                     BackstepClient** client);
/* Leaves, and frees the client. Null is ignored. No other call may be under way. */
BACKSTEP_C_API void backstep_client_destroy(BackstepClient*);

/* One frame. With a null `read`, the inputs are those that were submitted. Once the status is
 * `closed`, it returns the reason. */
BACKSTEP_C_API BackstepResult backstep_client_update(BackstepClient*, BackstepReadInput read,
                                                     void* user);
BACKSTEP_C_API BackstepResult backstep_client_keep_alive(BackstepClient*);
BACKSTEP_C_API BackstepResult backstep_client_submit(BackstepClient*, uint32_t local_player,
                                                     const uint8_t* input, size_t size);
/* `id` may be null. Otherwise it gets the number that the command's receipt will bear. */
BACKSTEP_C_API BackstepResult backstep_client_send(BackstepClient*, uint8_t seat,
                                                   const uint8_t* command, size_t size,
                                                   uint64_t* id);
/* To `to_count` players or spectators, or with none to the whole room. */
BACKSTEP_C_API BackstepResult backstep_client_send_message(BackstepClient*, const uint8_t* payload,
                                                           size_t size, const uint64_t* to,
                                                           size_t to_count);
BACKSTEP_C_API BackstepResult backstep_client_play_bot(BackstepClient*, uint8_t seat, int64_t tick,
                                                       uint64_t seed, uint8_t* input, size_t size);
BACKSTEP_C_API BackstepResult backstep_client_rematch(BackstepClient*);
BACKSTEP_C_API BackstepResult backstep_client_leave(BackstepClient*);

/* A negative delay adapts to the link. */
BACKSTEP_C_API BackstepResult backstep_client_set_input_delay(BackstepClient*, int32_t ticks);
BACKSTEP_C_API BackstepResult backstep_client_set_impairment(BackstepClient*,
                                                             const BackstepImpairment*);
BACKSTEP_C_API BackstepResult backstep_client_corrupt(BackstepClient*, int64_t tick, uint64_t seed);
/* `field` lasts until this is called again. */
BACKSTEP_C_API BackstepResult backstep_client_corruption(BackstepClient*, int64_t* tick,
                                                         const char** field);

BACKSTEP_C_API BackstepResult backstep_client_view(BackstepClient*, BackstepClientView*);
BACKSTEP_C_API BackstepResult backstep_client_stats(BackstepClient*, BackstepClientStats*);
BACKSTEP_C_API BackstepResult backstep_client_event(BackstepClient*, uint32_t index,
                                                    BackstepEventNews*);
BACKSTEP_C_API BackstepResult backstep_client_receipt(BackstepClient*, uint32_t index,
                                                      BackstepReceipt*);
BACKSTEP_C_API BackstepResult backstep_client_member(BackstepClient*, uint32_t index,
                                                     BackstepMember*);
BACKSTEP_C_API BackstepResult backstep_client_received_message(BackstepClient*, uint32_t index,
                                                               BackstepMessage*);
BACKSTEP_C_API BackstepResult backstep_client_revision(BackstepClient*, BackstepRevision*);
BACKSTEP_C_API BackstepResult backstep_client_match_end(BackstepClient*, BackstepMatchEnd*);
/* Succeeds only once the client has closed because it differs from the server. */
BACKSTEP_C_API BackstepResult backstep_client_mismatch(BackstepClient*, BackstepMismatch*);

/* What the game's `create` returned, holding the current state. */
BACKSTEP_C_API BackstepResult backstep_client_instance(BackstepClient*, const void** instance);
/* Of a tick from the confirmed to the current one, for a game with a flat state. */
BACKSTEP_C_API BackstepResult backstep_client_flat_state(BackstepClient*, int64_t tick,
                                                         BackstepBytes* state);
/* Of the confirmed tick, or one of the two before. */
BACKSTEP_C_API BackstepResult backstep_client_saved_state(BackstepClient*, int64_t tick,
                                                          BackstepBytes* state);
/* The bytes last until this is called again. */
BACKSTEP_C_API BackstepResult backstep_client_saved_game(BackstepClient*, BackstepBytes* file);

/* A tick of the history, and one of its events. */
BACKSTEP_C_API BackstepResult backstep_client_past(BackstepClient*, int64_t tick,
                                                   BackstepPastTick*);
BACKSTEP_C_API BackstepResult backstep_client_past_event(BackstepClient*, int64_t tick,
                                                         uint32_t index, BackstepEventNews*);
/* Makes another client, which plays back these ticks of the history. Destroy it like any other. On
 * failure it is set to null. */
BACKSTEP_C_API BackstepResult backstep_client_instant_replay(BackstepClient*, int64_t first,
                                                             int64_t last, BackstepClient** replay);

/* For a client that plays a replay. Setting takes only `paused` and `speed`. */
BACKSTEP_C_API BackstepResult backstep_client_playback(BackstepClient*, BackstepPlayback*);
BACKSTEP_C_API BackstepResult backstep_client_set_playback(BackstepClient*,
                                                           const BackstepPlayback*);
BACKSTEP_C_API BackstepResult backstep_client_seek(BackstepClient*, int64_t tick);

/* Sets `path`, which is empty until the file exists and lasts until this is called again. Returns
 * why the recording has stopped, if it has. */
BACKSTEP_C_API BackstepResult backstep_client_recording(BackstepClient*, const char** path);

#ifdef __cplusplus
}
#endif

#endif
