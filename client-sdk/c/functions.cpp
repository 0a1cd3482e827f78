#include <exception>

#include "base/utf8.hpp"
#include "client-sdk/c/convert.hpp"
#include "client-sdk/c/tagged.hpp"
#include "sim/match/tick_inputs.hpp"

struct BackstepClient {
  backstep::Session session;
  std::size_t input_size = 0;
  std::size_t flat_size = 0;

  // What the session gives by value, and the caller gets a pointer to.
  std::string corrupted_field;
  std::string recording_path;
  backstep::Buffer saved_game;
};

namespace backstep::c {
namespace {

/// Of a fixed size, so that telling of a failure cannot fail, and polling allocates nothing.
thread_local std::array<char, 1024> last_message;

/// `start` is short. What is cut from `rest` leaves no half of a character.
BackstepResult fail(BackstepResult code, std::string_view start, std::string_view rest) noexcept {
  const std::size_t room = last_message.size() - 1 - start.size();
  if (rest.size() > room) rest = utf8_prefix(rest.substr(0, room));
  *std::ranges::copy(rest, std::ranges::copy(start, last_message.begin()).out).out = '\0';
  return code;
}

BackstepResult there_is_no(const char* what) {
  return fail(BACKSTEP_ERROR_NOT_FOUND, "there is no ", what);
}

BackstepResult result_of(const Expected<>& done) {
  if (done) return BACKSTEP_OK;
  return fail(static_cast<BackstepResult>(done.error().code), "", done.error().message);
}

/// The boundary: `call` returns nothing, a result or an Expected<>, and what it throws stops here.
template <class Call>
BackstepResult at_boundary(Call call) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(call())>) {
      call();
      return BACKSTEP_OK;
    } else if constexpr (std::is_same_v<decltype(call()), BackstepResult>) {
      return call();
    } else {
      return result_of(call());
    }
  } catch (const std::exception& thrown) {
    return fail(BACKSTEP_ERROR_EXCEPTION, "", thrown.what());
  } catch (...) {
    return fail(BACKSTEP_ERROR_EXCEPTION, "", "a callback threw");
  }
}

/// Calls `call` with the session, unless the client or any of the `needed` is null.
template <class Call>
BackstepResult with(BackstepClient* client, Call call, const auto*... needed) noexcept {
  if (client != nullptr && (... && (needed != nullptr))) {
    return at_boundary([&] { return call(client->session); });
  }
  return at_boundary([] { return Expected<>(null_argument()); });
}

/// Fills in `out` from what `found` points to, if it points to anything.
BackstepResult give(const auto& found, auto* out, const char* what) {
  if (found) return result_of(write_tagged(to_struct(*found), out));
  // A struct without its size is a mistake now, not only on the rare frame that fills it in.
  const Expected<std::size_t> size = tagged_size(out);
  return size ? there_is_no(what) : result_of(size.error());
}

BackstepResult give_bytes(Bytes found, BackstepBytes* out, const char* what) {
  *out = to_c(found);
  return found.empty() ? there_is_no(what) : BACKSTEP_OK;
}

template <class T>
const T* element(std::span<const T> all, std::size_t index) {
  return index < all.size() ? &all[index] : nullptr;
}

Expected<> check_input_size(const BackstepClient& client, std::size_t size) {
  if (size == client.input_size) return {};
  return Error{ErrorCode::invalid_argument, "the input has " + std::to_string(size) +
                                                " bytes, but the game's has " +
                                                std::to_string(client.input_size)};
}

Expected<> why_closed(const Session& session) {
  return session.status() == ClientStatus::closed ? *session.error() : Expected<>{};
}

class CallbackInputs final : public InputSource {
 public:
  CallbackInputs(BackstepReadInput function, void* user) : function_(function), user_(user) {}

  void read(Seat seat, Tick tick, MutableBytes input) override {
    function_(user_, seat.index, tick.number, input.data(), input.size());
  }

 private:
  BackstepReadInput function_;
  void* user_;
};

constexpr const char* no_replay = "playback, as the client plays no `replay`";

}  // namespace
}  // namespace backstep::c

// Defined inside a namespace, the functions would lose the visibility of their declarations.
using namespace backstep;
using namespace backstep::c;

const char* backstep_client_message() { return last_message.data(); }

BackstepResult backstep_client_create(const BackstepGame* game,
                                      const BackstepClientOptions* options,
                                      BackstepClient** client) {
  return at_boundary([&]() -> Expected<> {
    if (client != nullptr) *client = nullptr;
    if (client == nullptr || game == nullptr) return null_argument();
    Expected<ClientOptions> converted = options_from(options);
    if (!converted) return converted.error();
    Session session(*game, *std::move(converted));
    if (auto open = why_closed(session); !open) return open;
    *client = new BackstepClient{std::move(session), game->input_size, game->flat_size};
    return {};
  });
}

void backstep_client_destroy(BackstepClient* client) {
  // Leaving goes first, as a transport that threw in a destructor would end the process.
  if (client != nullptr) backstep_client_leave(client);
  delete client;
}

BackstepResult backstep_client_update(BackstepClient* client, BackstepReadInput read, void* user) {
  return with(client, [&](Session& session) {
    CallbackInputs inputs(read, user);
    read != nullptr ? session.update(inputs) : session.update();
    return why_closed(session);
  });
}

BackstepResult backstep_client_keep_alive(BackstepClient* client) {
  return with(client, std::mem_fn(&Session::keep_alive));
}

BackstepResult backstep_client_submit(BackstepClient* client, uint32_t local_player,
                                      const uint8_t* input, size_t size) {
  const auto submit = [&](Session& session) -> Expected<> {
    if (auto fits = check_input_size(*client, size); !fits) return fits;
    if (local_player >= BACKSTEP_MAX_LOCAL_SEATS) {
      return Error{ErrorCode::invalid_argument, "a local player is counted from 0 to 3"};
    }
    session.submit({input, size}, local_player);
    return {};
  };
  return with(client, submit, input);
}

BackstepResult backstep_client_send(BackstepClient* client, uint8_t seat, const uint8_t* command,
                                    size_t size, uint64_t* id) {
  return with(client, [&](Session& session) -> Expected<> {
    const Expected<Bytes> bytes = bytes_from(command, size);
    if (!bytes) return bytes.error();
    const Expected<CommandId> sent = session.send(Seat{seat}, *bytes);
    if (!sent) return sent.error();
    if (id != nullptr) *id = static_cast<std::uint64_t>(*sent);
    return {};
  });
}

BackstepResult backstep_client_send_message(BackstepClient* client, const uint8_t* payload,
                                            size_t size, const uint64_t* to, size_t to_count) {
  return with(client, [&](Session& session) -> Expected<> {
    const Expected<Bytes> bytes = bytes_from(payload, size);
    if (!bytes || (to == nullptr && to_count != 0)) return null_argument();
    // One too many is enough for the session to refuse.
    std::vector<PlayerId> players(std::min(to_count, RoomMessage::max_recipients + 1));
    for (std::size_t i = 0; i < players.size(); ++i) players[i] = PlayerId{to[i]};
    return session.send_message(*bytes, players);
  });
}

BackstepResult backstep_client_play_bot(BackstepClient* client, uint8_t seat, int64_t tick,
                                        uint64_t seed, uint8_t* input, size_t size) {
  const auto play = [&](Session& session) -> BackstepResult {
    if (auto fits = check_input_size(*client, size); !fits) return result_of(fits);
    if (session.play_bot(Seat{seat}, Tick{tick}, seed, {input, size})) return BACKSTEP_OK;
    return there_is_no("`bot` in the game, or no such seat, or no state to play from");
  };
  return with(client, play, input);
}

BackstepResult backstep_client_rematch(BackstepClient* client) {
  return with(client, std::mem_fn(&Session::rematch));
}

BackstepResult backstep_client_leave(BackstepClient* client) {
  return with(client, std::mem_fn(&Session::leave));
}

BackstepResult backstep_client_set_input_delay(BackstepClient* client, int32_t ticks) {
  return with(client, [&](Session& session) {
    session.set_input_delay(ticks >= 0 ? std::optional<std::uint32_t>(ticks) : std::nullopt);
  });
}

BackstepResult backstep_client_set_impairment(BackstepClient* client,
                                              const BackstepImpairment* impairment) {
  return with(client, [&](Session& session) -> Expected<> {
    const Expected<Impairment> converted = impairment_from(impairment);
    if (!converted) return converted.error();
    session.set_impairment(*converted);
    return {};
  });
}

BackstepResult backstep_client_corrupt(BackstepClient* client, int64_t tick, uint64_t seed) {
  return with(client, [&](Session& session) { session.corrupt(Tick{tick}, seed); });
}

BackstepResult backstep_client_corruption(BackstepClient* client, int64_t* tick,
                                          const char** field) {
  const auto tell = [&](const Session& session) -> BackstepResult {
    std::optional<Corruption> corruption = session.corruption();
    if (!corruption) return there_is_no("corruption yet");
    client->corrupted_field = std::move(corruption->field);
    *tick = corruption->tick.number;
    *field = client->corrupted_field.c_str();
    return BACKSTEP_OK;
  };
  return with(client, tell, tick, field);
}

BackstepResult backstep_client_view(BackstepClient* client, BackstepClientView* view) {
  return with(client, [&](const Session& session) { return write_tagged(view_of(session), view); });
}

BackstepResult backstep_client_stats(BackstepClient* client, BackstepClientStats* stats) {
  return with(client, [&](const Session& session) {
    return write_tagged(to_struct(session.stats()), stats);
  });
}

BackstepResult backstep_client_event(BackstepClient* client, uint32_t index,
                                     BackstepEventNews* event) {
  return with(client, [&](const Session& session) {
    return give(element(session.raw_events(), index), event, "event of that index");
  });
}

BackstepResult backstep_client_receipt(BackstepClient* client, uint32_t index,
                                       BackstepReceipt* receipt) {
  return with(client, [&](const Session& session) {
    return give(element(session.receipts(), index), receipt, "receipt of that index");
  });
}

BackstepResult backstep_client_member(BackstepClient* client, uint32_t index,
                                      BackstepMember* member) {
  return with(client, [&](const Session& session) {
    return give(element(session.members(), index), member, "member of that index");
  });
}

BackstepResult backstep_client_received_message(BackstepClient* client, uint32_t index,
                                                BackstepMessage* message) {
  return with(client, [&](const Session& session) {
    return give(element(session.messages(), index), message, "message of that index");
  });
}

BackstepResult backstep_client_revision(BackstepClient* client, BackstepRevision* revision) {
  return with(client, [&](const Session& session) {
    return give(session.raw_revision(), revision, "revision from the last update");
  });
}

BackstepResult backstep_client_match_end(BackstepClient* client, BackstepMatchEnd* end) {
  return with(client, [&](const Session& session) {
    return give(session.match_end(), end, "end to the match yet");
  });
}

BackstepResult backstep_client_mismatch(BackstepClient* client, BackstepMismatch* mismatch) {
  return with(client, [&](const Session& session) {
    return give(session.mismatch(), mismatch, "mismatch with the server");
  });
}

BackstepResult backstep_client_instance(BackstepClient* client, const void** instance) {
  const auto find = [&](const Session& session) {
    *instance = session.instance();
    return *instance != nullptr ? BACKSTEP_OK : there_is_no("state yet");
  };
  return with(client, find, instance);
}

BackstepResult backstep_client_flat_state(BackstepClient* client, int64_t tick,
                                          BackstepBytes* state) {
  const auto find = [&](const Session& session) {
    const auto* const flat = static_cast<const std::uint8_t*>(session.flat_state(Tick{tick}));
    return give_bytes({flat, flat != nullptr ? client->flat_size : 0}, state,
                      "flat state of that tick");
  };
  return with(client, find, state);
}

BackstepResult backstep_client_saved_state(BackstepClient* client, int64_t tick,
                                           BackstepBytes* state) {
  const auto find = [&](const Session& session) {
    return give_bytes(session.saved_state(Tick{tick}), state, "saved state of that tick");
  };
  return with(client, find, state);
}

BackstepResult backstep_client_saved_game(BackstepClient* client, BackstepBytes* file) {
  const auto save = [&](const Session& session) {
    client->saved_game = session.saved_game();
    return give_bytes(client->saved_game, file, "state to save that the server agrees with");
  };
  return with(client, save, file);
}

BackstepResult backstep_client_past(BackstepClient* client, int64_t tick, BackstepPastTick* past) {
  return with(client, [&](Session& session) -> Expected<> {
    const Expected<RawPastTick> read = session.raw_past(Tick{tick});
    return read ? write_tagged(to_struct(*read), past) : read.error();
  });
}

BackstepResult backstep_client_past_event(BackstepClient* client, int64_t tick, uint32_t index,
                                          BackstepEventNews* event) {
  return with(client, [&](Session& session) {
    const Expected<RawPastTick> read = session.raw_past(Tick{tick});
    if (!read) return result_of(read.error());
    return give(element(read->events, index), event, "event of that index");
  });
}

BackstepResult backstep_client_instant_replay(BackstepClient* client, int64_t first, int64_t last,
                                              BackstepClient** replay) {
  if (replay != nullptr) *replay = nullptr;
  const auto make = [&](Session& session) -> Expected<> {
    Session made = session.instant_replay(Tick{first}, Tick{last});
    if (auto open = why_closed(made); !open) return open;
    *replay = new BackstepClient{std::move(made), client->input_size, client->flat_size};
    return {};
  };
  return with(client, make, replay);
}

BackstepResult backstep_client_playback(BackstepClient* client, BackstepPlayback* playback) {
  return with(client, [&](const Session& session) {
    return give(session.playback(), playback, no_replay);
  });
}

BackstepResult backstep_client_set_playback(BackstepClient* client,
                                            const BackstepPlayback* playback) {
  return with(client, [&](Session& session) -> BackstepResult {
    const Expected<BackstepPlayback> given = read_tagged(playback);
    if (!given) return result_of(given.error());
    if (session.playback() == nullptr) return there_is_no(no_replay);
    session.playback()->set_paused(given->paused);
    session.playback()->set_speed(given->speed);
    return BACKSTEP_OK;
  });
}

BackstepResult backstep_client_seek(BackstepClient* client, int64_t tick) {
  return with(client, [&](Session& session) -> BackstepResult {
    if (session.playback() == nullptr) return there_is_no(no_replay);
    session.playback()->seek(Tick{tick});
    return BACKSTEP_OK;
  });
}

BackstepResult backstep_client_recording(BackstepClient* client, const char** path) {
  const auto tell = [&](const Session& session) {
    Recording recording = session.recording();
    client->recording_path = std::move(recording.path);
    *path = client->recording_path.c_str();
    return recording.error ? *recording.error : Expected<>{};
  };
  return with(client, tell, path);
}
