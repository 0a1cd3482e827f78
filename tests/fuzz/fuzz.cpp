// libFuzzer's entry points, and the stored form of a script.

#include "tests/fuzz/fuzz.hpp"

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

namespace backstep::fuzz {
namespace {

/// Any bytes are a script. A step is its kind, a 16-bit size, and as much of that as there is.
Script parse(Bytes bytes) {
  Script script;
  for (ByteReader in(bytes); !in.at_end();) {
    const auto kind = in.get<std::uint8_t>();
    const std::size_t size = in.get<std::uint16_t>();
    script.push_back({kind, copy_of(in.bytes(std::min(size, in.rest().size())))});
  }
  return script;
}

Buffer store(const Script& script) {
  Buffer bytes;
  for (const auto& [kind, body] : script) {
    require(body.size() <= UINT16_MAX);
    bytes.insert(bytes.end(), {kind, std::uint8_t(body.size()), std::uint8_t(body.size() >> 8)});
    bytes.insert(bytes.end(), body.begin(), body.end());
  }
  return bytes;
}

/// Changes one step and keeps the others whole, which a change of the stored bytes rarely does.
void mutate(Script& script, unsigned random) {
  const auto pick = [&](std::size_t count) {
    return std::exchange(random, static_cast<unsigned>(random / count)) % count;
  };
  const auto any_step = [&] { return script.begin() + std::ptrdiff_t(pick(script.size())); };
  const auto chosen = any_step();
  Buffer& body = chosen->body;
  switch (pick(8)) {
    case 0:
      script.erase(chosen);
      return;
    case 1:
      script.insert(any_step(), Step(*chosen));
      return;
    case 2:
      chosen->kind = std::uint8_t(random);
      return;
    default:
      // Most formats have offsets or fixed sizes, so half of the changes leave no room to grow.
      const std::size_t size = std::max<std::size_t>(body.size(), 1);
      body.resize(std::min<std::size_t>(size + pick(2) * 64, UINT16_MAX));
      body.resize(LLVMFuzzerMutate(body.data(), size, body.size()));
  }
}

void write_seeds(const std::string& folder) {
  std::size_t count = 0;
  for (const Script& script : seeds()) {
    std::ofstream file(folder + "/seed-" + std::to_string(count++), std::ios::binary);
    require(bool(file << text_of(store(script)) << std::flush));
  }
}

}  // namespace

void require(bool holds, std::source_location where) {
  if (holds) return;
  std::fprintf(stderr, "%s:%u: a requirement does not hold\n", where.file_name(), where.line());
  std::abort();
}

}  // namespace backstep::fuzz

// NOLINTBEGIN(readability-identifier-naming): libFuzzer names these.

/// `--seeds=FOLDER` writes the target's seeds there first. libFuzzer ignores flags with two dashes.
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  constexpr std::string_view flag = "--seeds=";
  for (const std::string_view argument : std::span(*argv, *argc)) {
    if (!argument.starts_with(flag)) continue;
    backstep::fuzz::write_seeds(std::string(argument.substr(flag.size())));
  }
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t max_size, unsigned random) {
  backstep::fuzz::Script script = backstep::fuzz::parse({data, size});
  if (script.empty()) return LLVMFuzzerMutate(data, size, max_size);
  backstep::fuzz::mutate(script, random);
  const backstep::Buffer bytes = backstep::fuzz::store(script);
  return std::copy_n(bytes.begin(), std::min(bytes.size(), max_size), data) - data;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  backstep::fuzz::run(backstep::fuzz::parse({data, size}));
  return 0;
}

// NOLINTEND(readability-identifier-naming)
