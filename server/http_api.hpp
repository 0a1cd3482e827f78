#pragma once

#include <memory>

#include <backstep/error.hpp>

#include "protocol/address.hpp"

namespace backstep {

class ServerCore;

/// The HTTP interface that docs/operations.md describes, on threads of its own.
class HttpApi {
 public:
  /// `core` must outlive it.
  explicit HttpApi(ServerCore& core);
  ~HttpApi();

  /// Returns the address with its real port.
  Expected<Address> bind(Address address);
  void start();

 private:
  class Routes;

  std::unique_ptr<Routes> routes_;
};

/// Asks a server on this machine for /healthz. `address` is the one that it serves HTTP on.
Expected<> probe_health(Address address);

}  // namespace backstep
