#pragma once

#include <string>

#include "base/posix/descriptor.hpp"
#include "server/platform/disk.hpp"

namespace backstep {

/// As system_failure(), with the cause.
DiskError disk_failure(const std::string& action);

DiskResult<Descriptor> open_file(const Path& path, int flags);

/// Reads a file or a pipe, and refuses one of more than `max_size` bytes.
Expected<std::string> read_small_file(const Path& path, std::size_t max_size);

/// Makes the file if need be, and locks it for as long as the result is open. The result is empty
/// if someone else has the lock.
Expected<Descriptor> try_lock_file(const Path& path);

}  // namespace backstep
