#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <limits>
#include <tuple>
#include <utility>

#include <backstep/fields.hpp>
#include <backstep/schema.h>
#include <backstep/serialize.hpp>

// The plain members of an Input are *held*: a prediction repeats them, and a newer value replaces
// an older. The two types here are for what happens once instead.

namespace backstep {

/// A press that counts once: never repeated by a prediction, and carried into the next tick if it
/// misses its own.
struct Press {
  bool pressed = false;
  BACKSTEP_FIELDS(pressed);

  constexpr Press() = default;
  constexpr Press(bool is_pressed) : pressed(is_pressed) {}
  constexpr explicit operator bool() const { return pressed; }
  constexpr void absorb(Press earlier) { pressed = pressed || earlier.pressed; }
};

/// A movement that counts once, such as a mouse's. Those that meet in one tick add up, saturating.
/// T is an integer of up to 32 bits, a fixed-point number or a vector.
template <class T>
struct Delta {
  T amount{};
  BACKSTEP_FIELDS(amount);

  constexpr Delta() = default;
  constexpr Delta(T moved) : amount(moved) {}

  constexpr void absorb(Delta earlier) {
    if constexpr (std::integral<T>) {
      static_assert(sizeof(T) <= 4, "a Delta's integer has at most 32 bits");
      constexpr long long least = std::numeric_limits<T>::min();
      constexpr long long most = std::numeric_limits<T>::max();
      const long long sum = static_cast<long long>(amount) + earlier.amount;
      amount = static_cast<T>(sum < least ? least : (sum > most ? most : sum));
    } else {
      amount = amount + earlier.amount;
    }
  }
};

namespace detail {

template <class T>
concept OneShot = requires(T value) { value.absorb(value); };

template <class T>
inline constexpr bool is_std_array = false;
template <class T, std::size_t Size>
inline constexpr bool is_std_array<std::array<T, Size>> = true;

/// Calls visit(member, earlier_member) for each one-shot member, however deeply nested, and
/// returns whether there is any.
template <class T, class Visit>
constexpr bool each_one_shot(T& value, const T& earlier, Visit visit) {
  bool found = false;
  if constexpr (OneShot<T>) {
    visit(value, earlier);
    found = true;
  } else if constexpr (Listed<T>) {
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      ((found |= each_one_shot(std::get<Index>(fields_of(value)),
                               std::get<Index>(fields_of(earlier)), visit)),
       ...);
    }(std::make_index_sequence<field_names<T>.size()>{});
  } else if constexpr (is_std_array<T> || std::is_array_v<T>) {
    for (std::size_t i = 0; i < std::size(value); ++i) {
      found |= each_one_shot(value[i], earlier[i], visit);
    }
  }
  return found;
}

/// Marks each Press in the serialized form of a value of fixed size, which begins at `bytes`.
template <class T>
constexpr void mark_presses(const T& value, std::uint8_t* bytes) {
  [[maybe_unused]] const auto mark = [&bytes]<class Member>(const Member& member) {
    mark_presses(member, bytes);
    bytes += max_serialized_size<Member>;
  };
  if constexpr (std::same_as<T, Press>) {
    *bytes = 1;
  } else if constexpr (Listed<T>) {
    std::apply([&](const auto&... members) { (mark(members), ...); }, fields_of(value));
  } else if constexpr (is_std_array<T> || std::is_array_v<T>) {
    for (const auto& element : value) mark(element);
  }
}

/// Cuts each bool of a serialized value of fixed size to its lowest bit, so that any bytes make a
/// value, and a tool's random ones press buttons. Returns where the value ends.
inline std::uint8_t* trim_bools(const BackstepType& type, std::uint8_t* bytes) {
  if (type.kind == BACKSTEP_KIND_BOOL) *bytes &= 1;
  if (type.kind != BACKSTEP_KIND_STRUCT && type.kind != BACKSTEP_KIND_ARRAY) {
    return bytes + type.size;
  }
  for (std::uint32_t i = 0; i < type.count; ++i) {
    bytes = trim_bools(type.fields != nullptr ? *type.fields[i].type : *type.element, bytes);
  }
  return bytes;
}

}  // namespace detail

/// The default prediction: held members stay, and one-shots are cleared. Returns whether the type
/// has any one-shot.
template <class Input>
constexpr bool clear_one_shots(Input& input) {
  return detail::each_one_shot(input, input, [](auto& member, const auto&) { member = {}; });
}

/// The default merge: `input` keeps its held members, and gains the one-shots of `earlier`.
template <class Input>
constexpr void merge_one_shots(const Input& earlier, Input& input) {
  detail::each_one_shot(input, earlier, [](auto& member, const auto& old) { member.absorb(old); });
}

}  // namespace backstep
