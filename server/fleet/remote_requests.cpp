#include "server/fleet/remote_requests.hpp"

#include "sim/match/tick_record.hpp"

namespace backstep {
namespace {

constexpr Duration action_patience = std::chrono::seconds{3};

Error is_between_servers() {
  return {ErrorCode::timed_out, "the room is between two servers: try again"};
}

}  // namespace

void RemoteRequests::send(const Whereabouts& found, Letter::Body request, Duration patience,
                          Mailbox::Answered answered) {
  if (!found.has_lively_owner()) return answered(is_between_servers());
  mailbox_->ask(
      found.owner.server, std::move(request), patience,
      [answered = std::move(answered)](const Expected<letter::Answer>& answer) {
        if (answer || answer.error().code != ErrorCode::unreachable) return answered(answer);
        answered(Error{
            ErrorCode::io,
            "the room's server has not answered, so the request may or may not be carried out"});
      });
}

void RemoteRequests::act(const Whereabouts& found, RoomAction action,
                         std::function<void(Expected<>)> done) {
  if (const auto* const command = std::get_if<room_action::Command>(&action)) {
    if (auto fits = check_command_size(command->payload); !fits) return done(fits);
  }
  send(found, letter::Action{found.match, std::move(action)}, action_patience,
       [done = std::move(done)](const Expected<letter::Answer>& answer) {
         done(answer ? Expected<>{} : answer.error());
       });
}

void RemoteRequests::move(const Whereabouts& found, std::optional<Address> to,
                          Departures::Moved done) {
  send(found, letter::Move{found.match, to}, Departures::longest_move,
       [done = std::move(done)](const Expected<letter::Answer>& answer) {
         if (!answer) return done(answer.error());
         done(answer->moved_to.value_or(Address{}));
       });
}

const RoomRecord* RemoteRequests::room_for(const Letter& request, MatchId match) {
  const Replicator::Held* const held = replicator_->find(match);
  if (held != nullptr && held->stage == Replicator::Stage::playing)
    return &held->replica.room().record;
  mailbox_->answer(request, {is_between_servers()});
  return nullptr;
}

void RemoteRequests::on_action(Letter request) {
  auto& [match, action] = std::get<letter::Action>(request.body);
  const RoomRecord* const room = room_for(request, match);
  if (room == nullptr) return;
  services_->rooms.act(
      room->id, std::move(action),
      [this, sender = Letter{request.from, request.number}](const Expected<>& outcome) {
        if (outcome) return mailbox_->answer(sender, {});
        const bool has_left = outcome.error().code == ErrorCode::not_found;
        mailbox_->answer(sender, {has_left ? is_between_servers() : outcome.error()});
      });
}

void RemoteRequests::on_move(const Letter& request) {
  const auto& [match, to] = std::get<letter::Move>(request.body);
  if (room_for(request, match) == nullptr) return;
  departures_->move(match, to, [this, request](const Expected<Address>& moved) {
    mailbox_->answer(request,
                     moved ? letter::Answer{.moved_to = *moved} : letter::Answer{moved.error()});
  });
}

}  // namespace backstep
