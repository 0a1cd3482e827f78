#include "transport/connection/connection.hpp"

#include "base/copy_bytes.hpp"
#include "base/utf8.hpp"
#include "transport/connection/channel.hpp"
#include "transport/handshake/handshake.hpp"

namespace backstep {
namespace {

using transport::FrameKind;
using transport::Side;
using transport::violation;

constexpr Duration keep_alive_interval = std::chrono::milliseconds{250};
constexpr std::size_t path_test_size = 1 + sizeof(std::uint64_t);
constexpr std::size_t max_close_message_size = 1024;
constexpr int close_frame_count = 6;

void write_mismatch(ByteWriter& writer, const Mismatch& mismatch) {
  writer.put(mismatch.kind);
  writer.put(mismatch.older);
  writer.put(mismatch.client_version);
  writer.put(mismatch.server_version);
}

/// Null for one that only a later release knows, whose message should still get through.
std::shared_ptr<const Mismatch> read_mismatch(ByteReader& reader) {
  const Mismatch mismatch{.kind = reader.get<Mismatch::Kind>(),
                          .older = reader.get<Mismatch::Side>(),
                          .client_version = reader.get<std::uint32_t>(),
                          .server_version = reader.get<std::uint32_t>()};
  const bool is_known = mismatch.kind >= Mismatch::Kind::protocol &&
                        mismatch.kind <= Mismatch::Kind::data &&
                        mismatch.older <= Mismatch::Side::server;
  return is_known ? std::make_shared<const Mismatch>(mismatch) : nullptr;
}

void write_referral(ByteWriter& writer, const Referral& referral) {
  writer.put(referral.room);
  writer.put(referral.pass);
  const std::size_t count = std::min(referral.server.size(), max_server_addresses);
  for (const Address& address : std::span(referral.server).first(count)) {
    writer.put(address.ip);
    writer.put(address.port);
  }
}

std::shared_ptr<const Referral> read_referral(ByteReader& reader) {
  Referral referral{.room = reader.get<RoomId>(), .pass = reader.get<RoomPass>()};
  while (!reader.at_end() && referral.server.size() < max_server_addresses)
    referral.server.push_back(
        {.ip = reader.get<Address::V6>(), .port = reader.get<std::uint16_t>()});
  return std::make_shared<const Referral>(std::move(referral));
}

}  // namespace

Connection::Connection(Side side, const Address& peer, const KeyPair& keys, Duration timeout,
                       Instant now, std::uint64_t recalls)
    : protection_(side, handshake::keys_after(recalls, keys)),
      address_(peer),
      last_heard_(now),
      work_at_(now),
      keep_alive_at_(now),
      timeout_(timeout),
      welcome_at_(now),
      handshake_keys_(keys),
      recalls_(recalls),
      channel_(std::make_unique<transport::Channel>(now)) {}

Connection::Connection(const Admission& admission, ConnectionId id, Instant now)
    : Connection(Side::server, admission.address, admission.keys, admission.timeout, now,
                 admission.recalls) {
  id_ = id;
  path_secret_ = admission.path_secret;
  set_receive_limit(Lane::bulk, 0);
}

Connection::Connection(Connection&&) noexcept = default;
Connection& Connection::operator=(Connection&&) noexcept = default;
Connection::~Connection() = default;

Duration Connection::round_trip() const { return channel_->round_trip(); }

// Messages

bool Connection::send(Lane lane, Buffer message) {
  return send(lane, std::make_shared<const Buffer>(std::move(message)));
}

bool Connection::send(Lane lane, std::shared_ptr<const Buffer> message) {
  assert(message);
  if (closed_ || !channel_->send(lane, std::move(message))) return false;
  wake();
  return true;
}

void Connection::set_receive_limit(Lane lane, std::size_t size) {
  channel_->inbox(lane).set_limit(size);
}

std::size_t Connection::unacknowledged_bytes(Lane lane) const {
  return channel_->outbox(lane).unacknowledged_bytes();
}

std::optional<Buffer> Connection::take_message() {
  const Lane lane = channel_->inbox(Lane::control).has_message() ? Lane::control : Lane::bulk;
  Buffer message = channel_->inbox(lane).take_message();
  has_message_ = channel_->has_message();
  return message;
}

// Receiving

Received Connection::receive(const Address& from, MutableBytes datagram, Instant now) {
  if (closed_) return {DropReason::unknown_connection};
  const auto opened = protection_.unprotect(datagram);
  if (opened.dropped) return {opened.dropped};

  last_heard_ = now;
  ++traffic_.datagrams_received;
  traffic_.bytes_received += datagram.size();
  loss_.record(opened.sequence, now);
  if (is_server()) {
    established_ = true;
    if (new_path_ || from != address_) follow(from, datagram.size(), opened);
  }
  if (!opened.has_frames) return {.unreliable = opened.payload};

  wake();
  const auto read = read_frames(opened.payload, now);
  has_message_ = channel_->has_message();
  if (read) return {};
  end(CloseReason::rejected(read.error()));
  close_frame_due_ = true;
  wake();
  return {DropReason::violation};
}

std::optional<Connection> Connection::follow_recall(Bytes datagram, Instant now) const {
  const std::optional<handshake::Recall> recall = handshake::read_recall(datagram, handshake_keys_);
  if (!recall || recall->number <= recalls_) return std::nullopt;
  Connection next(Side::client, address_, handshake_keys_, timeout_, now, recall->number);
  next.id_ = recall->id;
  next.established_ = true;
  return next;
}

void Connection::follow(const Address& from, std::size_t size,
                        const transport::PacketProtection::Unprotected& opened) {
  if (opened.is_newest && from == address_) {
    new_path_.reset();
  } else if (opened.is_newest && !(new_path_ && new_path_->address == from)) {
    const Key proof =
        derive_key(path_secret_, std::bit_cast<std::array<std::uint8_t, sizeof from>>(from));
    new_path_ = {
        .address = from, .proof = ByteReader{proof}.get<std::uint64_t>(), .test_at = last_heard_};
  }
  if (new_path_ && new_path_->address == from) {
    new_path_->credit += size;
    wake();
  }
}

Expected<> Connection::read_frames(Bytes payload, Instant now) {
  ByteReader reader{payload};
  while (!reader.at_end() && !closed_) {
    if (auto read = read_frame(reader, now); !read) return read;
  }
  if (!reader.ok()) return violation("a frame that was cut short");
  return {};
}

Expected<> Connection::read_frame(ByteReader& reader, Instant now) {
  const auto kind = reader.get<FrameKind>();
  switch (kind) {
    case FrameKind::probe:
      channel_->read_probe(reader, now);
      return {};
    case FrameKind::ack:
      return channel_->read_ack(reader, protection_, now);
    case FrameKind::fragment:
    case FrameKind::last_fragment:
      return channel_->read_fragment(reader, kind == FrameKind::last_fragment);
    case FrameKind::close:
      read_close(reader);
      return {};
    case FrameKind::welcome:
      if (is_server()) break;
      id_ = reader.get<ConnectionId>();
      established_ = true;
      return {};
    case FrameKind::path_test:
      if (is_server()) break;
      proof_to_return_ = reader.get<std::uint64_t>();
      return {};
    case FrameKind::path_proof:
      read_path_proof(reader);
      return {};
  }
  return violation("an unexpected frame of kind " + std::to_string(static_cast<int>(kind)));
}

void Connection::read_path_proof(ByteReader& reader) {
  const auto proof = reader.get<std::uint64_t>();
  if (!new_path_ || proof != new_path_->proof) return;
  if (new_path_->address.ip != address_.ip) channel_->on_new_path();
  address_ = new_path_->address;
  new_path_.reset();
  path_secret_ = derive_key(path_secret_, bytes_of("moved"));
}

void Connection::read_close(ByteReader& reader) {
  const auto code = reader.get<ErrorCode>();
  const std::string_view message = text_of(reader.bytes(reader.varint()));
  CloseReason reason{reader.get<CloseReason::Kind>(), {code, std::string{utf8_prefix(message)}}};
  if (reason.kind > CloseReason::Kind::moved) reader.fail();
  if (reason.kind == CloseReason::Kind::moved) {
    reason.referral = read_referral(reader);
  } else if (!reader.at_end()) {
    reason.mismatch = read_mismatch(reader);
  }
  if (reader.ok()) end(std::move(reason));
}

// Sending

void Connection::send_unreliable(Bytes payload, Instant now, DatagramSink& sink) {
  assert(payload.size() <= max_unreliable_size);
  if (closed_ || payload.size() > max_unreliable_size) return;

  // An unproved address is sent no more than came from it, with enough kept back to test it.
  const Address* to = &address_;
  if (new_path_) {
    const std::size_t size = protection_.datagram_size(payload.size());
    if (new_path_->credit >= size + protection_.datagram_size(path_test_size)) {
      new_path_->credit -= size;
      to = &new_path_->address;
    }
  }
  Draft draft;
  copy_bytes(payload, draft.payload());
  transmit(*to, protection_.protect(draft, payload.size(), DatagramKind::unreliable, id_), now,
           sink);
}

void Connection::do_flush(Instant now, DatagramSink& sink) {
  if (!closed_ && now >= last_heard_ + timeout_) {
    end(CloseReason::interrupted(std::string{is_server() ? "The client" : "The server"} +
                                 " was silent for " +
                                 std::to_string(timeout_ / std::chrono::seconds{1}) + " s."));
    close_frame_due_ = true;  // The outage may be one-way.
  }
  if (closed_) return send_close_frames(now, sink);

  const bool is_welcoming = is_server() && !established_;
  if (is_welcoming && now >= welcome_at_) {
    send_recall(now, sink);
    channel_->probe_now();
    welcome_at_ = now + handshake::retry_interval;
  }
  const Instant next_path_test = test_new_path(now, sink);
  send_frames(now, sink);
  work_at_ = std::min({channel_->deadline(now), last_heard_ + timeout_, next_path_test,
                       is_welcoming ? welcome_at_ : never});
}

void Connection::write_welcome(ByteWriter& writer) const {
  if (!is_server() || established_) return;
  writer.put(FrameKind::welcome);
  writer.put(id_);
}

void Connection::send_recall(Instant now, DatagramSink& sink) {
  if (!is_server() || established_ || recalls_ == 0) return;
  transmit(address_, handshake::write_recall({recalls_, id_}, handshake_keys_), now, sink);
}

void Connection::send_frames(Instant now, DatagramSink& sink) {
  for (;;) {
    Draft draft;
    ByteWriter writer{draft.payload()};
    write_welcome(writer);
    const bool must_send = proof_to_return_ || now >= keep_alive_at_;
    if (proof_to_return_) {
      writer.put(FrameKind::path_proof);
      writer.put(*proof_to_return_);
      proof_to_return_.reset();
    }
    if (!channel_->write(writer, protection_, now) && !must_send) return;
    transmit(address_, protection_.protect(draft, writer.size(), DatagramKind::frames, id_), now,
             sink);
  }
}

/// Returns when to test again. Without credit, that waits for the next datagram from there.
Instant Connection::test_new_path(Instant now, DatagramSink& sink) {
  const std::size_t size = protection_.datagram_size(path_test_size);
  if (!new_path_ || new_path_->credit < size) return never;
  if (now >= new_path_->test_at) {
    new_path_->credit -= size;
    new_path_->test_at = now + handshake::retry_interval;
    Draft draft;
    ByteWriter writer{draft.payload()};
    writer.put(FrameKind::path_test);
    writer.put(new_path_->proof);
    transmit(new_path_->address,
             protection_.protect(draft, writer.size(), DatagramKind::frames, id_), now, sink);
  }
  return new_path_->test_at;
}

void Connection::transmit(const Address& to, Bytes datagram, Instant now, DatagramSink& sink) {
  ++traffic_.datagrams_sent;
  traffic_.bytes_sent += datagram.size();
  if (!closed_) keep_alive_at_ = now + keep_alive_interval;
  sink.send(to, datagram);
}

// Closing

void Connection::close(CloseReason reason, Instant now, DatagramSink& sink) {
  if (!closed_) {
    end(std::move(reason));
    close_frame_due_ = true;
  }
  send_close_frames(now, sink);
}

void Connection::end(CloseReason reason) {
  closed_ = std::move(reason);
  work_at_ = keep_alive_at_ = never;
}

void Connection::send_close_frames(Instant now, DatagramSink& sink) {
  work_at_ = never;
  if (!std::exchange(close_frame_due_, false)) return;
  const std::string_view message =
      utf8_prefix(std::string_view{closed_->error.message}.substr(0, max_close_message_size));
  for (int i = 0; i < close_frame_count; ++i) {
    send_recall(now, sink);
    Draft draft;
    ByteWriter writer{draft.payload()};
    write_welcome(writer);
    writer.put(FrameKind::close);
    writer.put(closed_->error.code);
    writer.varint(message.size());
    writer.bytes(bytes_of(message));
    writer.put(closed_->kind);
    if (closed_->mismatch) write_mismatch(writer, *closed_->mismatch);
    if (closed_->referral) write_referral(writer, *closed_->referral);
    transmit(address_, protection_.protect(draft, writer.size(), DatagramKind::frames, id_), now,
             sink);
  }
}

}  // namespace backstep
