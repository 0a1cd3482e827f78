#include "tools/harness/wild/wild.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <list>
#include <mutex>
#include <thread>

#include <sys/resource.h>
#include <unistd.h>

#include <backstep/game/options.hpp>

#include "examples/synthetic/synthetic.hpp"

namespace backstep::testing {
namespace {

using namespace std::chrono_literals;

struct Habit {
  explicit Habit(const char* text) {
    const Options options(text);
    how = options.find("wild").value_or("");
    call = options.find("in").value_or("step");
    until = options.find("until").value_or("");
    from = *options.integer("at", 0, 0, INT64_MAX);
  }

  std::string how;
  std::string call;
  std::string until;
  std::int64_t from = 0;
};

struct Instance {
  Habit habit;
  void* tame = nullptr;
  std::atomic<std::int64_t> tick = 0;
  std::atomic<bool> is_smashed = false;
  std::atomic<std::thread::id> stepped_on;
};

std::mutex instances_mutex;
std::list<Instance*> instances;

/// As a real fault would without a sanitizer, and without leaving a core file.
[[noreturn]] void die_of(int signal) {
  const rlimit no_core{};
  ::setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  std::_Exit(1);
}

void harm_a_neighbour(const Instance* culprit, bool is_fatal) {
  const std::scoped_lock lock(instances_mutex);
  const auto victim = std::ranges::find_if(instances, [culprit](const Instance* other) {
    return other != culprit && other->stepped_on == std::this_thread::get_id();
  });
  if (is_fatal && instances.size() == 1) die_of(SIGSEGV);
  if (victim == instances.end()) return;
  if (is_fatal) {
    (*victim)->is_smashed = true;
  } else {
    const BackstepGame& game = synthetic::game();
    Buffer state(game.state_capacity((*victim)->tame));
    game.save((*victim)->tame, state.data());
    ++state.front();
    game.load((*victim)->tame, {state.data(), state.size()});
  }
  instances.splice(instances.end(), instances, victim);  // The next time, it is another's turn.
}

void misbehave(const Habit& habit, std::string_view call, const Instance* instance = nullptr) {
  if (instance != nullptr && instance->is_smashed) die_of(SIGSEGV);
  if (habit.call != call || (instance != nullptr && instance->tick < habit.from)) return;
  const std::string& how = habit.how;
  if (how == "crash") die_of(SIGSEGV);
  if (how == "abort") die_of(SIGABRT);
  if (how == "kill") die_of(SIGKILL);
  if (how == "exit") std::_Exit(3);
  if (how == "throw") throw std::runtime_error("gone wild");
  while (how == "loop") std::this_thread::yield();
  if (how == "crawl") {
    do std::this_thread::sleep_for(50ms);
    while (!habit.until.empty() && !std::filesystem::exists(habit.until));
  }
  static auto& leaked = *new std::list<Buffer>;
  if (how == "leak") leaked.emplace_back(4 << 20, 1);
  if (how == "garble") std::ignore = ::write(3, "\xFF\xFF\xFF\xFF", 4);
  if (how == "scribble" || how == "smash") harm_a_neighbour(instance, how == "smash");
}

/// Returns what `synthetic` knows the instance as.
void* enter(const void* instance, std::string_view call) {
  const auto* const wild = static_cast<const Instance*>(instance);
  misbehave(wild->habit, call, wild);
  return wild->tame;
}

void check_for_poison(const std::uint8_t* input, GameCall call) {
  const auto poison = poison_for(call);
  if (std::memcmp(input, poison.data(), poison.size()) == 0) die_of(SIGSEGV);
}

BackstepGame wild_game() {
  BackstepGame table = synthetic::game();
  table.version = WILD_VERSION;
  if (::secure_getenv("WILD_LIVES_IN_GLOBALS") != nullptr) table.flags |= BACKSTEP_GAME_GLOBALS;
  const char* const trigger = ::secure_getenv("WILD_CRASHES_ON_LOADING");
  if (trigger != nullptr && std::filesystem::exists(trigger)) die_of(SIGSEGV);
  table.load_data = [](const char* options, const char* /*folder*/, std::uint64_t* /*fingerprint*/,
                       BackstepFailure* /*failure*/) -> void* {
    misbehave(Habit(options), "load_data");
    return new Habit(options);
  };
  table.watch_data = [](BackstepDataWatcher* /*it reads no file*/) {};
  table.free_data = [](void* data) {
    const std::unique_ptr<Habit> habit(static_cast<Habit*>(data));
    misbehave(*habit, "free_data");
  };
  table.create = [](const void* data, const char* options, BackstepFailure* failure) -> void* {
    const auto& habit = *static_cast<const Habit*>(data);
    misbehave(habit, "create");
    void* const tame = synthetic::game().create(nullptr, options, failure);
    if (tame == nullptr) return nullptr;
    const std::scoped_lock lock(instances_mutex);
    return instances.emplace_back(new Instance{habit, tame});
  };
  table.destroy = [](void* instance) {
    const std::unique_ptr<Instance> wild(static_cast<Instance*>(instance));
    enter(instance, "destroy");
    const std::scoped_lock lock(instances_mutex);
    instances.remove(wild.get());
    synthetic::game().destroy(wild->tame);
  };
  table.start = [](void* instance, const BackstepSetup* setup, BackstepFailure* failure) {
    return synthetic::game().start(enter(instance, "start"), setup, failure);
  };
  table.step = [](void* instance, BackstepFrame* frame) {
    static_cast<Instance*>(instance)->tick = frame->tick;
    static_cast<Instance*>(instance)->stepped_on = std::this_thread::get_id();
    synthetic::game().step(enter(instance, "step"), frame);
  };
  table.state_capacity = [](const void* instance) {
    return synthetic::game().state_capacity(enter(instance, "state_capacity"));
  };
  table.save = [](const void* instance, std::uint8_t* out) {
    return synthetic::game().save(enter(instance, "save"), out);
  };
  table.load = [](void* instance, BackstepBytes saved) {
    return synthetic::game().load(enter(instance, "load"), saved);
  };
  table.predict_input = [](std::uint8_t* input) {
    check_for_poison(input, GameCall::predict_input);
  };
  table.check_input = [](std::uint8_t* input) { check_for_poison(input, GameCall::check_input); };
  table.merge_input = [](const std::uint8_t* earlier, std::uint8_t* /*input*/) {
    check_for_poison(earlier, GameCall::merge_input);
  };
  return table;
}

}  // namespace
}  // namespace backstep::testing

const BackstepGame* backstep_game() {
  static const BackstepGame table = backstep::testing::wild_game();
  return &table;
}
