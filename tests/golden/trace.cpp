#include "tests/golden/trace.hpp"

#include <algorithm>
#include <cinttypes>
#include <memory>

#include <backstep/math/fnv.hpp>
#include <backstep/state_hash.hpp>

namespace backstep::golden {
namespace {

constexpr std::size_t ticks_in_a_line = 20;

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;

}  // namespace

void Trace::note_bytes(std::string_view group, std::string_view name, Bytes value) {
  if (next_object_ == objects_.size()) objects_.push_back({std::string(group).append(name)});
  // Plain FNV, so that a fault in the state hash shows as that one object.
  Fnv64 hash;
  for (const std::uint8_t byte : value) hash.add(byte);
  std::uint64_t& digest = objects_[next_object_++].digest;
  digest = chain_digest(digest, hash.value());
  running_ = chain_digest(running_, hash.value());
}

void Trace::end_tick() {
  ticks_.push_back(static_cast<std::uint16_t>(running_));
  next_object_ = 0;
}

bool Trace::save(const std::string& path) const {
  const File file(std::fopen(path.c_str(), "wb"));
  if (!file) return false;
  std::fprintf(file.get(), "%zu objects, %zu ticks\n\n", objects_.size(), ticks_.size());
  for (const Object& object : objects_) {
    std::fprintf(file.get(), "%016" PRIx64 " %s\n", object.digest, object.name.c_str());
  }
  for (std::size_t tick = 0; tick < ticks_.size(); ++tick) {
    std::fprintf(file.get(), "%c%04x", tick % ticks_in_a_line == 0 ? '\n' : ' ', ticks_[tick]);
  }
  return std::fputc('\n', file.get()) != EOF && std::fflush(file.get()) == 0;
}

std::optional<Trace> Trace::load(const std::string& path) {
  const File file(std::fopen(path.c_str(), "rb"));
  std::size_t objects = 0;
  std::size_t ticks = 0;
  if (!file || std::fscanf(file.get(), "%zu objects, %zu ticks", &objects, &ticks) != 2) return {};
  Trace trace;
  while (trace.objects_.size() < objects) {
    std::uint64_t digest = 0;
    char name[128];
    if (std::fscanf(file.get(), "%" SCNx64 " %127[^\r\n]", &digest, name) != 2) return {};
    trace.objects_.push_back({name, digest});
  }
  while (trace.ticks_.size() < ticks) {
    if (std::fscanf(file.get(), "%" SCNx16, &trace.ticks_.emplace_back()) != 1) return {};
  }
  return trace;
}

std::string Trace::differences_from(const Trace& pinned) const {
  std::string lines;
  if (ticks_ != pinned.ticks_) {
    const auto first = std::ranges::mismatch(ticks_, pinned.ticks_).in1 - ticks_.begin();
    lines += "  first on tick " + std::to_string(first) + "\n";
  }
  for (const Object& object : objects_) {
    if (std::ranges::count(pinned.objects_, object) == 0) lines += "  in " + object.name + "\n";
  }
  if (objects_.size() != pinned.objects_.size()) lines += "  in the number of objects\n";
  return lines;
}

}  // namespace backstep::golden
