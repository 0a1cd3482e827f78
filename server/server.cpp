#include <backstep/server.hpp>

#include "server/core.hpp"
#include "server/results.hpp"

namespace backstep {

Expected<Server> Server::start(const BackstepGame& game, ServerOptions options) {
  Expected<std::unique_ptr<ServerCore>> core = ServerCore::start(game, std::move(options));
  if (!core) return core.error();
  return Server(*std::move(core));
}

Server::Server(std::unique_ptr<ServerCore> core) : core_(std::move(core)) {}
Server::Server(Server&&) noexcept = default;
Server& Server::operator=(Server&&) noexcept = default;
Server::~Server() = default;

std::string Server::address() const { return to_string(core_->settings().listen); }

std::string Server::http_address() const {
  const std::optional<Address>& http = core_->settings().http;
  return http ? to_string(*http) : "";
}

Expected<OpenedRoom> Server::create_room(RoomRequest request) {
  return core_->create_room(std::move(request));
}

Expected<std::vector<RoomInfo>> Server::rooms() const { return core_->rooms(); }

Expected<Buffer> Server::make_token(TokenRequest request) const {
  return core_->make_token(std::move(request));
}

Expected<> Server::send_command(const std::string& room, Buffer command) {
  return core_->send_command(room, std::move(command));
}

Expected<> Server::kick(const std::string& room, PlayerId player) {
  return core_->kick(room, player);
}

Expected<> Server::close_room(const std::string& room) { return core_->close_room(room); }

Expected<MatchResult> Server::result(std::uint64_t match) const {
  return read_result(core_->folder(), MatchId{match});
}

Expected<ServerStatus> Server::status() const { return core_->status(); }

Expected<std::string> Server::metrics() const { return core_->metrics(); }

void Server::stop(const std::function<bool()>& hurry) { core_->stop(hurry); }

}  // namespace backstep
