#pragma once

#include "server/platform/disk.hpp"

namespace backstep {

/// Disk::map() for the machine's own disk.
///
/// A file system that copies on write needs space for each write to a mapped page, however the file
/// was reserved, and raises SIGBUS when it has none. The mapping then goes on as private memory
/// with the same contents, and the file is deleted, so that nobody takes it for up to date. The
/// same happens if someone truncates the file, and what they cut off then reads as zeros. For that,
/// the first call installs a handler of SIGBUS, which passes any other fault on to the one before.
DiskResult<std::unique_ptr<MappedFile>> map_file(const Path& file, std::size_t size);

}  // namespace backstep
