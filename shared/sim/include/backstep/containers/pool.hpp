#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include <backstep/containers/inline_vector.hpp>
#include <backstep/fields.hpp>

namespace backstep {

/// Names a value in a Pool. It may be kept in the state, and sent in a command. Once the value is
/// erased the handle finds nothing, even when its slot is reused (until 2^32 - 1 reuses).
template <class T>
struct Handle {
  std::uint32_t index = 0;
  std::uint32_t generation = 0;  ///< 0 in the null handle, which never finds anything.
  BACKSTEP_FIELDS(index, generation);

  /// Whether this is not the null handle. Only the pool knows if its value is still there.
  constexpr explicit operator bool() const { return generation != 0; }
  constexpr auto operator<=>(const Handle&) const = default;
};

/// Up to N values that come and go, and never move. A new value takes the lowest free slot, and
/// iteration is in slot order. Values may be inserted and erased during iteration; a new one is
/// visited if its slot is still ahead.
template <class T, std::size_t N>
class Pool {
  static_assert(N > 0 && N < UINT32_MAX, "a Pool holds at least one value, and fewer than 2^32");

  template <class Value>
  class Iterator;

 public:
  using value_type = T;
  using iterator = Iterator<T>;
  using const_iterator = Iterator<const T>;

  [[nodiscard]] static constexpr std::size_t capacity() { return N; }
  [[nodiscard]] constexpr std::size_t size() const { return size_; }
  [[nodiscard]] constexpr bool empty() const { return size_ == 0; }
  [[nodiscard]] constexpr bool full() const { return size_ == N; }

  /// Adds a value. If the pool is full, changes nothing and returns the null handle.
  constexpr Handle<T> insert(const T& value) {
    if (full()) return {};
    while (occupied_[full_words_] == UINT64_MAX) ++full_words_;
    const std::uint32_t index = full_words_ * word_bits + std::countr_one(occupied_[full_words_]);
    if (index == generations_.size()) generations_.push_back(0);
    std::uint32_t& generation = generations_[index];
    generation = generation == UINT32_MAX ? 1 : generation + 1;
    occupy(index);
    values_[index] = value;
    return {index, generation};
  }

  /// Whether the handle's value is still there. Any handle is safe to ask about.
  [[nodiscard]] constexpr bool contains(Handle<T> handle) const {
    return handle.index < generations_.size() && generations_[handle.index] == handle.generation &&
           is_occupied(handle.index);
  }

  /// The handle's value, or null.
  [[nodiscard]] constexpr T* find(Handle<T> handle) {
    return contains(handle) ? &values_[handle.index] : nullptr;
  }
  [[nodiscard]] constexpr const T* find(Handle<T> handle) const {
    return contains(handle) ? &values_[handle.index] : nullptr;
  }

  /// The handle of `value`, which must be a reference into this pool.
  [[nodiscard]] constexpr Handle<T> handle_of(const T& value) const {
    return handle_at(&value - values_.data());
  }

  /// The handle of the value in a slot, or the null handle if there is none.
  [[nodiscard]] constexpr Handle<T> handle_at(std::size_t index) const {
    if (index >= N || !is_occupied(index)) return {};
    return {static_cast<std::uint32_t>(index), generations_[index]};
  }

  /// Removes the handle's value. False if it was not there.
  constexpr bool erase(Handle<T> handle) {
    if (!contains(handle)) return false;
    occupied_[handle.index / word_bits] &= ~bit_of(handle.index);
    full_words_ = std::min(full_words_, handle.index / word_bits);
    --size_;
    return true;
  }

  /// Removes the values that match. Asks once about each, in slot order, and the predicate may
  /// change it. Returns how many were removed.
  template <class Predicate>
  constexpr std::size_t erase_if(Predicate matches) {
    std::size_t erased = 0;
    for (T& value : *this) {
      if (matches(value) && erase(handle_of(value))) ++erased;
    }
    return erased;
  }

  /// Removes every value. Their handles stay invalid.
  constexpr void clear() {
    occupied_.fill(0);
    full_words_ = 0;
    size_ = 0;
  }

  constexpr iterator begin() { return {this, 0}; }
  constexpr const_iterator begin() const { return {this, 0}; }
  constexpr iterator end() { return {this, N}; }
  constexpr const_iterator end() const { return {this, N}; }

  /// Equal pools hold equal values under the same handles, and will hand out the same handles.
  friend constexpr bool operator==(const Pool& a, const Pool& b) {
    return a.generations_ == b.generations_ && a.occupied_ == b.occupied_ &&
           std::equal(a.begin(), a.end(), b.begin());
  }

 private:
  friend detail::Codec<Pool>;

  static constexpr std::uint32_t word_bits = 64;

  static constexpr std::uint64_t bit_of(std::size_t index) {
    return std::uint64_t{1} << (index % word_bits);
  }

  [[nodiscard]] constexpr bool is_occupied(std::size_t index) const {
    return (occupied_[index / word_bits] & bit_of(index)) != 0;
  }

  constexpr void occupy(std::size_t index) {
    occupied_[index / word_bits] |= bit_of(index);
    ++size_;
  }

  std::array<T, N> values_{};
  InlineVector<std::uint32_t, N> generations_;  // One for each slot that has ever been used.
  std::array<std::uint64_t, (N + word_bits - 1) / word_bits> occupied_{};
  std::uint32_t full_words_ = 0;  // At least this many words at the start have no free slot.
  std::uint32_t size_ = 0;
};

template <class T, std::size_t N>
template <class Value>
class Pool<T, N>::Iterator {
  using Owner = std::conditional_t<std::is_const_v<Value>, const Pool, Pool>;

 public:
  using iterator_category = std::forward_iterator_tag;
  using value_type = T;
  using difference_type = std::ptrdiff_t;
  using pointer = Value*;
  using reference = Value&;

  constexpr Iterator() = default;
  /// At the first value from `slot` on.
  constexpr Iterator(Owner* pool, std::size_t slot) : pool_(pool) { seek(slot); }

  constexpr Value& operator*() const { return pool_->values_[index_]; }
  constexpr Value* operator->() const { return &**this; }
  constexpr Iterator& operator++() {
    // Unless the loop has inserted or erased nearby, the next slot is known without waiting for it.
    ahead_ &= ahead_ - 1;
    if (ahead_ != 0 && pool_->occupied_[word_] == seen_) [[likely]] {
      index_ = word_ * word_bits + std::countr_zero(ahead_);
    } else {
      seek(index_ + 1);
    }
    return *this;
  }
  constexpr Iterator operator++(int) {
    const Iterator before = *this;
    ++*this;
    return before;
  }
  constexpr bool operator==(const Iterator& other) const { return index_ == other.index_; }

 private:
  constexpr void seek(std::size_t slot) {
    for (; slot < pool_->generations_.size(); slot = (word_ + 1) * word_bits) {
      word_ = slot / word_bits;
      seen_ = pool_->occupied_[word_];
      ahead_ = seen_ & ~(bit_of(slot) - 1);
      if (ahead_ == 0) continue;
      index_ = word_ * word_bits + std::countr_zero(ahead_);
      return;
    }
    index_ = N;
  }

  Owner* pool_ = nullptr;
  std::size_t index_ = 0;
  std::size_t word_ = 0;     // Which word of the occupancy has that slot.
  std::uint64_t seen_ = 0;   // What the word held when it was last read.
  std::uint64_t ahead_ = 0;  // The same, without the slots before this one.
};

}  // namespace backstep
