#pragma once

#include <functional>
#include <memory>

#include <backstep/error.hpp>

#include "server/http/server/http_limits.hpp"
#include "server/http/server/http_message.hpp"

namespace backstep {

/// Serves HTTP/1.1 from one thread of its own, which waits for no caller.
class HttpServer {
 public:
  /// Takes each whole request that the gate has let in.
  using Handler = std::function<void(HttpRequest, HttpResponder)>;

  /// `gate` and `handler` run on the server's thread, so they must not block.
  HttpServer(HttpGate gate, Handler handler, const HttpLimits& limits = {});
  /// Takes no more requests, and waits up to `stop_time` for the responses that it owes.
  ~HttpServer();

  /// Returns the address with its real port. Callers then queue until start().
  Expected<Address> bind(Address address);
  void start();

 private:
  class Loop;

  std::unique_ptr<Loop> loop_;
};

}  // namespace backstep
