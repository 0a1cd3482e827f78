// Every struct here must be refused. refused_fields.cmake compiles this file once, and looks in the
// compiler's output for the text of each "error:" comment, in order.
#include <vector>

#include <backstep/serialize.hpp>

// error: BACKSTEP_FIELDS must list every member once
struct Missing {
  int listed, forgotten;
  BACKSTEP_FIELDS(listed);
};

// error: backstep_member_twice
struct Repeated {
  int twice, forgotten;
  BACKSTEP_FIELDS(twice, twice);
};

template <class T>
struct Holder {
  T member;
  BACKSTEP_FIELDS(member);
};

// error: a float or double cannot be a field
auto nested_float = backstep::max_serialized_size<Holder<std::array<Holder<float>, 2>>>;

// error: a pointer cannot be a field
auto pointer = backstep::max_serialized_size<Holder<int*>>;

// error: a heap container cannot be a field
auto heap = backstep::max_serialized_size<std::vector<int>>;

// error: inherits its base's BACKSTEP_FIELDS
struct Derived : Holder<int> {
  int added;
};
auto derived = backstep::max_serialized_size<Derived>;

// error: list its members in BACKSTEP_FIELDS
struct Unlisted {
  int member;
};
auto unlisted = backstep::max_serialized_size<Holder<Unlisted>>;

// error: reference member
auto reference = backstep::max_serialized_size<Holder<int&>>;

// error: BACKSTEP_FIELDS must list every member once
template <class T>
struct MissingInTemplate {
  T listed, forgotten;
  BACKSTEP_FIELDS(listed);
};
auto in_template = backstep::max_serialized_size<MissingInTemplate<int>>;
