#include "server/platform/shared_memory.hpp"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace backstep {
namespace {

class SharedMemory final : public MappedFile {
 public:
  SharedMemory(Descriptor file, MutableBytes bytes) : file_(std::move(file)), bytes_(bytes) {}
  ~SharedMemory() override { ::munmap(bytes_.data(), bytes_.size()); }

  [[nodiscard]] MutableBytes bytes() const override { return bytes_; }
  DiskResult<> sync(std::size_t /*size*/) override { return {}; }
  void evict(MutableBytes pages) override { ::madvise(pages.data(), pages.size(), MADV_DONTNEED); }
  [[nodiscard]] int descriptor() const override { return file_.get(); }

 private:
  Descriptor file_;
  MutableBytes bytes_;
};

}  // namespace

Expected<std::unique_ptr<MappedFile>> create_shared_memory(std::size_t size) {
  Descriptor file(::memfd_create("backstep", MFD_CLOEXEC));
  if (!file || ::ftruncate(file.get(), static_cast<off_t>(size)) != 0)
    return system_failure("make shared memory");
  return attach_shared_memory(std::move(file));
}

Expected<std::unique_ptr<MappedFile>> attach_shared_memory(Descriptor shared) {
  struct stat status{};
  if (::fstat(shared.get(), &status) != 0) return system_failure("find shared memory");
  const auto size = static_cast<std::size_t>(status.st_size);
  void* const memory = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, shared.get(), 0);
  if (memory == MAP_FAILED) return system_failure("map shared memory");
  return {std::make_unique<SharedMemory>(std::move(shared),
                                         MutableBytes(static_cast<std::uint8_t*>(memory), size))};
}

}  // namespace backstep
