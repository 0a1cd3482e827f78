#include "server/platform/mapped_file.hpp"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <mutex>

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/platform/files.hpp"

namespace backstep {
namespace {

/// A signal handler can take no other kind of lock. Whoever holds it touches no mapped page, and so
/// cannot be interrupted by the handler.
class SpinLock {
 public:
  void lock() {
    while (taken_.test_and_set(std::memory_order_acquire)) ::sched_yield();
  }
  void unlock() { taken_.clear(std::memory_order_release); }

 private:
  std::atomic_flag taken_;
};

class SystemMappedFile;

SpinLock mappings_lock;
SystemMappedFile* newest_mapping = nullptr;
struct sigaction earlier_handler;

class SystemMappedFile final : public MappedFile {
 public:
  SystemMappedFile(Path path, Descriptor file, MutableBytes bytes)
      : path_(std::move(path)), file_(std::move(file)), bytes_(bytes) {
    const std::scoped_lock lock(mappings_lock);
    older_ = std::exchange(newest_mapping, this);
  }

  ~SystemMappedFile() override {
    const std::scoped_lock lock(mappings_lock);
    SystemMappedFile** link = &newest_mapping;
    while (*link != this) link = &(*link)->older_;
    *link = older_;
    ::munmap(bytes_.data(), bytes_.size());
  }

  [[nodiscard]] MutableBytes bytes() const override { return bytes_; }

  DiskResult<> sync(std::size_t size) override {
    if (::msync(bytes_.data(), size, MS_SYNC) == 0) return {};
    return disk_failure("write " + path_.string());
  }

  void evict(MutableBytes pages) override {
    // The file keeps them. Unmapping them keeps the process from seeming to grow.
    const std::scoped_lock lock(mappings_lock);
    if (faults_ == 0) ::madvise(pages.data(), pages.size(), MADV_DONTNEED);
  }

  [[nodiscard]] int descriptor() const override { return file_.get(); }

  [[nodiscard]] bool is_detached() const override {
    const std::scoped_lock lock(mappings_lock);
    return faults_ > 0;
  }

  /// Whether the access that faulted at `address` may be tried again.
  static bool survive_fault(const void* address) {
    const std::scoped_lock lock(mappings_lock);
    for (SystemMappedFile* mapping = newest_mapping; mapping != nullptr;
         mapping = mapping->older_) {
      const MutableBytes bytes = mapping->bytes_;
      if (address >= bytes.data() && address < bytes.data() + bytes.size())
        return mapping->detach();
    }
    return false;
  }

 private:
  /// Every thread may have faulted before the first could act. More than that, and it did not help.
  static constexpr int max_faults = 1024;

  bool detach() {
    if (faults_++ > 0) return faults_ < max_faults;
    ::unlink(path_.c_str());
    // Even a private mapping faults past the end of its file, if someone has cut that short.
    struct stat status{};
    if (::fstat(file_.get(), &status) != 0) return false;
    const std::size_t pages =
        (static_cast<std::size_t>(status.st_size) + page_size_ - 1) / page_size_;
    const std::size_t kept = std::min(pages * page_size_, bytes_.size());
    return map_privately(bytes_.first(kept), 0, file_.get()) &&
           map_privately(bytes_.subspan(kept), MAP_ANONYMOUS, -1);
  }

  static bool map_privately(MutableBytes pages, int flags, int file) {
    return pages.empty() || ::mmap(pages.data(), pages.size(), PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_FIXED | flags, file, 0) != MAP_FAILED;
  }

  Path path_;
  Descriptor file_;
  MutableBytes bytes_;
  std::size_t page_size_ = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  SystemMappedFile* older_ = nullptr;
  int faults_ = 0;
};

void on_bus_error(int number, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  const bool survives = info->si_code > 0 && SystemMappedFile::survive_fault(info->si_addr);
  errno = saved_errno;
  if (survives) return;
  if ((earlier_handler.sa_flags & SA_SIGINFO) != 0) {
    earlier_handler.sa_sigaction(number, info, context);
  } else if (earlier_handler.sa_handler != SIG_DFL && earlier_handler.sa_handler != SIG_IGN) {
    earlier_handler.sa_handler(number);
  } else {
    ::sigaction(SIGBUS, &earlier_handler, nullptr);
    ::raise(SIGBUS);
  }
}

void install_handler() {
  struct sigaction handler{};
  handler.sa_sigaction = on_bus_error;
  handler.sa_flags = SA_SIGINFO | SA_ONSTACK;
  ::sigaction(SIGBUS, &handler, &earlier_handler);
}

}  // namespace

DiskResult<std::unique_ptr<MappedFile>> map_file(const Path& file, std::size_t size) {
  static std::once_flag installed;
  std::call_once(installed, install_handler);
  DiskResult<Descriptor> opened = open_file(file, O_RDWR);
  if (!opened) return opened.error();
  void* const memory = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, opened->get(), 0);
  if (memory == MAP_FAILED) return disk_failure("map " + file.string());
  return {std::make_unique<SystemMappedFile>(
      file, *std::move(opened), MutableBytes(static_cast<std::uint8_t*>(memory), size))};
}

}  // namespace backstep
