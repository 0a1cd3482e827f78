#pragma once

#include <memory>

#include <backstep/server.hpp>

#include "server/runtime/build_service.hpp"
#include "server/runtime/result_service.hpp"
#include "server/runtime/room_service.hpp"

namespace backstep {

/// The HTTP interface that docs/openapi.json describes, on threads of its own.
class HttpApi {
 public:
  /// What it answers from. All of it must outlive it.
  struct Sources {
    const Settings& settings;
    ResultService& results;
    RoomService& rooms;
    BuildService& builds;
    std::function<Expected<ServerStatus>()> status;
    std::function<Expected<std::string>()> metrics;
  };

  explicit HttpApi(Sources sources);
  /// Gives the answers that are on their way up to two seconds to go out.
  ~HttpApi();

  /// Returns the address with its real port.
  Expected<Address> bind(Address address);
  void start();

 private:
  class Dispatcher;

  std::unique_ptr<Dispatcher> dispatcher_;
};

/// Asks a server on this machine for /healthz. `address` is the one that it serves HTTP on.
Expected<> probe_health(Address address);

}  // namespace backstep
