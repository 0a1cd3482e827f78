#pragma once

#include <algorithm>
#include <array>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace backstep {
namespace detail {

template <class T>
struct Codec;

/// The smallest unsigned type that counts up to `limit`.
template <std::size_t limit>
using CountFor =
    std::conditional_t<limit <= 0xff, std::uint8_t,
                       std::conditional_t<limit <= 0xffff, std::uint16_t, std::uint32_t>>;

}  // namespace detail

/// Up to N values in a row. Whatever would grow it past N changes nothing, and returns false.
template <class T, std::size_t N>
class InlineVector {
  static_assert(N <= UINT32_MAX, "an InlineVector holds fewer than 2^32 values");

 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  constexpr InlineVector() = default;

  /// `InlineVector<int, 8> values{1, 2, 3}`. Too many values do not compile.
  template <class... Rest>
    requires(sizeof...(Rest) < N && (std::is_convertible_v<const Rest&, T> && ...))
  constexpr InlineVector(const T& first, const Rest&... rest) {
    push_back(first);
    (push_back(static_cast<T>(rest)), ...);
  }

  [[nodiscard]] static constexpr std::size_t capacity() { return N; }
  [[nodiscard]] constexpr std::size_t size() const { return size_; }
  [[nodiscard]] constexpr bool empty() const { return size_ == 0; }
  [[nodiscard]] constexpr bool full() const { return size_ == N; }

  constexpr T* data() { return items_.data(); }
  constexpr const T* data() const { return items_.data(); }
  constexpr T* begin() { return data(); }
  constexpr const T* begin() const { return data(); }
  constexpr T* end() { return data() + size_; }
  constexpr const T* end() const { return data() + size_; }

  /// The value must exist, as for std::vector.
  constexpr T& operator[](std::size_t index) {
    assert(index < size_);
    return items_[index];
  }
  constexpr const T& operator[](std::size_t index) const {
    assert(index < size_);
    return items_[index];
  }
  constexpr T& front() { return (*this)[0]; }
  constexpr const T& front() const { return (*this)[0]; }
  constexpr T& back() { return (*this)[size() - 1]; }
  constexpr const T& back() const { return (*this)[size() - 1]; }

  /// Appends a value. False if the vector is full.
  constexpr bool push_back(const T& value) {
    if (full()) return false;
    items_[size_++] = value;
    return true;
  }

  /// Puts a value before `position`. False if the vector is full.
  constexpr bool insert(const T* position, const T& value) {
    if (!push_back(value)) return false;
    const T inserted = back();  // `value` may be one of those that move.
    T* const place = begin() + (position - data());
    std::copy_backward(place, end() - 1, end());
    *place = inserted;
    return true;
  }

  /// Cuts the vector short, or extends it with T{}. False if `size` is past the capacity.
  constexpr bool resize(std::size_t size) {
    if (size > N) return false;
    for (std::size_t index = size_; index < size; ++index) items_[index] = T{};
    size_ = static_cast<Count>(size);
    return true;
  }

  /// Removes the last value. False if there is none.
  constexpr bool pop_back() { return !empty() && resize(size() - 1); }

  constexpr void clear() { size_ = 0; }

  /// Removes values and keeps the order of the rest. Returns the position after those removed.
  constexpr T* erase(const T* first, const T* last) {
    T* const gap = begin() + (first - data());
    if (first != last) resize(std::copy(gap + (last - first), end(), gap) - begin());
    return gap;
  }
  constexpr T* erase(const T* position) { return erase(position, position + 1); }

  /// Removes a value in constant time, by moving the last one into its place.
  constexpr void swap_erase(std::size_t index) {
    (*this)[index] = back();
    --size_;
  }

  /// Removes the values that match, and keeps the order of the rest. Asks once about each value,
  /// first to last, and the predicate may change it. Returns how many were removed.
  template <class Predicate>
  constexpr std::size_t erase_if(Predicate matches) {
    const std::size_t before = size();
    std::size_t kept = 0;
    for (T& value : *this) {
      if (!matches(value)) items_[kept++] = value;
    }
    resize(kept);
    return before - kept;
  }

  friend constexpr bool operator==(const InlineVector& a, const InlineVector& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

 private:
  friend detail::Codec<InlineVector>;
  using Count = detail::CountFor<N>;

  std::array<T, N> items_{};
  Count size_ = 0;
};

}  // namespace backstep
