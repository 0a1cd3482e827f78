#pragma once

#include <memory>

#include "base/posix/descriptor.hpp"
#include "server/platform/disk.hpp"

namespace backstep {

/// Zeroed memory that a child process can map too. It has no file, and ends with its last user.
Expected<std::unique_ptr<MappedFile>> create_shared_memory(std::size_t size);

/// All of what another process has mapped. If a file behind it fails, this process dies of SIGBUS.
Expected<std::unique_ptr<MappedFile>> attach_shared_memory(Descriptor shared);

}  // namespace backstep
