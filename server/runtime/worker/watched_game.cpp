#include "server/runtime/worker/watched_game.hpp"

#include "base/copy_bytes.hpp"

namespace backstep {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

thread_local ThreadWatch own_watch;

/// Keeps a call noted for as long as it lives.
class NotedCall {
 public:
  explicit NotedCall(GameCall call) : watch_(own_watch), count_(watch_.note->count.load(relaxed)) {
    watch_.note->call.store(call, relaxed);
    watch_.note->input_bytes = 0;
    watch_.note->count.store(count_ + 1, relaxed);
    if (watch_.running != nullptr) watch_.running->store(watch_.note->room.load(relaxed), relaxed);
  }
  NotedCall(const NotedCall&) = delete;
  NotedCall& operator=(const NotedCall&) = delete;
  ~NotedCall() {
    watch_.note->count.store(count_ + 2, relaxed);
    if (watch_.running != nullptr) watch_.running->store({}, relaxed);
  }

  [[nodiscard]] const BackstepGame& game() const { return *watch_.game; }

  void add_input(const std::uint8_t* input) const {
    CallNote& note = *watch_.note;
    copy_bytes({input, game().input_size}, MutableBytes(note.inputs).subspan(note.input_bytes));
    note.input_bytes += static_cast<std::uint8_t>(game().input_size);
  }

 private:
  const ThreadWatch& watch_;
  std::uint32_t count_;
};

template <GameCall Call, auto Function, class Result, class... Arguments>
Result call_noted(Arguments... arguments) {
  const NotedCall noted(Call);
  if constexpr (Call == GameCall::predict_input || Call == GameCall::merge_input ||
                Call == GameCall::check_input) {
    (noted.add_input(arguments), ...);
  }
  return (noted.game().*Function)(arguments...);
}

template <GameCall Call, auto Function>
void wrap(BackstepGame& table) {
  if (table.*Function != nullptr) table.*Function = call_noted<Call, Function>;
}

}  // namespace

BackstepGame watched(const BackstepGame& game) {
  BackstepGame table = game;
  wrap<GameCall::load_data, &BackstepGame::load_data>(table);
  wrap<GameCall::free_data, &BackstepGame::free_data>(table);
  wrap<GameCall::create, &BackstepGame::create>(table);
  wrap<GameCall::destroy, &BackstepGame::destroy>(table);
  wrap<GameCall::start, &BackstepGame::start>(table);
  wrap<GameCall::step, &BackstepGame::step>(table);
  wrap<GameCall::state_capacity, &BackstepGame::state_capacity>(table);
  wrap<GameCall::save, &BackstepGame::save>(table);
  wrap<GameCall::load, &BackstepGame::load>(table);
  wrap<GameCall::predict_input, &BackstepGame::predict_input>(table);
  wrap<GameCall::merge_input, &BackstepGame::merge_input>(table);
  wrap<GameCall::check_input, &BackstepGame::check_input>(table);
  return table;
}

void set_thread_watch(const ThreadWatch& watch) { own_watch = watch; }
const ThreadWatch& thread_watch() { return own_watch; }

}  // namespace backstep
