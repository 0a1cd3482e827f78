#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <functional>
#include <iterator>
#include <type_traits>

namespace backstep {
namespace detail {

/// A merge sort with a small buffer of its own. Runs too long for the buffer are split by rotation.
template <class T, class Less>
class MergeSorter {
 public:
  explicit MergeSorter(Less& less) : less_(less) {}

  void sort(T* first, T* last) {
    if (last - first <= insertion_length) return insertion_sort(first, last);
    T* const middle = first + (last - first) / 2;
    sort(first, middle);
    sort(middle, last);
    merge(first, middle, last);
  }

 private:
  static constexpr std::ptrdiff_t insertion_length = 12;
  static constexpr std::size_t buffer_size = 16384;
  static constexpr std::size_t buffer_length = buffer_size / sizeof(T);

  void insertion_sort(T* first, T* last) {
    for (T* next = first; next != last; ++next) {
      const T value = *next;
      T* place = next;
      for (; place != first && less_(value, place[-1]); --place) *place = place[-1];
      *place = value;
    }
  }

  void merge(T* first, T* middle, T* last) {
    if (first == middle || middle == last || !less_(*middle, middle[-1])) return;
    const std::size_t length = middle - first;
    if (length <= buffer_length) return merge_through_buffer(first, middle, last);
    // The left run's median goes to its final place, which leaves a smaller merge on each side.
    T* const median = first + length / 2;
    T* const right_cut = std::lower_bound(middle, last, *median, std::ref(less_));
    T* const placed = std::rotate(median, middle, right_cut);
    merge(first, median, placed);
    merge(placed + 1, right_cut, last);
  }

  void merge_through_buffer(T* out, T* middle, T* last) {
    const std::size_t length = middle - out;
    const T* left = static_cast<T*>(std::memcpy(buffer_, out, length * sizeof(T)));
    const T* const left_end = left + length;
    const T* right = middle;
    while (left != left_end && right != last) {
      const bool take_right = less_(*right, *left);
      *out++ = *(take_right ? right : left);
      right += take_right;
      left += !take_right;
    }
    std::copy(left, left_end, out);
  }

  Less& less_;
  alignas(T) std::byte buffer_[buffer_size];
};

}  // namespace detail

/// Sorts an array, InlineVector or span, and keeps equal values in their order. Unlike std::sort,
/// the result is the same with every standard library; unlike std::stable_sort, it never allocates.
/// It takes 16 KiB of stack, and linear time if the values are already sorted.
template <class Range, class Less = std::less<>>
void stable_sort(Range&& values, Less less = {}) {
  using T = std::remove_pointer_t<decltype(std::data(values))>;
  static_assert(std::is_trivially_copyable_v<T>, "stable_sort needs trivially copyable values");
  detail::MergeSorter<T, Less>(less).sort(std::data(values), std::data(values) + std::size(values));
}

}  // namespace backstep
