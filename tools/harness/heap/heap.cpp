#include "tools/harness/heap/heap.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

#include <malloc.h>
#include <unistd.h>

namespace {

std::atomic<std::uint64_t> allocations;
std::atomic<std::int64_t> bytes;

struct ThreadCount {
  std::atomic<int> thread;
  std::atomic<std::uint64_t> allocations;
};

/// Each thread takes the next when it first allocates.
std::array<ThreadCount, 4096> thread_counts;
std::atomic<std::size_t> threads_seen;
/// Shared by the threads that come too late, and charged to every thread, so that none is missed.
ThreadCount overflow;

ThreadCount& take_thread_count() {
  const std::size_t index = threads_seen++;
  if (index >= thread_counts.size()) return overflow;
  thread_counts[index].thread = gettid();
  return thread_counts[index];
}

void* try_allocate(std::size_t size, std::align_val_t alignment = {}) {
  void* block = nullptr;
  if (posix_memalign(&block, std::max(std::size_t(alignment), alignof(std::max_align_t)), size) !=
      0)
    return nullptr;
  thread_local ThreadCount& own = take_thread_count();
  own.allocations.fetch_add(1, std::memory_order_relaxed);
  allocations.fetch_add(1, std::memory_order_relaxed);
  bytes.fetch_add(static_cast<std::int64_t>(malloc_usable_size(block)), std::memory_order_relaxed);
  return block;
}

void* allocate(std::size_t size, std::align_val_t alignment = {}) {
  void* const block = try_allocate(size, alignment);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void release(void* block) {
  bytes.fetch_sub(static_cast<std::int64_t>(malloc_usable_size(block)), std::memory_order_relaxed);
  std::free(block);
}

}  // namespace

// Sanitizers have their own of every form, so none can be left to forward to another.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void* operator new(std::size_t size) { return allocate(size); }
void* operator new[](std::size_t size) { return allocate(size); }
void* operator new(std::size_t size, const std::nothrow_t&) noexcept { return try_allocate(size); }
void* operator new[](std::size_t size, const std::nothrow_t&) noexcept {
  return try_allocate(size);
}
void* operator new(std::size_t size, std::align_val_t alignment) {
  return allocate(size, alignment);
}
void* operator new[](std::size_t size, std::align_val_t alignment) {
  return allocate(size, alignment);
}
void operator delete(void* block) noexcept { release(block); }
void operator delete[](void* block) noexcept { release(block); }
void operator delete(void* block, std::size_t) noexcept { release(block); }
void operator delete[](void* block, std::size_t) noexcept { release(block); }
void operator delete(void* block, std::align_val_t) noexcept { release(block); }
void operator delete[](void* block, std::align_val_t) noexcept { release(block); }
void operator delete(void* block, std::size_t, std::align_val_t) noexcept { release(block); }
void operator delete[](void* block, std::size_t, std::align_val_t) noexcept { release(block); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace backstep::testing {

std::uint64_t heap_allocations() { return allocations.load(); }

std::uint64_t heap_allocations_on(int thread) {
  std::uint64_t total = overflow.allocations;
  for (const ThreadCount& count : thread_counts) {
    if (count.thread == thread) total += count.allocations;
  }
  return total;
}

std::int64_t heap_bytes() { return bytes.load(); }

}  // namespace backstep::testing
