#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <iterator>
#include <type_traits>

namespace backstep {
namespace detail {

/// As std::less, whose header is slow to compile.
struct Ascending {
  bool operator()(const auto& a, const auto& b) const { return a < b; }
};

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
    if (less_(last[-1], *first)) return rotate(first, middle, last);
    const std::size_t length = middle - first;
    if (length <= buffer_length) return merge_through_buffer(first, middle, last);
    // The left run's median goes to its final place, which leaves a smaller merge on each side.
    T* const median = first + length / 2;
    T* const right_cut = std::lower_bound(middle, last, *median,
                                          [this](const T& a, const T& b) { return less_(a, b); });
    T* const placed = median + (right_cut - middle);
    rotate(median, middle, right_cut);
    merge(first, median, placed);
    merge(placed + 1, right_cut, last);
  }

  /// As std::rotate, but in blocks rather than value by value.
  void rotate(T* first, T* middle, T* last) {
    while (first != middle && middle != last) {
      const std::size_t left = middle - first;
      const std::size_t right = last - middle;
      if (left <= right && left <= buffer_length) {
        std::memcpy(buffer_, first, left * sizeof(T));
        std::memcpy(static_cast<void*>(std::copy(middle, last, first)), buffer_, left * sizeof(T));
        return;
      }
      if (right <= buffer_length) {
        std::memcpy(buffer_, middle, right * sizeof(T));
        std::copy_backward(first, middle, last);
        std::memcpy(static_cast<void*>(first), buffer_, right * sizeof(T));
        return;
      }
      // The right part's first values go to their final place.
      const std::size_t length = (std::min)(left, right);
      std::swap_ranges(first, first + length, middle);
      first += length;
      if (left <= right) middle += length;
    }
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
template <class Range, class Less = detail::Ascending>
void stable_sort(Range&& values, Less less = {}) {
  using T = std::remove_pointer_t<decltype(std::data(values))>;
  static_assert(std::is_trivially_copyable_v<T>, "stable_sort needs trivially copyable values");
  detail::MergeSorter<T, Less>(less).sort(std::data(values), std::data(values) + std::size(values));
}

}  // namespace backstep
