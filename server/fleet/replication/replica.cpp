#include "server/fleet/replication/replica.hpp"

#include "base/byte_io.hpp"

namespace backstep {
namespace {

/// A registration renews the match's keys, long before they would expire.
constexpr Duration registration_interval = store_lifetime / 24;

constexpr std::int64_t least_seconds_per_checkpoint = 2;
constexpr std::int64_t checkpoint_bytes_per_second = 16 << 10;

constexpr std::size_t replay_piece_size = 256 << 10;
/// The store gets no more of a replay than this.
constexpr std::size_t max_replay_size = 64 << 20;

}  // namespace

void Replica::inherit(std::string owner_text, Bytes replay, std::size_t stored_size) {
  owner_text_ = std::move(owner_text);
  replay_size_ = stored_size;
  unsent_replay_ = text_of(replay.subspan(stored_size));
  is_reading_due_ = is_replay_behind_ = false;
}

void Replica::update(RoomRecord record) {
  room_.record = std::move(record);
  has_room_changed_ = true;
}

void Replica::set_memory(std::size_t memory) {
  has_room_changed_ |= std::exchange(room_.memory, memory) != memory;
}

bool Replica::has_whole_replay() const {
  return !is_replay_behind_ && replay_size_ < max_replay_size;
}

// Finding out

Transaction Replica::probe() const {
  const StoreKeys& keys = services_->keys;
  Transaction reading;
  reading.get(keys.owner(room_.match()));
  reading.get(keys.result(room_.match()));
  reading.get(keys.taken(room_.match()));
  reading.add("STRLEN", keys.replay(room_.match()));
  return reading;
}

Replica::Sighting Replica::read_probe(const std::vector<StoreReply>& replies) {
  const std::optional<MatchOwner> owner = MatchOwner::decode(replies[0].text);
  const std::string& result = replies[1].text;
  const std::uint32_t term = room_.record.setup.term;
  const bool is_this_run = owner && owner->term == term && owner->server == services_->self;
  // Only the folder that served a term has a record of that term.
  const bool is_earlier_run = owner && owner->term == term && !has_registered_;
  // The store may have lost its newest writes, or all of them.
  const bool is_forgotten =
      result.empty() && (owner ? owner->term < term : replies[2].count() <= term);
  if (!is_this_run && !is_earlier_run && !is_forgotten) return {};

  standing_ = Standing::unregistered;
  owner_text_ = replies[0].text;
  if (const std::size_t kept = is_this_run ? replies[3].count() : 0; kept < replay_size_) {
    replay_size_ = kept;
    is_replay_behind_ = true;
    unsent_replay_.clear();
    reading_.reset();
  }
  is_reading_due_ = true;
  return {true, owner.has_value(), result};
}

// Writing

void Replica::write(Transaction& transaction) {
  transaction.expect(services_->keys.owner(room_.match()), owner_text_);
  if (!is_registered() || services_->now() >= register_again_at_) write_registration(transaction);
  if (std::exchange(has_room_changed_, false))
    transaction.set(services_->keys.record(room_.match()), encode(room_));
  write_ticks(transaction);
  write_replay(transaction);
}

void Replica::write_registration(Transaction& transaction) {
  const StoreKeys& keys = services_->keys;
  const RoomRecord& record = room_.record;
  const MatchId match = room_.match();
  owner_text_ = encode(
      MatchOwner{services_->self, record.setup.term, services_->entropy.draw<std::uint64_t>()});
  transaction.expect(keys.result(match), "");
  transaction.set(keys.owner(match), owner_text_);
  transaction.set(keys.room(record.id, record.name), id_text(match));
  if (holds_name_) transaction.set(keys.room(RoomId{}, record.name), id_text(match));
  transaction.set(keys.opening(match, record.name), id_text(record.id));
  transaction.add("SADD", keys.matches(services_->self), id_text(match));
  transaction.renew(keys.matches(services_->self));
  // What another run has left may be of a history that this one does not have.
  if (replay_size_ == 0) transaction.add("DEL", keys.replay(match));
  transaction.renew(keys.replay(match));
  if (replay_size_ == 0 || !has_registered_)
    transaction.add("DEL", keys.checkpoint(match, is_second_checkpoint_));

  register_again_at_ = services_->now() + registration_interval;
  has_room_changed_ = true;
  checkpoint_.reset();
}

void Replica::write_ticks(Transaction& transaction) {
  const auto add = [this](Tick tick, Bytes record, std::uint32_t digest) {
    checkpoint_->tick(tick, record, digest);
  };
  if (!checkpoint_ || !services_->journal.read_ticks(room_.match(), checkpoint_->last_tick(), add))
    return begin_checkpoint(transaction);
  if (const Buffer ticks = checkpoint_->take(); !ticks.empty())
    transaction.add("APPEND", services_->keys.checkpoint(room_.match(), is_second_checkpoint_),
                    text_of(ticks));
  if (checkpoint_->last_tick() >= next_checkpoint_ && !is_pinned_) begin_checkpoint(transaction);
}

void Replica::begin_checkpoint(Transaction& transaction) {
  const std::optional<CheckpointCache::Latest> latest =
      services_->journal.checkpoint_of(room_.match());
  if (!latest) return;
  const Checkpoint& checkpoint = latest->checkpoint;
  const RoomRecord& record = room_.record;
  checkpoint_ = ReplayEncoder::start(
      {game_->identity, record.setup, record.name, services_->folder.disk().unix_seconds()},
      checkpoint.snapshot);
  for (Tick tick = checkpoint.first_tick(); const auto& [inputs, digest] : checkpoint.ticks)
    checkpoint_->tick(++tick, inputs, digest);
  const Buffer bytes = checkpoint_->take();
  is_second_checkpoint_ = !is_second_checkpoint_;
  transaction.set(services_->keys.checkpoint(room_.match(), is_second_checkpoint_),
                  std::string(text_of(bytes)));

  const std::int64_t size = std::max(std::ssize(bytes), std::ssize(checkpoint.snapshot));
  const std::int64_t seconds =
      std::max(least_seconds_per_checkpoint, size / checkpoint_bytes_per_second);
  next_checkpoint_ = checkpoint.last_tick() + seconds * game_->identity.tick_rate;
  is_reading_due_ = true;
}

void Replica::write_replay(Transaction& transaction) {
  if (const std::string* const piece = reading_ ? reading_->result() : nullptr) {
    unsent_replay_ = *piece;
    reading_.reset();
    is_replay_behind_ = unsent_replay_.size() == replay_piece_size;
    is_reading_due_ |= is_replay_behind_;
  }
  if (!unsent_replay_.empty()) {
    const std::string key = services_->keys.replay(room_.match());
    transaction.add("SETRANGE", key, std::to_string(replay_size_), unsent_replay_);
    if (replay_size_ == 0) transaction.renew(key);
  }
  if (replay_size_ >= max_replay_size) is_reading_due_ = is_replay_behind_ = false;
  if (unsent_replay_.empty()) read_replay_if_due();
}

void Replica::on_written() {
  standing_ = Standing::registered;
  has_registered_ = true;
  replay_size_ += std::exchange(unsent_replay_, {}).size();
  read_replay_if_due();
}

void Replica::read_replay_if_due() {
  if (reading_ || replay_size_ >= max_replay_size || !std::exchange(is_reading_due_, false)) return;
  reading_.emplace(services_->reading, [&folder = services_->folder, match = room_.match(),
                                        offset = replay_size_] {
    DiskResult<std::string> piece = folder.read(folder.replay(match), replay_piece_size, offset);
    return piece ? *std::move(piece) : std::string{};
  });
}

void Replica::pass_to(Transaction& transaction, ServerId server, std::uint32_t term) const {
  const StoreKeys& keys = services_->keys;
  const MatchId match = room_.match();
  transaction.set(keys.owner(match),
                  encode(MatchOwner{server, term, services_->entropy.draw<std::uint64_t>()}));
  transaction.set(keys.taken(match), std::to_string(term), taken_lifetime);
  transaction.add("SREM", keys.matches(services_->self), id_text(match));
  transaction.add("SADD", keys.matches(server), id_text(match));
  transaction.renew(keys.matches(server));
}

Transaction Replica::erase_replay() const {
  const StoreKeys& keys = services_->keys;
  const MatchId match = room_.match();
  Transaction erasing;
  erasing.expect(keys.owner(match), owner_text_);
  for (std::string key :
       {keys.replay(match), keys.checkpoint(match, false), keys.checkpoint(match, true)})
    erasing.add("DEL", std::move(key));
  return erasing;
}

Transaction Replica::erase() const {
  const StoreKeys& keys = services_->keys;
  const MatchId match = room_.match();
  Transaction erasing = erase_replay();
  erasing.add("DEL", keys.owner(match));
  erasing.add("DEL", keys.record(match));
  erasing.add("SREM", keys.matches(services_->self), id_text(match));
  return erasing;
}

}  // namespace backstep
