#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace backstep::detail {

/// Sorts values in linear time by `key_of(value)`, an unsigned integer that tells them apart.
/// `spare` is working memory, which grows to the room that `values` has.
template <class T, class KeyOf>
void radix_sort(std::vector<T>& values, std::vector<T>& spare, KeyOf key_of) {
  constexpr std::size_t few = 48;
  if (values.size() <= few) {
    return std::sort(values.begin(), values.end(), [&](T a, T b) { return key_of(a) < key_of(b); });
  }
  decltype(key_of(T{})) varying = 0;
  for (const T value : values) varying |= key_of(value) ^ key_of(values.front());
  spare.reserve(values.capacity());
  spare.resize(values.size());
  std::span<T> from(values);
  std::span<T> to(spare);
  for (int shift = 0; varying != 0; shift += 8, varying >>= 8) {
    if ((varying & 0xff) == 0) continue;
    const auto digit_of = [&](T value) { return key_of(value) >> shift & 0xff; };
    std::array<std::size_t, 256> places{};
    for (const T value : from) ++places[digit_of(value)];
    std::size_t next = 0;
    for (std::size_t& place : places) place = std::exchange(next, next + place);
    for (const T value : from) to[places[digit_of(value)]++] = value;
    std::swap(from, to);
  }
  if (from.data() != values.data()) std::copy(from.begin(), from.end(), values.begin());
}

}  // namespace backstep::detail
