// What a frame costs a game, through each of the SDK's interfaces: everything but the socket.
//
// The reference is what no client could do without, for the very same rollbacks: the game's steps,
// a copy of the state after each, a copy back for each rollback, and one hash a tick.

#include <filesystem>
#include <numeric>

#include <unistd.h>

#include <backstep/client.h>
#include <backstep/client.hpp>

#include "bench/sdk/stage.hpp"
#include "bench/stopwatch.hpp"
#include "bench/table.hpp"
#include "examples/synthetic/synthetic.hpp"
#include "replay/replay_player.hpp"

namespace backstep::bench {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kib = 1024;
constexpr std::size_t mib = 1024 * kib;

/// `synthetic`, as a typed game that may emit so many events on each tick.
template <std::size_t size, bool lockstep = false, std::uint32_t events = 0>
struct Typed {
  static constexpr GameInfo info{.name = "typed",
                                 .max_players = BACKSTEP_MAX_PLAYERS,
                                 .min_input_delay = 2,
                                 .max_input_delay = 2,
                                 .lockstep = lockstep};
  struct Input {
    std::uint64_t controls;
    BACKSTEP_FIELDS(controls);
  };
  struct Event {
    std::uint32_t number;
    BACKSTEP_FIELDS(number);
  };
  struct State {
    std::uint64_t mix;
    std::array<std::uint64_t, size / 8 - 1> cells;
    BACKSTEP_FIELDS(mix, cells);
  };

  static void start(State& state, const Setup& setup) { state.mix = setup.seed(); }
  static void step(State& state, Frame<Typed>& frame) {
    for (const Seat seat : frame.seats()) {
      state.mix = (std::rotl(state.mix, 23) ^ frame.input(seat).controls) * 0x9e3779b97f4a7c15;
    }
    state.cells[std::size_t(frame.tick().number) % state.cells.size()] += state.mix;
    for (std::uint32_t i = events; i > 0; --i) frame.emit(i, Event{i});
  }
};

std::optional<std::int64_t> depth_of(const Session& session) {
  return session.playing() ? std::optional(session.correction().rollback_depth) : std::nullopt;
}

template <class G>
GameLoop through_client(const BackstepGame& /*game*/, ClientOptions options) {
  return [client = std::make_shared<Client<G>>(std::move(options))](std::uint64_t controls) {
    client->update(typename G::Input{controls});
    benchmark::DoNotOptimize(client->previous().mix + client->current().mix);
    benchmark::DoNotOptimize(client->blend());
    for (const auto& news : client->events()) benchmark::DoNotOptimize(news.event.number);
    return depth_of(*client);
  };
}

GameLoop through_session(const BackstepGame& game, ClientOptions options) {
  return [session = std::make_shared<Session>(game, std::move(options))](std::uint64_t controls) {
    session->submit(std::bit_cast<std::array<std::uint8_t, sizeof controls>>(controls));
    session->update();
    benchmark::DoNotOptimize(session->instance());
    benchmark::DoNotOptimize(session->blend());
    return depth_of(*session);
  };
}

GameLoop through_c(const BackstepGame& game, const ClientOptions& given) {
  const BackstepClientOptions options{
      .size = sizeof options,
      .user = given.transport.get(),
      .send = [](void* user, const std::uint8_t* bytes,
                 std::size_t size) { static_cast<Transport*>(user)->send({bytes, size}); },
      .receive =
          [](void* user, std::uint8_t* bytes, std::size_t size) {
            return static_cast<Transport*>(user)->receive({bytes, size});
          }};
  BackstepClient* made = nullptr;
  if (backstep_client_create(&game, &options, &made) != 0) fail(backstep_client_message());
  const std::shared_ptr<BackstepClient> client(
      made, [keep = given.transport](BackstepClient* done) { backstep_client_destroy(done); });
  return [client](std::uint64_t controls) -> std::optional<std::int64_t> {
    BackstepClientView view{.size = sizeof view};
    BackstepRevision revision{.size = sizeof revision};
    BackstepBytes state{};
    backstep_client_submit(client.get(), 0, reinterpret_cast<std::uint8_t*>(&controls), 8);
    backstep_client_update(client.get(), nullptr, nullptr);
    backstep_client_view(client.get(), &view);
    if (!view.playing) return std::nullopt;
    backstep_client_flat_state(client.get(), view.tick - 1, &state);
    backstep_client_flat_state(client.get(), view.tick, &state);
    backstep_client_revision(client.get(), &revision);
    return view.rollback_depth;
  };
}

/// One client's match.
struct Case {
  const BackstepGame* game = &synthetic::game();
  Interface interface = through_session;
  std::size_t size = 4 * kib;
  std::size_t players = 2;
  InputStyle opponents = InputStyle::digital;
  Impairment link = links::typical;
  ClientOptions options;

  [[nodiscard]] std::string match_options() const { return "state=" + std::to_string(size); }
};

template <std::size_t size, bool lockstep = false, std::uint32_t events = 0>
Case typed() {
  using Game = Typed<size, lockstep, events>;
  return {&game_table<Game>(), through_client<Game>, size};
}

Frames play(const Case& match, int frames) {
  Stage stage(*match.game, match.match_options());
  stage.add_player(match.interface, match.options, match.link);
  for (std::size_t i = 1; i < match.players; ++i) stage.add_opponent(match.opponents);
  stage.settle();
  return stage.play(frames);
}

Frames play(const Case& match) {
  return play(match, std::clamp(static_cast<int>(1024 * mib / match.size), 60, 3600));
}

Figure unavoidable(const Case& match, const std::vector<std::int64_t>& depths) {
  const BackstepGame& game = *match.game;
  const GameInstance instance =
      *GameInstance::create(*LoadedGame::open(game), {}, match.match_options());
  std::vector<Buffer> copies(std::ranges::max(depths) + 1, Buffer(match.size));
  const Buffer flags(match.players, BACKSTEP_SEAT_OCCUPIED);
  const Buffer inputs(match.players * game.input_size);
  BackstepFrame frame{.tick = 1,
                      .seat_count = match.players,
                      .seat_flags = flags.data(),
                      .inputs = inputs.data(),
                      .emit = [](BackstepFrame*, const BackstepEvent*) {}};
  game.save(instance.native(), copies[0].data());

  Stopwatch stopwatch;
  stopwatch.start();
  for (const std::int64_t depth : depths) {
    if (depth > 0) game.load(instance.native(), to_c(copies[0]));
    for (Buffer& copy : std::span(copies).first(depth + 1)) {
      game.step(instance.native(), &frame);
      game.save(instance.native(), copy.data());
    }
    benchmark::DoNotOptimize(state_hash(copies[0]));
  }
  return {"steps, copies and hash", stopwatch.stop() / static_cast<double>(depths.size())};
}

/// Prints rows of frames, and counts what they all allocate.
class FrameRows {
 public:
  void print(const std::string& name, const Case& match) { print(name, match, play(match)); }

  void print(const std::string& name, const Case& match, const Frames& frames) {
    if (frames.depths.empty()) fail("The client stopped playing in: " + name);
    print_row({name, frames.seconds}, unavoidable(match, frames.depths), seconds);
    allocations_ += frames.allocations;
    frames_ += frames.depths.size();
  }

  void print_allocations() const {
    print_row({"heap allocations in the " + std::to_string(frames_) + " frames above",
               static_cast<double>(allocations_)},
              {"target", 0}, "");
  }

 private:
  std::uint64_t allocations_ = 0;
  std::size_t frames_ = 0;
};

template <std::size_t size>
void print_size(FrameRows& rows) {
  rows.print("typed, " + size_name(size), typed<size>());
  rows.print("C interface, " + size_name(size), {typed<size>().game, through_c, size});
  rows.print("own serialization, " + size_name(size), {.size = size});
  rows.print("typed, lockstep, " + size_name(size), typed<size, true>());
}

void print_frames() {
  FrameRows rows;
  heading("A frame, 2 players, typical link");
  print_size<kib>(rows);
  print_size<64 * kib>(rows);
  print_size<mib>(rows);
  print_size<16 * mib>(rows);

  heading("A frame, typed, 4 KiB, typical link");
  Case match = typed<4 * kib>();
  for (const std::size_t players : {2, 8, 32, 128}) {
    match.players = players;
    rows.print(std::to_string(players) + " players", match, play(match, 1200));
  }

  rows.print("2 players, 10 events a tick", typed<4 * kib, false, 10>());
  rows.print("2 players, 300 events a tick", typed<4 * kib, false, 300>());

  heading("A frame that rolls back, typed, 64 KiB");
  match = typed<64 * kib>();
  match.opponents = InputStyle::analog;
  // Whole frames pass both ways, so only a limit on prediction makes a rollback of one tick.
  for (const auto& [delay, reach] : std::initializer_list<std::pair<Duration, Duration>>{
           {17ms, 17ms}, {17ms, 1s}, {70ms, 1s}, {250ms, 1s}}) {
    match.link = {.delay = delay};
    match.options.play.max_prediction = reach;
    const Frames frames = play(match, 1200);
    const auto ticks = std::reduce(frames.depths.begin(), frames.depths.end()) + 600;
    rows.print("by " + std::to_string(ticks / 1200) + " ticks", match, frames);
  }
  rows.print_allocations();
}

/// So many clients leave nothing of each other in the caches.
void print_crowd() {
  const auto play_rooms = [](int rooms, int frames) {
    Stage stage(synthetic::game(), "");
    for (int i = 0; i < 8 * rooms; ++i) {
      stage.add_player(through_session, {.room = std::to_string(i / 8)}, links::good);
    }
    stage.settle();
    return stage.play(frames).seconds;
  };
  heading("Many clients on one thread: 8 a room, 4 KiB, good link");
  const Figure few{"one of 8", play_rooms(1, 1200)};
  print_row({"a frame of one of 3,000", play_rooms(375, 60)}, few, seconds);
}

void print_replays(std::size_t size, int frames) {
  const std::string name = "backstep-bench-" + std::to_string(getpid()) + ".replay";
  const std::string path = std::filesystem::temp_directory_path() / name;
  Case match{.size = size};
  const Figure plain{"neither", play(match, frames / 4).seconds};
  match.options.record_to = path;
  match.options.log = [](LogLevel, std::string_view) {};
  const Frames recorded = play(match, frames);
  print_row({"a frame, recorded and logged, " + size_name(size), recorded.seconds}, plain, seconds);
  print_row({"its heap allocations, with the writing thread's",
             static_cast<double>(recorded.allocations) / frames},
            {"target", 0}, "");

  Session viewer(*match.game, {.replay = path});
  auto player = ReplayPlayer::create(*LoadedGame::open(*match.game), *ReplayFile::open(path));
  std::filesystem::remove(path);
  Stopwatch through_sdk;
  Stopwatch directly;
  Random random(1);
  constexpr int seeks = 20;
  for (int i = 0; i < seeks; ++i) {
    const Tick tick = viewer.playback()->last_tick() - random.below(frames);
    through_sdk.start();
    viewer.playback()->seek(tick);
    viewer.update();
    through_sdk.stop();
    directly.start();
    if (!player->seek(tick) || viewer.tick() != tick) fail("A seek went wrong.");
    directly.stop();
  }
  print_row({"a seek, " + size_name(size), through_sdk.total() / seeks},
            {"the replay library's own", directly.total() / seeks}, seconds);
}

}  // namespace
}  // namespace backstep::bench

int main() {
  using namespace backstep::bench;
  print_frames();
  print_crowd();
  heading("Recording, and seeking in what was recorded");
  print_replays(4 * kib, 36'000);
  print_replays(mib, 3600);
}
