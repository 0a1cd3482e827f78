#pragma once

#include <deque>
#include <memory>
#include <vector>

#include <backstep/server.hpp>

#include "server/runtime/worker.hpp"

namespace backstep {

/// A server's workers, and the threads that do their slow jobs. A room lives on the worker that its
/// name hashes to. Once it has started, any thread may use it.
class WorkerPool {
 public:
  WorkerPool();

  /// Before start(). It fills in the worker's number, its executors and `owner_of`.
  void add(Worker::Config config, BatchSocket socket);
  void start();
  /// From now on opens no room, seats no new player and starts no new match.
  void drain();
  /// Once it has drained: closes every room, and leaves the matches under way for the next run.
  void suspend();
  /// Suspends every room that is left, and ends the threads.
  void stop();

  Worker& owner_of(const std::string& room);

  /// As Worker::ask(), of each worker in turn.
  template <class Answer>
  Expected<std::vector<Answer>> ask_each(const std::function<Answer(Worker&)>& question) {
    std::vector<Answer> answers;
    for (const auto& worker : workers_) {
      Expected<Answer> answer =
          worker->ask([question](Worker& self) { return Expected<Answer>(question(self)); });
      if (!answer) return answer.error();
      answers.push_back(*std::move(answer));
    }
    return answers;
  }

  Expected<std::vector<WorkerMetrics>> metrics() {
    return ask_each<WorkerMetrics>(&Worker::metrics);
  }
  Expected<ServerStatus> status();

 private:
  JobThread loader_;
  JobThread finder_;                   ///< Of the outcomes that late clients ask for.
  std::deque<JobThread> compressors_;  ///< One for each worker.
  std::vector<std::unique_ptr<Worker>> workers_;
  std::atomic<bool> draining_ = false;
};

}  // namespace backstep
