#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include <backstep/client/options.hpp>
#include <backstep/client/replays.hpp>
#include <backstep/client/reports.hpp>
#include <backstep/error.hpp>
#include <backstep/game.h>
#include <backstep/match_end.hpp>
#include <backstep/members.hpp>
#include <backstep/mismatch.hpp>

namespace backstep {

/// A client for any game table, with inputs, commands and states as bytes. A typed game uses
/// Client<G>, which adds the types.
///
/// Nothing here blocks or throws, though it lets your own callbacks' exceptions pass. A failure,
/// the constructor's included, makes the status `closed` and is told by error(). Use it from one
/// thread at a time, but see keep_alive(). Views last until the next update.
class Session {
 public:
  /// Begins to connect, or opens a replay file. What `game` points to must outlive the
  /// session.
  Session(const BackstepGame& game, ClientOptions options);
  Session(Session&&) noexcept;
  Session& operator=(Session&&) noexcept;
  /// Leaves, if that has not been done, and waits for a recording to be written.
  ~Session();

  /// Call once a frame, at any rate. It talks to the server, asks `inputs` for each new tick, and
  /// brings the state up to date. Only this and the history ever step the game.
  void update(InputSource& inputs);
  /// The same, with the inputs that were submitted.
  void update();

  /// Keeps the connection and the seats while the game cannot update, as during a level load. Call
  /// it ten times a second or more, from any thread, even while another is using the session. It
  /// never calls the game or the log, never waits for an update, and changes no state or view.
  void keep_alive();

  /// Gives this frame's input for one of this machine's players, counted from 0. Frames between two
  /// ticks are merged, and further ticks in one frame predicted, so each press counts once.
  void submit(Bytes input, std::size_t local_player = 0);

  /// Sends a command, which lands exactly once, in order, and is predicted until then.
  Expected<CommandId> send(Seat seat, Bytes command);

  /// Sends up to 4,096 bytes to the players or spectators who are named, or else to the whole room,
  /// this client included. They arrive once and in order, and are no part of the match. It works in
  /// every status while the client is in a room or on its way there.
  Expected<> send_message(Bytes payload, std::span<const PlayerId> to = {});
  /// The same for text.
  Expected<> send_message(std::string_view text, std::span<const PlayerId> to = {}) {
    return send_message({reinterpret_cast<const std::uint8_t*>(text.data()), text.size()}, to);
  }

  /// Lets the game's own bot decide a seat's input, which holds its last. False if it has none.
  bool play_bot(Seat seat, Tick tick, std::uint64_t seed, MutableBytes input);

  /// Votes for the room's next match, once this one has finished. The status stays `finished` until
  /// the vote has passed.
  void rematch();
  /// Gives up the seats and closes the connection.
  void leave();

  /// As PlayOptions::input_delay and ClientOptions::impairment, at any time.
  void set_input_delay(std::optional<std::uint32_t> ticks);
  void set_impairment(const Impairment& impairment);

  /// For trying out desync repair: flips one bit, chosen by `seed`, in the confirmed state of
  /// `tick`, or of the next tick if that has passed. corruption() then says where.
  void corrupt(Tick tick, std::uint64_t seed = 0);
  [[nodiscard]] std::optional<Corruption> corruption() const;

  [[nodiscard]] ClientStatus status() const;
  /// Whether a match is under way, even if it is held or the client is reconnecting.
  [[nodiscard]] bool playing() const;
  /// Why the connection has ended; null while it has not.
  [[nodiscard]] const Error* error() const;
  /// What differs from the server, if that is why the connection has ended; else null. The error is
  /// then `incompatible`. It lasts as long as the session.
  [[nodiscard]] const Mismatch* mismatch() const;
  /// None for a spectator, or before the server has answered.
  [[nodiscard]] std::span<const Seat> seats() const;
  /// Who this client is; nothing before the server has answered, or for a replay.
  [[nodiscard]] std::optional<PlayerId> player() const;
  /// The id that the server's log and the backend's result have, in 16 hex digits; nothing before
  /// the server has answered.
  [[nodiscard]] std::optional<std::uint64_t> match_id() const;
  /// The room's players, in the order of their seats, as the client last heard.
  [[nodiscard]] std::span<const RoomMember> members() const;
  [[nodiscard]] std::size_t spectator_count() const;
  /// The server's last word on the match; null unless the status is `finished`.
  [[nodiscard]] const MatchEnd* match_end() const;
  /// Whether the confirmed state agrees with the server, which has heard all about any desync.
  [[nodiscard]] bool settled() const;

  /// Whether there is a state yet. Until then the ticks are 0, and the states null or empty.
  [[nodiscard]] bool has_state() const;
  /// The tick of the current state, which may be predicted.
  [[nodiscard]] Tick tick() const;
  [[nodiscard]] Tick confirmed_tick() const;
  [[nodiscard]] std::uint64_t confirmed_hash() const;
  /// From 0 to 1: draw the state this far from that of the tick before to the current one.
  [[nodiscard]] float blend() const;

  /// The game's own instance, as its `create` returned it, holding the current state.
  [[nodiscard]] const void* instance() const;
  /// The flat state of a tick from the confirmed to the current one; else null.
  [[nodiscard]] const void* flat_state(Tick tick) const;
  /// The serialized state of the confirmed tick or one of the two before, if kept; else empty.
  [[nodiscard]] Bytes saved_state(Tick tick) const;
  /// The confirmed tick as the bytes of a file, from which a server can start a match. It is a
  /// replay of one snapshot. Empty before there is a state, and while a desync awaits its repair.
  [[nodiscard]] Buffer saved_game() const;

  /// What happened in the last update.
  [[nodiscard]] std::span<const RawEvent> raw_events() const;
  [[nodiscard]] std::span<const Receipt> receipts() const;
  [[nodiscard]] std::span<const RoomMessage> messages() const;
  [[nodiscard]] Correction correction() const;
  /// Nothing unless the update rolled back, and came as far as the tick that it had been at.
  [[nodiscard]] std::optional<RawRevision> raw_revision() const;

  [[nodiscard]] ClientStats stats() const;

  /// The ticks that ClientOptions::history has kept of this match; nothing while there are none. It
  /// lacks any in between that a snapshot skipped.
  [[nodiscard]] std::optional<TickRange> history() const;
  /// Resimulates one of them. The tick after the last one read costs a step, and any other up to a
  /// second's steps.
  [[nodiscard]] Expected<RawPastTick> raw_past(Tick tick);
  /// Another session, which plays back what the history has of these ticks, as it would a replay
  /// file. It does not depend on this one. If it cannot, its status is `closed`.
  [[nodiscard]] Session instant_replay(Tick first, Tick last);

  /// Null unless ClientOptions::replay was given. It lasts as long as the session.
  [[nodiscard]] Playback* playback();
  [[nodiscard]] const Playback* playback() const;
  /// Empty unless ClientOptions::record_to was given.
  [[nodiscard]] Recording recording() const;

 private:
  class Engine;

  explicit Session(std::unique_ptr<Engine> engine);

  std::unique_ptr<Engine> engine_;
};

}  // namespace backstep
