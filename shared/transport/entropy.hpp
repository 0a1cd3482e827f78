#pragma once

#include <array>

#include <backstep/types.hpp>

namespace backstep {

/// A source of random bytes, handed to logic so that a simulation can repeat itself.
struct Entropy {
  virtual ~Entropy() = default;
  virtual void fill(MutableBytes bytes) = 0;

  /// A random integer, or array of bytes.
  template <class T>
  T draw() {
    std::array<std::uint8_t, sizeof(T)> bytes{};
    fill(bytes);
    return std::bit_cast<T>(bytes);
  }
};

/// The operating system's randomness. Any thread may use it.
Entropy& system_entropy();

/// The same bytes for the same seed: for simulations and tests, never for a real network.
class SeededEntropy final : public Entropy {
 public:
  explicit SeededEntropy(std::uint64_t seed);
  void fill(MutableBytes bytes) override;

 private:
  std::uint64_t seed_;
  std::uint64_t draws_ = 0;
};

}  // namespace backstep
