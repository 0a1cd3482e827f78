#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <backstep/server/tokens.hpp>

namespace backstep::cli {

struct KeygenFlags {
  std::string out;
};

/// Prints a new key, or writes it to a new file that only its owner can read.
Expected<> run_keygen(const KeygenFlags& flags);

struct TokenFlags {
  std::string key_file;
  TokenRequest request;
  std::optional<std::uint64_t> player;
  std::optional<unsigned> seat;
  unsigned seats = request.seats;
  std::int64_t lifetime = request.lifetime.count();
  std::string out;
  bool base64 = false;
};

/// Writes a connect token to standard output, or to a file that only its owner can read.
Expected<> run_token(const TokenFlags& flags);

struct SecretFlags {
  std::string key_file;
};

/// Prints the bearer token of the HTTP interface.
Expected<> run_secret(const SecretFlags& flags);

}  // namespace backstep::cli
