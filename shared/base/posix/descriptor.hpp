#pragma once

#include <string>
#include <utility>

#include <backstep/error.hpp>

namespace backstep {

/// Owns a file descriptor, or -1.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

/// "could not <action>: <what errno says>". The code is `not_found` if there is no such file, and
/// else `io`.
Error system_failure(const std::string& action);

}  // namespace backstep
