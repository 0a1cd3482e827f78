#include "tools/cli/key_commands.hpp"

#include <filesystem>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/byte_io.hpp"
#include "base/posix/descriptor.hpp"
#include "text/values.hpp"

namespace backstep::cli {
namespace {

constexpr mode_t owner_only = 0600;

/// A file that was there before keeps its mode when it is opened. A pipe or a device is left alone.
bool keep_from_others(const Descriptor& file) {
  struct stat status{};
  if (::fstat(file.get(), &status) != 0) return false;
  return !S_ISREG(status.st_mode) || ::fchmod(file.get(), owner_only) == 0;
}

Expected<> write_all(const Descriptor& file, const std::string& name, std::string_view secret) {
  if (::write(file.get(), secret.data(), secret.size()) == std::ssize(secret)) return {};
  return system_failure("write " + name);
}

/// To standard output if `path` is empty. `if_exists` is O_EXCL or O_TRUNC.
Expected<> write_secret(const std::string& path, int if_exists, std::string_view secret) {
  if (path.empty())
    return write_all(Descriptor(::dup(STDOUT_FILENO)), "to standard output", secret);
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | if_exists, owner_only));
  if (!file) return system_failure("write " + path);
  if (!keep_from_others(file)) return system_failure("keep others from reading " + path);
  return write_all(file, path, secret);
}

}  // namespace

Expected<> run_keygen(const KeygenFlags& flags) {
  return write_secret(flags.out, O_EXCL, generate_key() + '\n');
}

Expected<> run_token(const TokenFlags& flags) {
  if (flags.out.empty() && !flags.base64 && ::isatty(STDOUT_FILENO) != 0) {
    return Error{ErrorCode::invalid_argument,
                 "a token is 2,048 raw bytes: give --out FILE, redirect it, or ask for --base64"};
  }
  const Expected<std::string> key = read_key_file(flags.key_file);
  if (!key) return key.error();
  if (std::error_code absent; std::filesystem::equivalent(flags.key_file, flags.out, absent)) {
    return Error{ErrorCode::invalid_argument, "--out is the key file, and the key would be lost"};
  }
  TokenRequest request = flags.request;
  if (flags.player) request.player = PlayerId{*flags.player};
  if (flags.seat) request.seat = Seat{static_cast<std::uint8_t>(*flags.seat)};
  request.seats = static_cast<std::uint8_t>(flags.seats);
  request.lifetime = std::chrono::seconds{flags.lifetime};
  const Expected<Buffer> token = make_token(*key, request);
  if (!token) return token.error();
  return write_secret(flags.out, O_TRUNC,
                      flags.base64 ? base64_text(*token) + '\n' : text_of(*token));
}

Expected<> run_secret(const SecretFlags& flags) {
  const Expected<std::string> key = read_key_file(flags.key_file);
  if (!key) return key.error();
  return write_secret("", 0, *http_secret(*key) + '\n');
}

}  // namespace backstep::cli
