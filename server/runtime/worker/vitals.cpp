#include "server/runtime/worker/vitals.hpp"

#include "base/copy_bytes.hpp"

namespace backstep {

void Vitals::begin_tick(Bytes its_record) {
  copy_bytes(its_record, record);
  record_size = static_cast<std::uint32_t>(its_record.size());
  is_in_tick = true;
}

FatalCall Vitals::last_call(std::size_t thread) const {
  const CallNote& note = threads[thread];
  const bool in_tick = thread == 0 && std::bit_cast<std::uint8_t>(is_in_tick) == 1;
  const Bytes space = in_tick ? Bytes(record) : Bytes(note.inputs);
  // The game may have written over anything here.
  const Bytes argument =
      space.first(std::min<std::size_t>(in_tick ? record_size : note.input_bytes, space.size()));
  const GameCall call = note.call <= GameCall::check_input ? note.call.load() : GameCall::none;
  return {call, in_tick, {argument.begin(), argument.end()}};
}

void Vitals::publish(const WorkerMetrics& metrics) {
  const auto words = std::bit_cast<MetricWords>(metrics);
  for (std::size_t i = 0; i < words.size(); ++i)
    metric_words[i].store(words[i], std::memory_order_relaxed);
}

WorkerMetrics Vitals::metrics() const {
  MetricWords words{};
  std::ranges::copy(metric_words, words.begin());
  return std::bit_cast<WorkerMetrics>(words);
}

}  // namespace backstep
