#pragma once

#include "room/host/room_set.hpp"
#include "server/net/batch_socket.hpp"
#include "server/platform/job_thread.hpp"
#include "server/runtime/worker/room_relay.hpp"

namespace backstep {

/// What a supervisor lends a worker.
struct WorkerResources {
  Descriptor socket{};
  std::shared_ptr<RingFile> ring;
  std::shared_ptr<MappedFile> vitals;
};

inline Vitals& vitals_in(const MappedFile& memory) {
  return *reinterpret_cast<Vitals*>(memory.bytes().data());
}

/// Plays rooms of one build over one socket, as its supervisor orders. It is the same as a process
/// and as a thread. On the way of a tick it takes no lock and allocates nothing.
class Worker {
 public:
  /// `game` is `table`, watched. `pipe` must outlive it. All of it is for the calling thread.
  Worker(const order::Setup& setup, const BackstepGame& table, const GameHandle& game,
         MessagePipe& pipe, WorkerResources resources);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  /// Waits for the game's calls on other threads, however long they take.
  ~Worker();

  /// Until it is told to finish, or the supervisor has gone.
  void run();

 private:
  void watch_thread(std::size_t thread);
  Executor executor_for(JobThread& threads, std::optional<std::string> strand = {});
  RoomSet::Config room_config(const order::Setup& setup);

  std::size_t take_turn(bool has_orders);
  std::size_t receive(Instant& now);
  void remove_departed(Instant now);
  void do_housekeeping(Instant now);
  void publish_metrics();

  void take_orders(Instant now);
  void carry_out(order::Open& open, Instant now);
  void carry_out(order::Resume& resume, Instant now);
  void carry_out(const order::Admit& admit, Instant now);
  void carry_out(const order::Stored& stored, Instant now);
  void carry_out(const order::Act& act, Instant now);
  void carry_out(const order::Evict& evict, Instant now);
  void carry_out(order::SetFallbacks& fallbacks, Instant now);
  void carry_out(order::Depart& depart, Instant now);
  void carry_out(order::TakeOver& take_over, Instant now);
  void carry_out(const order::Survey& survey, Instant now);
  void carry_out(const order::Drain& drain, Instant now);
  void carry_out(const order::Finish& finish, Instant now);
  void send(const Report& report) { pipe_->send(encode_report(report)); }

  BackstepGame table_;
  GameHandle game_;
  bool is_process_;
  Duration batch_window_;
  MessagePipe* pipe_;
  WorkerResources resources_;
  Vitals* vitals_;
  std::optional<BatchSocket> socket_;
  RoomRelay::Shared shared_;
  std::atomic<std::size_t> watched_threads_ = 1;
  JobThread loaders_;
  JobThread resumers_;
  JobThread compressor_;
  RoomSet rooms_;

  bool is_finished_ = false;
  Instant turn_began_;
  Instant read_orders_at_;
  Instant housekeeping_at_;
  Instant sample_at_;
};

}  // namespace backstep
