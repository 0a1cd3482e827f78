#include "server/http/uploader.hpp"

#include "server/platform/clock.hpp"

namespace backstep {
namespace {

/// Any more are left for the next run.
constexpr std::size_t max_pending = 1 << 18;

}  // namespace

Uploader::Uploader(Bucket bucket, const DataFolder& folder, EventLog& log)
    : bucket_(std::move(bucket)),
      folder_(&folder),
      log_(&log),
      thread_("backstep-upload", std::bind_front(&Uploader::take_turn, this)) {}

void Uploader::add(const Path& file) {
  if (!folder_->awaits_upload(file)) return;
  {
    const std::scoped_lock lock(mutex_);
    if (pending_.size() >= max_pending || !pending_.insert(file).second) return;
    added_.push_back(file);
  }
  thread_.wake();
}

std::size_t Uploader::pending() const {
  const std::scoped_lock lock(mutex_);
  return pending_.size();
}

bool Uploader::is_pending(const Path& file) const {
  const std::scoped_lock lock(mutex_);
  return pending_.contains(file);
}

Instant Uploader::take_turn(HttpClient& client, bool is_hurried) {
  {
    const std::scoped_lock lock(mutex_);
    for (Path& file : std::exchange(added_, {})) queue_.add(std::move(file));
  }
  if (is_hurried) queue_.hurry();
  if (auto attempt = queue_.take(steady_now())) {
    if (upload(client, attempt->item)) {
      const std::scoped_lock lock(mutex_);
      pending_.erase(attempt->item);
    } else {
      queue_.failed(*std::move(attempt), steady_now());
    }
  }
  return queue_.deadline();
}

bool Uploader::upload(HttpClient& client, const Path& file) {
  const std::string url = folder_->url_of(file);
  const DiskResult<std::unique_ptr<std::istream>> contents = folder_->disk().read(file);
  const Expected<> done = contents ? bucket_.put(client, url, **contents) : Error{contents.error()};
  if (!done) {
    log_->write_limited(Severity::warning, "upload_failed",
                        {{"file", file.string()}, {"error", done.error().message}});
    return !contents && contents.error().cause == DiskError::Cause::missing;
  }
  // If this fails, the next run uploads the same bytes again.
  static_cast<void>(folder_->create(folder_->upload_receipt(file)));
  log_->write(Severity::info, "file_uploaded", {{"file", file.string()}, {"url", url}});
  return true;
}

}  // namespace backstep
