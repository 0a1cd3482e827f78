#include "client-sdk/core/connection/standby.hpp"

namespace backstep {
namespace {

/// A room waits less long for its clients.
constexpr Duration handshake_patience = std::chrono::seconds{4};
constexpr Duration longest_silence = std::chrono::seconds{1};

}  // namespace

std::optional<Bytes> Standby::receive(const Address& from, MutableBytes datagram, Instant now) {
  if (!connection_) {
    connection_ = dialer_.receive(from, datagram, now);
    return connection_ ? std::optional(Bytes{}) : std::nullopt;
  }
  const Received received = connection_->receive(from, datagram, now);
  return received.dropped ? std::nullopt : std::optional(received.unreliable);
}

void Standby::flush(Instant now, DatagramSink& sink) {
  if (!connection_) return dialer_.flush(now, sink);
  connection_->flush(now, sink);
}

bool Standby::take_hello_due() {
  if (stage_ != Stage::measuring || !link_.known()) return false;
  stage_ = Stage::greeting;
  return true;
}

bool Standby::take_readiness() {
  if (stage_ != Stage::greeting || connection_->unacknowledged_bytes(Lane::control) > 0)
    return false;
  stage_ = Stage::ready;
  return true;
}

bool Standby::has_failed(Instant now) const {
  if (!connection_) return now - began_ >= handshake_patience;
  return connection_->closed() || now - connection_->last_heard() >= longest_silence;
}

}  // namespace backstep
