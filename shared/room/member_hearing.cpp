// The half of Member that listens to its client. Nothing that it hears is trusted.

#include <algorithm>

#include "room/member.hpp"

namespace backstep {
namespace {

Error violation(const std::string& what) {
  return {ErrorCode::damaged, "the client broke the protocol: " + what};
}

/// What a state of this size can come to when it does not compress, with its message around it.
std::size_t upload_limit(std::size_t state_size) { return state_size + state_size / 128 + 1024; }

}  // namespace

Member::News Member::receive(const Address& from, MutableBytes datagram, Instant now) {
  DropCounts& drops = services_->counters.drops;
  const auto cost = static_cast<std::int64_t>(std::max(datagram.size(), least_datagram_cost));
  if (now < incoming_.available_at(cost)) return ++drops[DropReason::rate_limited], News::none;
  // These arrive while the datagram is being decrypted.
  if (is_live() && inputs_) {
    inputs_->prefetch();
    match_->sealer().prefetch(seats_.front());
  }
  const Received received = connection_.receive(from, datagram, now);
  // Only what is authentic is charged, or else a forger could use up the client's allowance.
  if (received.dropped) {
    ++drops[*received.dropped];
  } else {
    incoming_.take(now, cost);
  }
  const News news =
      received.unreliable.empty() ? hear_messages(now) : hear_packet(received.unreliable, now);
  return std::max(news, now >= connection_.deadline() ? News::serve : News::none);
}

Member::News Member::hear_messages(Instant now) {
  bool changed = false;
  while (const std::optional<Buffer> bytes = connection_.next_message()) {
    std::optional<Message> message = decode_message(*bytes);
    const auto dispatch = [&](auto& body) -> Expected<> {
      if constexpr (requires { this->hear(std::move(body), now); }) {
        return hear(std::move(body), now);
      }
      return violation("it sent a message that only a server may");
    };
    const Expected<> heard =
        message ? std::visit(dispatch, *message) : violation("a damaged message");
    if (!heard) {
      close(heard.error(), now);
      return News::review;
    }
    changed |= !std::holds_alternative<message::Command>(*message);
  }
  return changed || connection_.closed() ? News::review : News::serve;
}

Member::News Member::hear_packet(Bytes packet, Instant now) {
  DropCounts& drops = services_->counters.drops;
  BitReader in(packet);
  const ClientHeader header = read_client_header(in);
  if (!in.ok()) return ++drops[DropReason::violation], News::none;
  const News news = header.status || header.gap_count > 0 ? News::serve : News::none;
  if (header.status) probe_ = {header.status->probe, now};
  if (!match_ || welcome_due_ || !same_generation(header.generation, generation_)) return news;

  stream_.hear(header);
  if (header.status && header.status->digest) hear_digest(*header.status->digest, now);
  if (!inputs_ || !is_live() || !same_generation(header.schedule, schedules_)) return news;
  if (!hear_inputs(in, now)) ++drops[DropReason::violation];
  return is_live() ? news : News::review;
}

bool Member::hear_inputs(BitReader& in, Instant now) {
  const BackstepGame& game = services_->game->table();
  const auto fresh = inputs_->read_window(in, match_->sealer().open_tick() + input_horizon(game));
  if (!fresh) return false;
  for (std::uint64_t mask = fresh->mask; mask != 0; mask &= mask - 1) {
    const Tick tick = fresh->first + std::countr_zero(mask);
    Bytes inputs = inputs_->input(tick);
    for (const Seat seat : seats_) {
      match_->offer_input(seat, tick, inputs.first(game.input_size), now);
      inputs = inputs.subspan(game.input_size);
    }
  }
  return true;
}

void Member::hear_digest(ClientHeader::Digest digest, Instant now) {
  if (sending_snapshot()) return;
  const Tick tick{widen(digest.tick, tick_bits, match_->newest(audience(), now).number)};
  if (desyncs_.hear_digest(match_->log(), tick, digest.digest, now)) {
    ++services_->counters.digests_compared;
  }
}

Expected<> Member::hear(message::Hello hello, Instant /*now*/) {
  if (hello_) return violation("a second hello");
  if (hello.protocol != protocol_version) {
    return Error{ErrorCode::incompatible,
                 "the server speaks version " + std::to_string(protocol_version) +
                     " of Backstep's protocol, but the client speaks version " +
                     std::to_string(hello.protocol) + "; build both with the same Backstep"};
  }
  if (const auto mismatch =
          describe_mismatch(hello.game, "the client", services_->game->identity(), "the server")) {
    return Error{ErrorCode::incompatible, *mismatch};
  }
  hello.game.schemas = {};
  hello_ = std::move(hello);
  return {};
}

Expected<> Member::hear(message::Ready ready, Instant /*now*/) {
  ready_ |= match_ && ready.generation >= first_generation_ && ready.generation <= generation_;
  return {};
}

Expected<> Member::hear(message::Command command, Instant /*now*/) {
  // The client sends all its waiting commands again after each Welcome.
  if (!is_live() || command.generation != generation_ || generation_ < first_generation_) return {};
  if (std::ranges::find(seats_, command.seat) == seats_.end()) {
    return violation("a command for a seat that is not its own");
  }
  if (match_->sealer().offer_command(std::move(command))) return {};
  return violation("a command out of sequence, or too many at once");
}

Expected<> Member::hear(const message::DesyncReport& report, Instant now) {
  if (!match_) return violation("a desync report before any match");
  const message::StateRequest request = desyncs_.hear_report(*match_, report, now);
  if (request.tick) {
    ++uploads_due_;
    connection_.set_receive_limit(Lane::bulk,
                                  upload_limit(match_->match().instance().state_capacity()));
  }
  post(request, now);
  return {};
}

Expected<> Member::hear(message::StateUpload upload, Instant now) {
  if (uploads_due_ == 0) return violation("a state that nobody asked for");
  // Any but the last answers a request that has since been given up on.
  if (--uploads_due_ > 0) return {};
  connection_.set_receive_limit(Lane::bulk, 0);
  desyncs_.hear_upload(std::move(upload.compressed), now);
  return {};
}

Expected<> Member::hear(message::Rematch /*rematch*/, Instant /*now*/) {
  wants_next_match_ |= match_ && match_->end();
  return {};
}

}  // namespace backstep
