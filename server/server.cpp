#include <future>

#include <backstep/server.hpp>

#include "server/core/server_core.hpp"
#include "server/storage/results/results.hpp"
#include "sim/game/game_table.hpp"

namespace backstep {
namespace {

/// Calls `begin` with a callback, and waits for that to be called. A request gives up sooner by
/// itself, unless the game's code never returns; the error is then `stuck`.
template <class T, class Begin>
Expected<T> await_answer(Begin begin, Error stuck) {
  const auto promise = std::make_shared<std::promise<Expected<T>>>();
  std::future<Expected<T>> answer = promise->get_future();
  begin([promise](Expected<T> outcome) { promise->set_value(std::move(outcome)); });
  if (answer.wait_for(std::chrono::seconds{90}) == std::future_status::ready) return answer.get();
  return stuck;
}

}  // namespace

Expected<Server> Server::start(const BackstepGame& game, ServerOptions options) {
  const Expected<BackstepGame> table = read_game_table(&game);
  if (!table) return table.error();
  const WorkerLaunch in_threads{.find_game = [table = *table](const std::string& /*module*/) {
    return Expected<BackstepGame>(table);
  }};
  Expected<std::unique_ptr<ServerCore>> core = ServerCore::start({in_threads}, std::move(options));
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
  return await_answer<OpenedRoom>(
      [&](const auto& done) { core_->rooms().create_room(std::move(request), done); },
      {ErrorCode::timed_out, "the room's worker is stuck in the game's code"});
}

Expected<std::vector<RoomInfo>> Server::rooms() const { return core_->rooms().rooms(); }

Expected<Buffer> Server::make_token(TokenRequest request,
                                    std::optional<std::uint64_t> match) const {
  return core_->rooms().make_token(std::move(request), match);
}

Expected<> Server::send_command(const std::string& room, Buffer command) {
  return core_->rooms().send_command(room, std::move(command));
}

Expected<> Server::send_message(const std::string& room, Buffer message, std::vector<PlayerId> to) {
  return core_->rooms().send_message(room, std::move(message), std::move(to));
}

Expected<> Server::kick(const std::string& room, PlayerId player) {
  return core_->rooms().kick(room, player);
}

Expected<> Server::close_room(const std::string& room) { return core_->rooms().close_room(room); }

Expected<std::string> Server::move_room(const std::string& room, const std::string& to) {
  const Expected<Address> server = await_answer<Address>(
      [&](const auto& done) { core_->rooms().move_room(room, to, done); }, worker_is_stuck());
  if (!server) return server.error();
  return to_string(*server);
}

Expected<std::vector<ServerInfo>> Server::servers() const { return core_->rooms().servers(); }

Expected<MatchResult> Server::result(std::uint64_t match) const {
  const Expected<std::string> text = core_->result_service().json(MatchId{match});
  return text ? parse_result(*text) : text.error();
}

Expected<ResultPage> Server::results(std::string_view after) {
  const Expected<ResultStore::Page> texts = core_->result_service().fetch_after(after);
  if (!texts) return texts.error();
  ResultPage page{.next = texts->next};
  for (const std::string& text : texts->results) page.results.push_back(*parse_result(text));
  return page;
}

Expected<ServerStatus> Server::status() const { return core_->status(); }

Expected<std::string> Server::metrics() const { return core_->metrics(); }

void Server::stop(const std::function<bool()>& hurry) { core_->stop(hurry); }

}  // namespace backstep
