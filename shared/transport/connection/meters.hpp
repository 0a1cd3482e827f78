#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include <backstep/types.hpp>

namespace backstep::transport {

/// What a connection knows of its round trip.
class RoundTripMeter {
 public:
  void record(Duration sample) {
    if (count_ == 0) {
      mean_ = base_ = sample;
      latest_.fill(sample);
    }
    // An answer that waited for a frozen process says nothing about the path.
    sample = std::min<Duration>(sample, 2 * mean_ + std::chrono::milliseconds{500});
    jitter_ += (std::chrono::abs(sample - latest()) - jitter_) / 16;
    mean_ += (sample - mean_) / 8;
    base_ = std::min(base_, sample);
    latest_[count_++ % latest_.size()] = sample;
  }

  [[nodiscard]] Duration mean() const { return mean_; }

  /// The mean difference between one sample and the next.
  [[nodiscard]] Duration jitter() const { return jitter_; }

  /// The shortest ever: the path with empty queues.
  [[nodiscard]] Duration base() const { return base_; }

  /// The shortest of the last few. Jitter hardly raises it; a standing queue does.
  [[nodiscard]] Duration recent() const { return std::ranges::min(latest_); }

  [[nodiscard]] Duration latest() const { return latest_[(count_ - 1) % latest_.size()]; }

  /// For when the path itself has become longer.
  void rebase() { base_ = recent(); }

 private:
  Duration mean_ = std::chrono::milliseconds{100};
  Duration base_{};
  Duration jitter_{};
  std::array<Duration, 6> latest_{};
  std::uint64_t count_ = 0;
};

/// How fast bytes are being acknowledged, over the last one to two spans.
class DeliveryMeter {
 public:
  void record(std::size_t bytes, Duration span, Instant now) {
    if (bytes == 0) return;
    total_ += bytes;
    if (newer_.total == 0) older_ = newer_ = {now, total_};
    if (now - newer_.time >= span) older_ = std::exchange(newer_, {now, total_});
  }

  /// What would be delivered in `time`, if the meter has run long enough to tell.
  [[nodiscard]] std::optional<double> bytes_in(Duration time, Instant now) const {
    if (total_ == older_.total || now <= older_.time) return std::nullopt;
    return std::chrono::duration<double>{time} / (now - older_.time) *
           static_cast<double>(total_ - older_.total);
  }

 private:
  struct Mark {
    Instant time;
    std::uint64_t total = 0;
  };

  Mark older_;
  Mark newer_;
  std::uint64_t total_ = 0;
};

/// The share of the peer's datagrams that never arrived, over the last few seconds. A span of
/// sequence numbers is judged only a while after its newest arrived, so stragglers still count.
class LossMeter {
 public:
  /// Each sequence number at most once.
  void record(std::uint64_t sequence, Instant now) {
    if (now >= judge_at_) judge(now);
    if (sequence >= open_from_) {
      ++open_arrivals_;
      next_ = std::max(next_, sequence + 1);
    } else if (sequence >= settling_from_) {
      ++settling_arrivals_;
    }
  }

  [[nodiscard]] double loss() const { return sent_ > 0 ? lost_ / sent_ : 0; }

 private:
  static constexpr Duration span = std::chrono::milliseconds{250};
  static constexpr double decay = 0.93;

  void judge(Instant now) {
    const std::uint64_t sent = open_from_ - settling_from_;
    sent_ = sent_ * decay + static_cast<double>(sent);
    lost_ = lost_ * decay + static_cast<double>(sent - settling_arrivals_);
    settling_from_ = open_from_;
    settling_arrivals_ = open_arrivals_;
    open_from_ = next_;
    open_arrivals_ = 0;
    judge_at_ = now + span;
  }

  Instant judge_at_ = Instant::min();
  std::uint64_t settling_from_ = 0;
  std::uint64_t settling_arrivals_ = 0;
  std::uint64_t open_from_ = 0;
  std::uint64_t open_arrivals_ = 0;
  std::uint64_t next_ = 0;
  double sent_ = 0;
  double lost_ = 0;
};

}  // namespace backstep::transport
