#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace backstep {

/// The memory that all of a server's matches may take. Any thread may use it.
class MemoryBudget {
 public:
  struct GiveBack {
    std::size_t size;
    void operator()(MemoryBudget* budget) const { budget->used_ -= size; }
  };
  /// A share of the budget, for as long as this lives. It must not outlive the budget.
  using Reservation = std::unique_ptr<MemoryBudget, GiveBack>;

  explicit MemoryBudget(std::size_t limit = SIZE_MAX) : limit_(limit) {}

  /// Takes the share even past the limit. Whoever can do without it then asks exceeded().
  Reservation reserve(std::size_t size) {
    used_ += size;
    return {this, {size}};
  }

  [[nodiscard]] bool exceeded() const { return used_ > limit_; }
  [[nodiscard]] std::size_t used() const { return used_; }
  [[nodiscard]] std::size_t limit() const { return limit_; }

 private:
  std::size_t limit_;
  std::atomic<std::size_t> used_ = 0;
};

}  // namespace backstep
