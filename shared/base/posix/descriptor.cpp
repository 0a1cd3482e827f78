#include "base/posix/descriptor.hpp"

#include <cerrno>
#include <system_error>

#include <unistd.h>

namespace backstep {

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

Error system_failure(const std::string& action) {
  const int number = errno;
  return {number == ENOENT ? ErrorCode::not_found : ErrorCode::io,
          "could not " + action + ": " + std::generic_category().message(number)};
}

}  // namespace backstep
