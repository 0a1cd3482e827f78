#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <tuple>
#include <type_traits>

/// Lists the members of the struct in which it stands, so that Backstep can serialize, hash,
/// validate and compare it:
///
///     struct Ball { Vec2 position, velocity; BACKSTEP_FIELDS(position, velocity); };
///
/// Every member must be listed, once, up to 64 of them; anything else does not compile. The list's
/// order is the serialized order, and need not be the order of declaration. It belongs in a public
/// section, but may name private members.
#define BACKSTEP_FIELDS(...)                                                                   \
  constexpr void backstep_list_every_member_once() const {                                     \
    __VA_OPT__(BACKSTEP_BIND(BACKSTEP_EACH(BACKSTEP_BINDING, __VA_ARGS__)))                    \
  }                                                                                            \
  [[maybe_unused]] constexpr auto backstep_members() {                                         \
    backstep_list_every_member_once();                                                         \
    return ::std::tie(__VA_ARGS__);                                                            \
  }                                                                                            \
  [[maybe_unused]] constexpr auto backstep_members() const { return ::std::tie(__VA_ARGS__); } \
  [[maybe_unused]] static constexpr auto backstep_names() {                                    \
    return ::backstep::detail::list_of<const char*>(                                           \
        __VA_OPT__(BACKSTEP_EACH(BACKSTEP_NAME, __VA_ARGS__)));                                \
  }                                                                                            \
  [[maybe_unused]] static constexpr auto backstep_offsets() {                                  \
    return []<class BackstepSelf>(const BackstepSelf*) {                                       \
      return ::backstep::detail::list_of<::std::size_t>(                                       \
          __VA_OPT__(BACKSTEP_EACH(BACKSTEP_OFFSET, __VA_ARGS__)));                            \
    };                                                                                         \
  }                                                                                            \
  static_assert(::backstep::detail::count_names(#__VA_ARGS__) <= 64,                           \
                "BACKSTEP_FIELDS takes up to 64 members: group some into a struct of their own")

// Compilers quote this line when the list is wrong, so it carries the advice. They do not quote an
// installed header, but still name the function around it, so that name carries it too.
#define BACKSTEP_BIND(...) \
  [[maybe_unused]] auto& [__VA_ARGS__] = *this; /* BACKSTEP_FIELDS must list every member once */

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names, not expressions.
#define BACKSTEP_BINDING(name) backstep_member_##name
#define BACKSTEP_NAME(name) #name
#define BACKSTEP_OFFSET(name) offsetof(BackstepSelf, name)

// BACKSTEP_EACH(f, a, b) is f(a), f(b). A macro cannot call itself, so each step leaves the next
// one to a later scan, and BACKSTEP_SCAN provides more than 64 scans.
#define BACKSTEP_EACH(f, ...) BACKSTEP_SCAN(BACKSTEP_STEP(f, __VA_ARGS__))
#define BACKSTEP_STEP(f, name, ...) \
  f(name) __VA_OPT__(, BACKSTEP_NEXT_STEP BACKSTEP_LATER(f, __VA_ARGS__))
#define BACKSTEP_NEXT_STEP() BACKSTEP_STEP
#define BACKSTEP_LATER ()
#define BACKSTEP_SCAN(...) \
  BACKSTEP_SCAN_2(BACKSTEP_SCAN_2(BACKSTEP_SCAN_2(BACKSTEP_SCAN_2(__VA_ARGS__))))
#define BACKSTEP_SCAN_2(...) \
  BACKSTEP_SCAN_1(BACKSTEP_SCAN_1(BACKSTEP_SCAN_1(BACKSTEP_SCAN_1(__VA_ARGS__))))
#define BACKSTEP_SCAN_1(...) \
  BACKSTEP_SCAN_0(BACKSTEP_SCAN_0(BACKSTEP_SCAN_0(BACKSTEP_SCAN_0(__VA_ARGS__))))
#define BACKSTEP_SCAN_0(...) __VA_ARGS__
// NOLINTEND(bugprone-macro-parentheses)

namespace backstep {
namespace detail {

template <class T>
constexpr auto list_of(auto... items) {
  return std::array<T, sizeof...(items)>{items...};
}

constexpr int count_names(const char* list) {
  int names = 1;
  for (; *list != '\0'; ++list) names += *list == ',' ? 1 : 0;
  return names;
}

template <class T>
concept OwnsOrInheritsList = requires { &T::backstep_list_every_member_once; };

}  // namespace detail

/// A struct with a BACKSTEP_FIELDS list of its own. A list inherited from a base does not count,
/// as it would leave out whatever the derived struct adds.
template <class T>
concept Listed =
    detail::OwnsOrInheritsList<T> && std::same_as<decltype(&T::backstep_list_every_member_once),
                                                  void (std::remove_cv_t<T>::*)() const>;

/// A std::tuple of references to the members of `value`, in the order of its list.
template <Listed T>
constexpr auto fields_of(T& value) {
  return value.backstep_members();
}

/// The names of T's members, in the order of its list.
template <Listed T>
inline constexpr auto field_names = T::backstep_names();

}  // namespace backstep
