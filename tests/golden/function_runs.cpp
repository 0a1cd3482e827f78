#include <array>

#include <backstep/geometry.hpp>
#include <backstep/math.hpp>
#include <backstep/state_hash.hpp>

#include "tests/golden/runs.hpp"

/// Notes the value of an expression under its own text.
#define NOTE(...) trace.note(group, #__VA_ARGS__, __VA_ARGS__)

namespace backstep::golden {
namespace {

template <class Number>
constexpr auto edges = [] {
  constexpr Number lsb = Number::epsilon();
  constexpr Number root_of_range = std::int64_t{1} << (Number::fraction_bits / 2);
  constexpr std::array<Number, 13> positive{lsb,
                                            lsb * 3,
                                            Number::from_fraction(1, 2),
                                            1 - lsb,
                                            1,
                                            1 + lsb,
                                            Number::half_pi(),
                                            2,
                                            Number::pi(),
                                            Number::fraction_bits - 1,
                                            root_of_range,
                                            Number::highest() / 2,
                                            Number::highest()};
  std::array<Number, 2 + 2 * positive.size()> all{0, Number::lowest()};
  for (std::size_t i = 0; i < positive.size(); ++i) {
    all[2 + 2 * i] = positive[i];
    all[3 + 2 * i] = -positive[i];
  }
  return all;
}();

/// The first ticks take each pair of edges, with more edges for the rest. Later ones are seeded.
template <class Number>
std::array<Number, 8> draw_arguments(Random& random, std::size_t tick) {
  constexpr auto& edge = edges<Number>;
  std::array<Number, 8> arguments;
  if (tick < edge.size() * edge.size()) {
    for (Number& argument : arguments) argument = edge[random.below(edge.size())];
    arguments[0] = edge[tick / edge.size()];
    arguments[1] = edge[tick % edge.size()];
    return arguments;
  }
  for (Number& argument : arguments) {
    const Number reach = std::array<Number, 3>{1, 24, Number::highest()}[tick % 3];
    const int shift = reach == Number::highest() ? random.below(2 * Number::fraction_bits) : 0;
    argument = Number::from_raw(random.between(-reach, reach).raw() >> shift);
  }
  return arguments;
}

template <class Number>
void note_arithmetic(Trace& trace, std::string_view group, Number a, Number b, Number c) {
  const auto n = static_cast<std::int64_t>(b.raw());
  NOTE(-a);
  NOTE(a + b);
  NOTE(a - b);
  NOTE(a * b);
  NOTE(a / b);
  NOTE(a % b);
  NOTE(a < b);
  NOTE(a * n);
  NOTE(a / n);
  NOTE(Number{n});
  NOTE(a.to_int());
  NOTE(Number::from_fraction(a.raw(), n));
  NOTE(Fixed{a});
  NOTE(Fixed32{a});
  NOTE(wrapping_add(a, b));
  NOTE(wrapping_subtract(a, b));
  NOTE(wrapping_multiply(a, b));
  NOTE(abs(a));
  NOTE(sign(a));
  NOTE(min(a, b));
  NOTE(max(a, b));
  NOTE(clamp(a, b, c));
  NOTE(mod(a, b));
  NOTE(fraction(a));
  NOTE(floor(a));
  NOTE(ceil(a));
  NOTE(round(a));
  NOTE(lerp(a, b, c));
  NOTE(inverse_lerp(a, b, c));
  NOTE(approach(a, b, c));
  NOTE(Fnv64{}.add(to_string(a)).value());
  NOTE(parse<Number>(to_string(Fixed{a} * 1.1_fx)));
}

template <class Number>
void note_functions(Trace& trace, std::string_view group, Number a, Number b) {
  NOTE(sqrt(a));
  NOTE(hypot(a, b));
  NOTE(sin(a));
  NOTE(cos(a));
  NOTE(sin_cos(a).sin);
  NOTE(sin_cos(a).cos);
  NOTE(tan(a));
  NOTE(asin(a));
  NOTE(acos(a));
  NOTE(atan(a));
  NOTE(atan2(a, b));
  NOTE(exp(a));
  NOTE(exp2(a));
  NOTE(log(a));
  NOTE(log2(a));
  NOTE(pow(a, b));
  NOTE(pow(abs(a), b));
  NOTE(pow(a, b.to_int()));
}

template <class Vector>
void note_any_vector(Trace& trace, const std::string& group, Vector a, Vector b,
                     NumberOf<Vector> t) {
  NOTE(-a);
  NOTE(a + b);
  NOTE(a - b);
  NOTE(a * t);
  NOTE(a / t);
  NOTE(dot(a, b));
  NOTE(length(a));
  NOTE(length_squared(a));
  NOTE(distance(a, b));
  NOTE(distance_squared(a, b));
  NOTE(within(a, b, t));
  NOTE(normalize(a));
  NOTE(lerp(a, b, t));
}

template <class Number>
void note_vectors(Trace& trace, const std::string& group, const std::array<Number, 8>& x) {
  const Number t = x[7];
  const BasicVec2<Number> a2{x[0], x[1]}, b2{x[2], x[3]};
  const BasicVec3<Number> a3{x[0], x[1], x[2]}, b3{x[3], x[4], x[5]};
  const BasicQuat<Number> p{x[0], x[1], x[2], x[3]}, q{x[4], x[5], x[6], x[7]};
  note_any_vector(trace, group + "Vec2 ", a2, b2, t);
  note_any_vector(trace, group + "Vec3 ", a3, b3, t);
  NOTE(cross(a2, b2));
  NOTE(perpendicular(a2));
  NOTE(rotate(a2, t));
  NOTE(direction(t));
  NOTE(angle(a2));
  NOTE(angle(a2, b2));
  NOTE(cross(a3, b3));
  NOTE(angle(a3, b3));
  NOTE(rotate(a3, normalize(q)));
  NOTE(p * q);
  NOTE(conjugate(p));
  NOTE(dot(p, q));
  NOTE(normalize(p));
  NOTE(rotation_about(a3, t));
  NOTE(rotation_between(a3, b3));
  NOTE(rotation_between(a3, -a3));
  NOTE(slerp(p, q, fraction(t)));
}

template <class Number>
void note_format(Trace& trace, const std::string& group, Random& random, std::size_t tick) {
  const auto x = draw_arguments<Number>(random, tick);
  note_arithmetic(trace, group, x[0], x[1], x[2]);
  note_functions(trace, group, x[0], x[1]);
  note_vectors(trace, group, x);
}

template <class Generator>
void note_draws(Trace& trace, std::string_view group, Generator random) {
  const std::uint64_t bits = random.next64();
  const std::uint64_t n = bits >> random.below(64);
  const Fixed x = Fixed::from_raw(static_cast<std::int64_t>(n));
  std::array<std::uint8_t, 9> shuffled{1, 2, 3, 4, 5, 6, 7, 8, 9};
  random.shuffle(shuffled);
  NOTE(random.next());
  NOTE(random.next64());
  NOTE(random.below(n));
  NOTE(random.between(-7, 1000));
  NOTE(random.between(-x, x));
  NOTE(random.fraction());
  NOTE(random.template fraction<Fixed32>());
  NOTE(random.chance(0.3_fx));
  NOTE(random.sign());
  NOTE(shuffled);
  NOTE(random.unit_vector());
  NOTE(random.template unit_vector<Vec3x32>());
  NOTE(random.template unit_vector<Quat>());
}

/// Over the ticks, `bytes` has every length up to a few stripes, and every alignment.
void note_hashes(Trace& trace, Bytes bytes, Random& random) {
  const std::string_view group;
  const Vec2 vector = random.unit_vector();
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  NOTE(state_hash(bytes));
  NOTE(detail::portable_state_hash(bytes));
  NOTE(chain_digest(initial_digest, random.next64()));
  NOTE(Fnv32{}.add(text).add(vector).value());
  NOTE(Fnv64{}.add(text).add(vector).value());
}

struct NotedHit {
  Fixed fraction;
  Vec3 point;
  Vec3 normal;
  BACKSTEP_FIELDS(fraction, point, normal);
};

template <class Vector>
std::optional<NotedHit> hit(const std::optional<Hit<Vector>>& found) {
  if (!found) return std::nullopt;
  return NotedHit{Fixed{found->fraction}, vector_cast<Vec3>(found->point),
                  vector_cast<Vec3>(found->normal)};
}

/// Shapes that are near enough to meet. On a grid, they often just touch, or have no extent.
template <class Vector>
struct ShapeSource {
  using Number = NumberOf<Vector>;

  Random& random;
  bool on_grid;

  Number number() {
    return on_grid ? Number{random.between(-2, 2)} : random.between(Number{-3}, Number{3});
  }
  Vector point() {
    Vector point;
    for (int axis = 0; axis < Vector::size; ++axis) point[axis] = number();
    return point;
  }
  Sphere<Vector> sphere() { return {point(), abs(number())}; }
  Capsule<Vector> capsule() { return {point(), point(), abs(number()) / 2}; }
  Box<Vector> box() { return bounds(Capsule<Vector>{point(), point(), 0}); }
  Ray<Vector> ray() { return {point() * Number{2}, point() * Number{4}}; }
};

template <class Vector>
void note_broad_phase(Trace& trace, std::string_view group, ShapeSource<Vector>& source) {
  BroadPhase<Vector> phase;
  for (std::uint32_t id = 0; id < 24; ++id) {
    phase.add(id * 7 % 24, bounds(Sphere<Vector>{source.point() * NumberOf<Vector>{3}, 1}));
  }
  const auto note_ids = [&](std::string_view name, auto ids) {
    trace.note_bytes(group, name,
                     {reinterpret_cast<const std::uint8_t*>(ids.data()), ids.size_bytes()});
  };
  note_ids("phase.pairs()", phase.pairs());
  note_ids("phase.query(box)", phase.query(source.box()));
  note_ids("phase.query(ray, 1)", phase.query(source.ray(), 1));
}

template <class Vector>
void note_geometry(Trace& trace, std::string_view group, ShapeSource<Vector> source) {
  const Vector point = source.point();
  const Ray<Vector> ray = source.ray();
  const Sphere<Vector> ball{ray.origin, abs(source.number()) / 2};
  const Sphere<Vector> sphere = source.sphere();
  const Box<Vector> box = source.box();
  const Capsule<Vector> capsule = source.capsule();
  NOTE(overlap(ball, sphere));
  NOTE(overlap(sphere, box));
  NOTE(overlap(sphere, capsule));
  NOTE(overlap(box, source.box()));
  NOTE(overlap(capsule, box));
  NOTE(overlap(capsule, source.capsule()));
  NOTE(contains(capsule, point));
  NOTE(closest_point(sphere, point));
  NOTE(closest_point(box, point));
  NOTE(closest_point(capsule, point));
  NOTE(hit(raycast(ray, sphere)));
  NOTE(hit(raycast(ray, box)));
  NOTE(hit(raycast(ray, capsule)));
  NOTE(hit(sweep(ball, ray.translation, sphere)));
  NOTE(hit(sweep(ball, ray.translation, box)));
  NOTE(hit(sweep(ball, ray.translation, capsule)));
  note_broad_phase(trace, group, source);
}

}  // namespace

Trace run_maths() {
  Trace trace;
  Random random(1);
  std::array<std::uint8_t, 2048 + 64> noise{};
  for (std::uint8_t& byte : noise) byte = static_cast<std::uint8_t>(random.next());
  for (std::size_t tick = 0; tick < 2048; ++tick) {
    note_format<Fixed>(trace, "Q32.32 ", random, tick);
    note_format<Fixed32>(trace, "Q16.16 ", random, tick);
    note_draws(trace, "Pcg32 ", Pcg32(random.next64(), tick));
    note_draws(trace, "Xorshift32 ", Xorshift32(random.next()));
    note_hashes(trace, Bytes(noise).subspan(tick % 61, tick), random);
    trace.end_tick();
  }
  return trace;
}

Trace run_geometry() {
  Trace trace;
  Random random(2);
  for (int tick = 0; tick < 400; ++tick) {
    const bool on_grid = tick % 2 == 0;
    note_geometry<Vec2>(trace, "Q32.32 2D ", {random, on_grid});
    note_geometry<Vec3>(trace, "Q32.32 3D ", {random, on_grid});
    note_geometry<Vec2x32>(trace, "Q16.16 2D ", {random, on_grid});
    note_geometry<Vec3x32>(trace, "Q16.16 3D ", {random, on_grid});
    trace.end_tick();
  }
  return trace;
}

}  // namespace backstep::golden
