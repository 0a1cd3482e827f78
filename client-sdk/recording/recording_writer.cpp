#include "client-sdk/recording/recording_writer.hpp"

#include <array>
#include <cerrno>
#include <cstdio>

#include <fcntl.h>
#include <sys/stat.h>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

#include "base/utf8_path.hpp"

namespace backstep {
namespace {

namespace fs = std::filesystem;

/// What a crash of the game may lose.
constexpr std::chrono::milliseconds flush_interval{500};

/// Creates an empty file, unless it exists. C++20's streams cannot do that in one step.
bool create_new(const fs::path& path) {
#ifdef _WIN32
  const int file = _wopen(path.c_str(), _O_CREAT | _O_EXCL | _O_WRONLY, _S_IREAD | _S_IWRITE);
  return file >= 0 && _close(file) == 0;
#else
  const int file = open(path.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
  return file >= 0 && close(file) == 0;
#endif
}

/// Creates `wanted`, or the first of "name-2.replay", "name-3.replay"... that is free.
Expected<fs::path> claim(const fs::path& wanted) {
  std::error_code error;
  if (wanted.has_parent_path()) fs::create_directories(wanted.parent_path(), error);
  fs::path path = wanted;
  for (int number = 2; !error; ++number) {
    if (create_new(path)) return path;
    if (errno != EEXIST) error.assign(errno, std::generic_category());
    path.replace_filename(wanted.stem()) += "-" + std::to_string(number) + ".replay";
  }
  return Error{ErrorCode::io, "cannot create " + utf8_text(wanted) + ": " + error.message()};
}

std::string file_name(MatchId match) {
  std::array<char, 24> name{};
  std::snprintf(name.data(), name.size(), "%016llx.replay", static_cast<unsigned long long>(match));
  return name.data();
}

}  // namespace

RecordingWriter::RecordingWriter(fs::path target)
    : target_(std::move(target)), thread_([this] { run(); }) {}

RecordingWriter::~RecordingWriter() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

bool RecordingWriter::push(Step step, Bytes bytes) {
  const std::scoped_lock lock(mutex_);
  const std::size_t held = waiting_.bytes.size() + waiting_.steps.size() * sizeof(Step);
  if (held + bytes.size() > max_waiting_bytes && !std::holds_alternative<MatchEnd>(step)) {
    return false;
  }
  if (!std::holds_alternative<AddTick>(step)) wake_.notify_one();
  waiting_.bytes.insert(waiting_.bytes.end(), bytes.begin(), bytes.end());
  waiting_.steps.emplace_back(std::move(step), bytes.size());
  return true;
}

std::shared_ptr<const Recording> RecordingWriter::status() const {
  const std::scoped_lock lock(mutex_);
  return status_;
}

void RecordingWriter::run() {
  Batch batch;
  for (bool last = false; !last;) {
    {
      std::unique_lock lock(mutex_);
      if (!stopping_) wake_.wait_for(lock, flush_interval);
      last = stopping_;
      std::swap(batch, waiting_);  // Both keep their memory, so a tick allocates nothing.
    }
    Bytes rest = batch.bytes;
    for (const auto& [step, size] : batch.steps) {
      const Bytes bytes = rest.first(size);
      rest = rest.subspan(size);
      if (!encoder_ && !std::holds_alternative<Begin>(step)) continue;
      std::visit([&](const auto& what) { write(what, bytes); }, step);
    }
    flush();
    batch.steps.clear();
    batch.bytes.clear();
  }
}

void RecordingWriter::write(const Begin& header, Bytes snapshot) {
  flush();
  const bool names_file = target_.extension() == ".replay";
  const Expected<fs::path> path =
      claim(names_file ? target_ : target_ / file_name(header->setup.id));
  path_ = path ? utf8_text(*path) : "";
  if (!path) return fail(path.error().message);
  publish(std::nullopt);
  file_ = std::ofstream(*path, std::ios::binary);
  encoder_ = ReplayEncoder::start(*header, snapshot);
  epoch_ = header->setup.epoch;
}

void RecordingWriter::write(const AddSnapshot& step, Bytes snapshot) {
  if (std::exchange(epoch_, step.epoch) != step.epoch) encoder_->epoch(step.epoch);
  encoder_->snapshot(snapshot);
}

void RecordingWriter::write(const AddTick& step, Bytes record) {
  encoder_->tick(step.tick, record, step.digest);
}

void RecordingWriter::write(const MatchEnd& end, Bytes /*none*/) {
  encoder_->end(end);
  flush();
  encoder_.reset();
  file_.close();
}

void RecordingWriter::flush() {
  if (!encoder_) return;
  const Buffer bytes = encoder_->take();
  file_.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes)).flush();
  if (!file_) fail("cannot write the replay: " + std::generic_category().message(errno));
}

void RecordingWriter::fail(const std::string& why) {
  encoder_.reset();
  file_.close();
  publish(Error{ErrorCode::io, why});
}

void RecordingWriter::publish(std::optional<Error> error) {
  auto status = std::make_shared<const Recording>(Recording{path_, std::move(error)});
  const std::scoped_lock lock(mutex_);
  status_ = std::move(status);
}

}  // namespace backstep
