#pragma once

#include <array>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include <backstep/detail/codec.hpp>
#include <backstep/detail/squeeze.hpp>

namespace backstep::detail {

/// The members of a struct: `tie(value)`, `names`, and `offsets()` for a standard layout.
template <class T>
struct Members;

template <Listed T>
struct Members<T> {
  static constexpr auto names = field_names<T>;
  static constexpr auto tie(auto& value) { return fields_of(value); }
  static constexpr auto offsets() { return T::backstep_offsets()(static_cast<const T*>(nullptr)); }
};

template <class T>
  requires(std::is_empty_v<T> && !OwnsOrInheritsList<T>)
struct Members<T> {
  static constexpr std::array<const char*, 0> names{};
  static constexpr std::tuple<> tie(auto& /*value*/) { return {}; }
  static constexpr std::array<std::size_t, 0> offsets() { return {}; }
};

template <class T>
concept HasMembers = requires { Members<T>::names; };

/// For each member, what to copy from its address: its own bytes and those of the verbatim members
/// that follow it without a gap. The length is 0 if an earlier run covers it, or it is not
/// verbatim.
template <class T, std::size_t count>
constexpr std::array<Run, count> runs_of(const std::array<Packing, count>& members) {
  std::array<Run, count> runs{};
  std::size_t packed_offset = 0;
  for (std::size_t i = 0; i < count; packed_offset += members[i++].max_size) {
    runs[i] = {0, packed_offset, members[i].verbatim ? members[i].max_size : 0};
  }
  if constexpr (std::is_standard_layout_v<T>) {
    const auto offsets = Members<T>::offsets();
    for (std::size_t i = count; i-- > 0;) {
      runs[i].offset = offsets[i];
      if (i + 1 < count && members[i].verbatim && offsets[i] + runs[i].length == offsets[i + 1]) {
        runs[i].length += std::exchange(runs[i + 1].length, 0);
      }
    }
  }
  return runs;
}

template <class T, class Tuple = decltype(Members<T>::tie(std::declval<T&>())),
          class Indexes = std::make_index_sequence<std::tuple_size_v<Tuple>>>
struct StructCodec;

template <class T, class... Member, std::size_t... index>
struct StructCodec<T, std::tuple<Member&...>, std::index_sequence<index...>> {
  static constexpr std::size_t count = sizeof...(Member);
  static constexpr std::array<Packing, count> members{packing_of<std::remove_cv_t<Member>>...};

  static_assert(std::is_trivially_copyable_v<T> && std::is_copy_assignable_v<T>,
                "a struct with BACKSTEP_FIELDS is copied byte by byte, so it cannot have a const "
                "or reference member, a virtual function, or its own destructor or copying");

  static constexpr std::array<Run, count> runs = runs_of<T>(members);
  static constexpr Packing packing{
      .max_size = (members[index].max_size + ... + 0),
      .fixed = (members[index].fixed && ...),
      .verbatim = ((index == 0 && runs[index].length == sizeof(T)) || ...),
      .checked = (members[index].checked || ...)};

  static constexpr std::array<BackstepField, count> fields{
      BackstepField{Members<T>::names[index], &Codec<std::remove_cv_t<Member>>::type}...};
  static constexpr BackstepType type{
      .kind = BACKSTEP_KIND_STRUCT, .count = count, .fields = fields.data()};

  static std::size_t size(const T& value) {
    return (packed_size(std::get<index>(Members<T>::tie(value))) + ...);
  }

  static std::uint8_t* write(const T& value, std::uint8_t* out) {
    if constexpr (squeezable) {
      squeeze<runs, packing.max_size>(&value, out);
      return out + packing.max_size;
    } else {
      [[maybe_unused]] const auto tied = Members<T>::tie(value);
      ((out = write_member<runs[index].length>(std::get<index>(tied), out)), ...);
      return out;
    }
  }

  static bool read(Bytes& in, T& value) {
    const auto tied = Members<T>::tie(value);
    return (unpack(in, std::get<index>(tied)) && ...);
  }

  static bool read_fixed([[maybe_unused]] const std::uint8_t* bytes, T& value) {
    [[maybe_unused]] const auto tied = Members<T>::tie(value);
    return (unpack_fixed(bytes + runs[index].packed_offset, std::get<index>(tied)) && ...);
  }

 private:
  static constexpr bool squeezable =
      std::is_standard_layout_v<T> && (members[index].verbatim && ...) &&
      ((index == 0 || runs[index - 1].offset < runs[index].offset) && ...) &&
      packing.max_size >= sizeof(Block) && sizeof(T) <= 16 * sizeof(Block);

  template <std::size_t length, class M>
  static std::uint8_t* write_member(const M& member, std::uint8_t* out) {
    if constexpr (packing_of<M>.verbatim) {
      return put_bytes(&member, length, out);
    } else {
      return pack(member, out);
    }
  }
};

template <HasMembers T>
struct Codec<T> : StructCodec<T> {};

}  // namespace backstep::detail
