#pragma once

#include <algorithm>
#include <concepts>
#include <memory>
#include <utility>

#include <backstep/client/easing.hpp>
#include <backstep/client/session.hpp>
#include <backstep/game.hpp>

namespace backstep {

/// One stage in the life of an event.
template <class Event>
struct EventNews {
  EventStage stage = EventStage::fired;
  std::uint64_t key = 0;
  Tick tick;
  std::int64_t age = 0;  ///< How many ticks ago it happened: start its sound that far in.
  Event event;
};

namespace detail {

template <class Event>
auto typed_events(std::span<const RawEvent> all) {
  return converted<EventNews<Event>>(all.size(), [all](std::size_t index, EventNews<Event>& news) {
    const RawEvent& raw = all[index];
    news = {raw.stage, raw.key, raw.tick, raw.age, {}};
    return deserialize(raw.payload(), news.event);
  });
}

}  // namespace detail

/// A tick from the client's history. It lasts until the history is next read, or the next update.
template <class G>
class PastTick {
 public:
  explicit PastTick(const RawPastTick& raw) : raw_(raw) {}

  [[nodiscard]] const typename G::State& state() const {
    return *static_cast<const typename G::State*>(raw_.flat_state);
  }
  /// Each EventNews of the tick, as `confirmed`.
  [[nodiscard]] auto events() const { return detail::typed_events<EventOf<G>>(raw_.events); }

 private:
  RawPastTick raw_;
};

/// What a rollback changed: the tick that was current before the last update, as the game saw it
/// then, and as it is now. See Easing.
template <class State>
struct Revision {
  Tick tick;
  const State& before;
  const State& after;
};

/// Plays the typed game G. Session has the members that need no types.
///
///     backstep::Client<Pong> client{{.server = "127.0.0.1:7777", .room = "demo"}};
///     while (running) {
///       client.update(read_controls());
///       if (client.playing()) draw(client.previous(), client.current(), client.blend());
///     }
template <class G>
class Client : public Session {
 public:
  using State = typename G::State;
  using Input = InputOf<G>;

  explicit Client(ClientOptions options) : Session(game_table<G>(), std::move(options)) {}

  /// As PlayOptions::on_confirmed, with the tick's state, which lasts for the call.
  using OnConfirmed = std::function<void(const ConfirmedTick&, const State&)>;
  Client(ClientOptions options, OnConfirmed on_confirmed)
      : Client(with_listener(std::move(options), std::move(on_confirmed))) {}

  using Session::update;

  /// One frame, with this frame's controls. Whatever the frame rate, each press counts once.
  void update(const Input& input) {
    submit(input);
    update();
  }

  /// One frame. `read(Seat, Tick)` is asked for an Input once for each seat on each new tick: in
  /// one update, that may be never or several times.
  template <std::invocable<Seat, Tick> Read>
  void update(Read&& read) {
    struct Source final : InputSource {
      explicit Source(Read& given) : function(given) {}
      void read(Seat seat, Tick tick, MutableBytes input) override {
        serialize(Input(function(seat, tick)), input);
      }
      Read& function;
    } source(read);
    update(static_cast<InputSource&>(source));
  }

  /// For several players at one machine: submit each one's controls, then update().
  void submit(const Input& input, std::size_t local_player = 0) {
    Session::submit(detail::Packed(input).bytes(), local_player);
  }

  /// Sends a command from this client's first seat, or from the one named.
  Expected<CommandId> send(const CommandOf<G>& command) {
    return send(seats().empty() ? Seat{} : seats().front(), command);
  }
  Expected<CommandId> send(Seat seat, const CommandOf<G>& command) {
    return Session::send(seat, detail::Packed(command).bytes());
  }

  /// The states of tick(), of the tick before, and of confirmed_tick(). They last until the next
  /// update. Before has_state(), each is a default State.
  [[nodiscard]] const State& current() const { return state_at(tick()); }
  [[nodiscard]] const State& previous() const { return state_at(tick() - 1); }
  [[nodiscard]] const State& confirmed() const { return state_at(confirmed_tick()); }

  /// Nothing unless the last update rolled back. The states last until the next.
  [[nodiscard]] std::optional<Revision<State>> revision() const {
    const std::optional<RawRevision> raw = raw_revision();
    if (!raw) return std::nullopt;
    return Revision<State>{raw->tick, *reinterpret_cast<const State*>(raw->before.data()),
                           *reinterpret_cast<const State*>(raw->after.data())};
  }

  /// The game's Data, once has_state().
  [[nodiscard]] const DataOf<G>& data() const {
    return *detail::Instance<G>::self(instance()).data;
  }

  /// Each EventNews of the last update.
  [[nodiscard]] auto events() const { return detail::typed_events<EventOf<G>>(raw_events()); }

  /// As Session's raw_past() and instant_replay().
  [[nodiscard]] Expected<PastTick<G>> past(Tick wanted) {
    const Expected<RawPastTick> raw = raw_past(wanted);
    if (!raw) return raw.error();
    return PastTick<G>(*raw);
  }
  [[nodiscard]] Client instant_replay(Tick first, Tick last) {
    return Client(Session::instant_replay(first, last), std::in_place);
  }

  /// What the game finished the match with, once the status is `finished`.
  [[nodiscard]] std::optional<ResultOf<G>> result() const {
    const MatchEnd* const end = match_end();
    if (end == nullptr || end->reason != EndReason::finished) return std::nullopt;
    return deserialize<ResultOf<G>>(end->result);
  }

 private:
  explicit Client(Session session, std::in_place_t /*tag*/) : Session(std::move(session)) {}

  static ClientOptions with_listener(ClientOptions options, OnConfirmed typed) {
    auto& listener = options.play.on_confirmed;
    listener = [raw = std::move(listener), typed = std::move(typed)](const ConfirmedTick& tick) {
      if (raw) raw(tick);
      if (typed) typed(tick, *static_cast<const State*>(tick.flat_state));
    };
    return options;
  }

  /// The state before the confirmed one has no copy, so it is loaded when it is asked for.
  struct Loaded {
    std::unique_ptr<State> state = std::make_unique<State>();
    std::uint64_t successor_hash = 0;
    Tick tick{-1};
  };

  const State& state_at(Tick wanted) const {
    Loaded& loaded = loaded_previous_;
    if (const void* const flat = flat_state(wanted)) return *static_cast<const State*>(flat);
    if (!has_state() || (loaded.tick == wanted && loaded.successor_hash == confirmed_hash())) {
      return *loaded.state;
    }
    const Bytes saved = saved_state(wanted);
    if (saved.empty() || !deserialize(saved, *loaded.state)) return current();
    loaded.tick = wanted;
    loaded.successor_hash = confirmed_hash();
    return *loaded.state;
  }

  mutable Loaded loaded_previous_;
};

}  // namespace backstep
