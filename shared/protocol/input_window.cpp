#include "protocol/input_window.hpp"

#include <utility>

#include "base/copy_bytes.hpp"
#include "sim/match/input_delta.hpp"

namespace backstep {
namespace {

constexpr int count_bits = 6;
constexpr std::int64_t max_count = 1 << count_bits;
constexpr std::size_t receiver_capacity = 2 * max_count;

constexpr std::array<std::uint8_t, max_connection_input_size> zeros{};

/// How many ticks fit in a packet even if each changes every byte.
std::int64_t ticks_that_fit(std::size_t input_size) {
  constexpr std::size_t room_bits = 8 * (max_unreliable_size - ClientHeader::max_size - 4);
  return std::min(max_count,
                  static_cast<std::int64_t>(room_bits / (1 + max_input_delta_bits(input_size))));
}

}  // namespace

InputSender::InputSender(std::size_t input_size, std::size_t capacity)
    : input_size_(input_size),
      max_window_(ticks_that_fit(input_size)),
      inputs_(input_size, std::max(capacity, receiver_capacity)) {}

void InputSender::add(Tick tick, Bytes input) {
  if (tick != newest_ + 1) {
    run_start_ = tick;
    sent_ = tick - 1;
  }
  changed(tick) = tick == run_start_ || !std::ranges::equal(inputs_.at(newest_), input);
  inputs_.store(tick, input);
  newest_ = tick;
  // What could not be sent for so long is of no more use.
  sent_ = std::max(sent_, newest_ - max_count);
}

void InputSender::restart(Tick first) {
  inputs_.clear();
  run_start_ = first;
  newest_ = sent_ = first - 1;
  acknowledged_.reset();
}

void InputSender::acknowledge(std::uint32_t low_tick) {
  const Tick tick{widen(low_tick, tick_bits, sent_.number)};
  if (tick <= sent_ && acknowledged_ < tick) acknowledged_ = tick;
}

void InputSender::write_window(BitWriter& out) {
  out.write_flag(has_unacknowledged());
  if (!has_unacknowledged()) return;

  const Tick first =
      std::max({run_start_, sent_ - max_window_ + 1, acknowledged_.value_or(Tick{-1}) + 1});
  const bool based = acknowledged_ == first - 1 && inputs_.contains(first - 1);
  out.write(sent_.number, tick_bits);
  out.write(sent_ - first, count_bits);
  out.write_flag(based);
  Bytes previous = based ? inputs_.at(first - 1) : Bytes(zeros).first(input_size_);
  const bool first_changed =
      based ? changed(first) : !std::ranges::equal(previous, inputs_.at(first));
  Tick written = first - 1;
  for (Tick tick = first; tick <= sent_; ++tick) {
    if (!(tick == first ? first_changed : changed(tick))) continue;
    out.write_zeros(tick - std::exchange(written, tick) - 1);
    out.write_flag(true);
    const Bytes input = inputs_.at(tick);
    write_input_delta(out, std::exchange(previous, input), input);
  }
  out.write_zeros(sent_ - written);
}

InputReceiver::InputReceiver(std::size_t input_size)
    : input_size_(input_size), inputs_(input_size, receiver_capacity) {}

std::optional<InputReceiver::Fresh> InputReceiver::read_window(BitReader& in, Tick latest) {
  if (!in.read_flag()) return in.finished() ? std::optional(Fresh{}) : std::nullopt;
  const Tick last{widen(in.read(tick_bits), tick_bits, latest.number)};
  Fresh fresh{.first = last - in.read(count_bits)};
  const std::optional<Bytes> base =
      in.read_flag() ? inputs_.find(fresh.first - 1) : Bytes(zeros).first(input_size_);
  if (last > latest || !in.ok()) return std::nullopt;
  // A window that was overtaken long ago has lost its base, and must not evict newer inputs.
  if (!base || (newest_ && *newest_ - last >= max_count)) return Fresh{};

  std::array<std::uint8_t, max_connection_input_size> storage;
  const MutableBytes input = MutableBytes(storage).first(input_size_);
  copy_bytes(*base, input);
  for (Tick tick = fresh.first; tick <= last; ++tick) {
    if (in.read_flag()) read_input_delta(in, input);
    if (!in.ok()) return std::nullopt;
    if (inputs_.contains(tick)) continue;
    inputs_.store(tick, input);
    fresh.mask |= std::uint64_t{1} << (tick - fresh.first);
  }
  newest_ = std::max(newest_.value_or(last), last);
  return fresh;
}

}  // namespace backstep
