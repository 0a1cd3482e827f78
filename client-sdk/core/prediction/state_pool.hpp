#pragma once

#include <cassert>
#include <memory>
#include <utility>

#include <backstep/types.hpp>

namespace backstep {

/// Buffers for states, allocated once. It lends the one that came back last, so however many there
/// are for the worst case, only as many are ever touched as play really needs.
class StatePool {
 public:
  /// A share in one buffer, which is free again once nobody has one. It must not outlive the pool.
  class Lease {
   public:
    Lease() = default;
    Lease(const Lease& other) : pool_(other.pool_), index_(other.index_), state_(other.state_) {
      if (pool_ != nullptr) ++pool_->entries_[index_].shares;
    }
    Lease(Lease&& other) noexcept
        : pool_(std::exchange(other.pool_, nullptr)), index_(other.index_), state_(other.state_) {}
    Lease& operator=(Lease other) noexcept {
      reset();
      pool_ = std::exchange(other.pool_, nullptr);
      index_ = other.index_;
      state_ = other.state_;
      return *this;
    }
    ~Lease() { reset(); }

    void reset() {
      if (pool_ != nullptr) std::exchange(pool_, nullptr)->give_back(index_);
    }
    explicit operator bool() const { return pool_ != nullptr; }

    /// Aligned for any type. It has the pool's capacity, until trim() gives it its real size.
    [[nodiscard]] MutableBytes state() const { return state_; }
    void trim(std::size_t size) { state_ = state_.first(size); }
    /// The state, and before it `size` bytes of the pool's headroom.
    [[nodiscard]] MutableBytes with_head(std::size_t size) const {
      return {state_.data() - size, size + state_.size()};
    }

   private:
    friend StatePool;
    Lease(StatePool& pool, std::uint16_t index, MutableBytes state)
        : pool_(&pool), index_(index), state_(state) {}

    StatePool* pool_ = nullptr;
    std::uint16_t index_ = 0;
    MutableBytes state_;
  };

  StatePool(std::size_t count, std::size_t headroom, std::size_t capacity)
      : head_lines_(lines_for(headroom)),
        buffer_lines_(head_lines_ + lines_for(capacity)),
        entries_(count),
        lines_(std::make_unique_for_overwrite<Line[]>(count * buffer_lines_)) {
    for (std::uint16_t next = 0; Entry & entry : entries_) entry.next_free = ++next;
  }
  StatePool(const StatePool&) = delete;
  StatePool& operator=(const StatePool&) = delete;

  /// One must be free.
  Lease take() {
    assert(first_free_ < entries_.size());
    const std::uint16_t index = std::exchange(first_free_, entries_[first_free_].next_free);
    entries_[index].shares = 1;
    auto* const state =
        reinterpret_cast<std::uint8_t*>(&lines_[index * buffer_lines_ + head_lines_]);
    return {*this, index, {state, (buffer_lines_ - head_lines_) * sizeof(Line)}};
  }

 private:
  struct alignas(64) Line {
    std::uint8_t bytes[64];
  };

  struct Entry {
    std::uint16_t shares = 0;
    std::uint16_t next_free = 0;
  };

  void give_back(std::uint16_t index) {
    Entry& entry = entries_[index];
    if (--entry.shares == 0) entry.next_free = std::exchange(first_free_, index);
  }

  static std::size_t lines_for(std::size_t size) {
    return (size + sizeof(Line) - 1) / sizeof(Line);
  }

  std::size_t head_lines_;
  std::size_t buffer_lines_;
  std::uint16_t first_free_ = 0;
  std::vector<Entry> entries_;
  std::unique_ptr<Line[]> lines_;
};

}  // namespace backstep
