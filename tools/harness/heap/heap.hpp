#pragma once

#include <cstdint>

// Linking backstep::heap_count replaces operator new and delete with ones that count.

namespace backstep::testing {

/// Since the program began, on all threads.
std::uint64_t heap_allocations();

/// The same, on the thread that has this id from gettid(). It allocates nothing itself.
std::uint64_t heap_allocations_on(int thread);

/// Allocated and not yet freed.
std::int64_t heap_bytes();

}  // namespace backstep::testing
