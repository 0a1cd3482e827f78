#pragma once

#include <algorithm>
#include <cassert>
#include <memory>
#include <utility>

#include <backstep/types.hpp>

namespace backstep {

/// Buffers for states, allocated once. It lends the first that is free, so however many there are
/// for the worst case, only as many are ever touched as play really needs.
class StatePool {
 public:
  /// A share in one buffer, which is free again once nobody has one. It must not outlive the pool.
  class Lease {
   public:
    Lease() = default;
    Lease(const Lease& other) : shares_(other.shares_), state_(other.state_) {
      if (shares_ != nullptr) ++*shares_;
    }
    Lease(Lease&& other) noexcept
        : shares_(std::exchange(other.shares_, nullptr)), state_(other.state_) {}
    Lease& operator=(Lease other) noexcept {
      std::swap(shares_, other.shares_);
      state_ = other.state_;
      return *this;
    }
    ~Lease() { reset(); }

    void reset() {
      if (shares_ != nullptr) --*std::exchange(shares_, nullptr);
    }
    explicit operator bool() const { return shares_ != nullptr; }

    /// Aligned for any type. It has the pool's capacity, until trim() gives it its real size.
    [[nodiscard]] MutableBytes state() const { return state_; }
    void trim(std::size_t size) { state_ = state_.first(size); }
    /// The state, and before it `size` bytes of the pool's headroom.
    [[nodiscard]] MutableBytes with_head(std::size_t size) const {
      return {state_.data() - size, size + state_.size()};
    }

   private:
    friend StatePool;
    Lease(std::uint16_t& shares, MutableBytes state) : shares_(&shares), state_(state) { ++shares; }

    std::uint16_t* shares_ = nullptr;
    MutableBytes state_;
  };

  StatePool(std::size_t count, std::size_t headroom, std::size_t capacity)
      : head_lines_(lines_for(headroom)),
        buffer_lines_(head_lines_ + lines_for(capacity)),
        shares_(count),
        lines_(std::make_unique_for_overwrite<Line[]>(count * buffer_lines_)) {}

  /// One must be free.
  Lease take() {
    const auto free = std::ranges::find(shares_, 0);
    assert(free != shares_.end());
    Line* const state = lines_.get() + (free - shares_.begin()) * buffer_lines_ + head_lines_;
    return {*free,
            {reinterpret_cast<std::uint8_t*>(state), (buffer_lines_ - head_lines_) * sizeof(Line)}};
  }

 private:
  struct alignas(64) Line {
    std::uint8_t bytes[64];
  };

  static std::size_t lines_for(std::size_t size) {
    return (size + sizeof(Line) - 1) / sizeof(Line);
  }

  std::size_t head_lines_;
  std::size_t buffer_lines_;
  std::vector<std::uint16_t> shares_;
  std::unique_ptr<Line[]> lines_;
};

}  // namespace backstep
