#pragma once

#include <cstddef>

namespace backstep {

/// How much more memory this process could take: the least that the machine, its control group and
/// its resource limits leave it.
std::size_t memory_allowed();

/// Under a limit on address space, keeps the allocator from setting 64 MiB of it aside for each new
/// thread. Call it before starting any.
void spare_address_space();

}  // namespace backstep
