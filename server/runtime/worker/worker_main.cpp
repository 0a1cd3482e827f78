#include "server/runtime/worker/worker_main.hpp"

#include "replay/saved_game.hpp"
#include "server/platform/child_process.hpp"
#include "server/platform/memory.hpp"
#include "server/platform/shared_memory.hpp"
#include "server/runtime/worker/watched_game.hpp"
#include "sim/game/game_table.hpp"

namespace backstep {
namespace {

constexpr const char* worker_name = "backstep-worker";

enum Given : std::uint8_t { pipe_end, socket, ring, vitals, given_count };

Descriptor take(Given given) { return Descriptor(ChildProcess::first_descriptor + given); }

Expected<BackstepGame> find_table(const GameSource& source, const FindGame& find_game) {
  const Expected<BackstepGame> found = find_game(source.module);
  return found ? read_game_table(&*found) : found.error();
}

Expected<GameDescription> probe(const order::Probe& order, const FindGame& find_game) {
  const Expected<BackstepGame> table = find_table(order.source, find_game);
  const Expected<GameHandle> game =
      table ? LoadedGame::open(*table, order.source.data_folder) : table.error();
  if (!game) return game.error();
  // A game may need options that every backend gives, so it is not tried without any.
  if (const Expected<> tried =
          order.options.empty() ? Expected<>{} : try_match_options(*game, order.options);
      !tried) {
    return Error{tried.error().code, "--options: " + tried.error().message};
  }
  if (!order.saved_game.empty()) {
    const Expected<SavedGame> saved =
        load_saved_game(*game, ReplayFile::from_bytes(order.saved_game));
    if (!saved) return saved.error();
  }
  return describe(**game);
}

Expected<> serve(const order::Setup& setup, MessagePipe& pipe, WorkerResources resources,
                 const FindGame& find_game) {
  const Expected<BackstepGame> table = find_table(setup.source, find_game);
  const Expected<GameHandle> game =
      table ? LoadedGame::open(watched(*table), setup.source.data_folder) : table.error();
  if (!game) return game.error();
  if (fingerprint((*game)->identity()) != setup.fingerprint) {
    return Error{ErrorCode::incompatible, "the game's module has been replaced by another version"};
  }
  // A room that crashes here does so again in a worker of its own.
  if (setup.is_process && !setup.is_for_one_room) forgo_core_file();
  Worker(setup, *table, *game, pipe, std::move(resources)).run();
  return {};
}

void send_last(MessagePipe& pipe, const Report& report) {
  pipe.send(encode_report(report));
  pipe.await_sent();
}

}  // namespace

void run_worker(MessagePipe& pipe, WorkerResources resources, const FindGame& find_game) {
  name_thread(worker_name);
  const std::optional<Buffer> first = pipe.await_message(never);
  if (!first) return;
  const Order order = decode_order(*first).value();
  if (const auto* const probing = std::get_if<order::Probe>(&order)) {
    Expected<GameDescription> game = probe(*probing, find_game);
    return send_last(pipe, game ? Report(report::Described{*std::move(game)})
                                : report::Unloadable{game.error()});
  }
  const Expected<> served =
      serve(std::get<order::Setup>(order), pipe, std::move(resources), find_game);
  if (!served) send_last(pipe, report::Unloadable{served.error()});
}

std::vector<int> descriptors_for(const Descriptor& pipe, const WorkerResources& resources) {
  if (!resources.socket) return {pipe.get()};
  return {pipe.get(), resources.socket.get(), resources.ring->file().descriptor(),
          resources.vitals->descriptor()};
}

void run_worker_process(const FindGame& find_game) {
  const bool has_resources = become_child_process() == given_count;
  spare_address_space();
  // It stays open to the very end, as its closing tells the supervisor that the process is gone.
  MessagePipe pipe(take(pipe_end));
  WorkerResources resources;
  if (has_resources) {
    Expected<std::unique_ptr<MappedFile>> ring_memory = attach_shared_memory(take(ring));
    Expected<std::unique_ptr<MappedFile>> vitals_memory = attach_shared_memory(take(vitals));
    if (!ring_memory || !vitals_memory) {
      send_last(pipe,
                report::Unloadable{ring_memory ? vitals_memory.error() : ring_memory.error()});
      std::_Exit(1);
    }
    resources = {take(socket), std::make_shared<RingFile>(*std::move(ring_memory)),
                 *std::move(vitals_memory)};
  }
  run_worker(pipe, std::move(resources), find_game);
  std::exit(0);  // NOLINT(concurrency-mt-unsafe): its threads have ended.
}

}  // namespace backstep
