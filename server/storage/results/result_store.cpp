#include "server/storage/results/result_store.hpp"

#include <algorithm>

#include "base/byte_io.hpp"
#include "schemas/convert.hpp"
#include "schemas/journal_generated.h"
#include "server/storage/results/results.hpp"

namespace backstep {
namespace {

using Space = KeyValueLog::Space;

constexpr std::size_t max_result_size = 16 << 20;
constexpr std::size_t max_recent = 16384;
/// How much of the index is read at a time.
constexpr std::size_t entries_at_once = 4096;
/// A backend that has not asked for this long is not waiting.
constexpr std::int64_t polling_seconds = 60;

fb::ResultEntry to_stored(const auto& entry) {
  return {std::uint64_t(entry.match), std::uint64_t(entry.room), entry.unix_seconds,
          entry.is_for_post};
}

template <class Entry>
Entry from_stored(const fb::ResultEntry& stored) {
  return {MatchId{stored.match()}, RoomId{stored.room_id()}, stored.unix_seconds(),
          stored.posted()};
}

}  // namespace

ResultStore::ResultStore(const DataFolder& folder, KeyValueLog& log, EventLog& events, bool posts)
    : folder_(&folder), log_(&log), events_(&events), posts_(posts) {
  if (log.entries(Space::result_counters).empty()) {
    take_in_files();
  } else {
    load();
  }
}

void ResultStore::take_in_files() {
  for (const MatchId match : folder_->matches_in(folder_->results(), ".json")) {
    const std::optional<Disk::FileStatus> status = folder_->disk().status(folder_->result(match));
    if (status) unpublished_.push_back({{.match = match, .unix_seconds = status->modified}});
  }
  std::ranges::sort(unpublished_, {}, [](const Unfiled& one) {
    return std::pair(one.entry.unix_seconds, one.entry.match);
  });
  for (Sequence sequence = 0; const Unfiled& result : unpublished_) put(sequence++, result);
}

void ResultStore::load() {
  saved_counters_ = log_->entries(Space::result_counters).front().second;
  if (const auto* const counters = fb::verified<fb::ResultCounters>(saved_counters_)) {
    filed_ = counters->filed();
    polled_ = counters->polled();
    aged_ = pruned_ = counters->pruned();
  }
  for (const auto& [key, value] : log_->entries(Space::unfiled_results)) {
    const auto* const stored = fb::verified<fb::UnfiledResult>(value);
    if (stored != nullptr)
      unfiled_.push_back({from_stored<Entry>(*stored->entry()), stored->json()->str()});
  }
  for (const auto& [key, value] : log_->entries(Space::unposted_results)) {
    unposted_[key.id] = ByteReader(value).get<MatchId>();
  }
  const Sequence first = filed_ - std::min<Sequence>(filed_, max_recent);
  if (const auto filed = entries_from(first, filed_ - first)) {
    for (const Entry& entry : *filed) remember(entry);
  }
  for (const Unfiled& result : unfiled_) remember(result.entry);
}

// The log's thread

void ResultStore::add(MatchId match, RoomId room, std::string json) {
  const Sequence sequence = filed_ + unfiled_.size() + unpublished_.size();
  unpublished_.push_back({{match, room, folder_->disk().unix_seconds(), posts_}, std::move(json)});
  put(sequence, unpublished_.back());
}

void ResultStore::put(Sequence sequence, const Unfiled& result) {
  fb::Builder out;
  const fb::ResultEntry entry = to_stored(result.entry);
  log_->put({Space::unfiled_results, sequence},
            fb::finish(out, fb::CreateUnfiledResult(out, &entry, out.CreateString(result.json))));
  if (!result.entry.is_for_post) return;
  Buffer match(sizeof(MatchId));
  ByteWriter(match).put(result.entry.match);
  log_->put({Space::unposted_results, sequence}, std::move(match));
}

void ResultStore::save() {
  const std::scoped_lock lock(mutex_);
  for (const Sequence sequence : std::exchange(newly_posted_, {})) {
    log_->erase({Space::unposted_results, sequence});
  }
  fb::Builder out;
  Buffer counters = fb::finish(out, fb::CreateResultCounters(out, filed_, polled_, pruned_));
  if (counters == saved_counters_) return;
  saved_counters_ = counters;
  log_->put({Space::result_counters}, std::move(counters));
}

void ResultStore::publish() {
  const std::scoped_lock lock(mutex_);
  for (Unfiled& result : std::exchange(unpublished_, {})) {
    if (result.entry.is_for_post) unposted_[filed_ + unfiled_.size()] = result.entry.match;
    if (!result.json.empty()) unfetched_.insert(result.entry.match);
    remember(result.entry);
    unfiled_.push_back(std::move(result));
  }
}

void ResultStore::remember(const Entry& entry) {
  last_matches_[entry.room] = entry.match;
  recent_.push_back(entry);
  if (recent_.size() <= max_recent) return;
  const Entry& oldest = recent_.front();
  if (last_matches_[oldest.room] == oldest.match) last_matches_.erase(oldest.room);
  unfetched_.erase(oldest.match);
  recent_.pop_front();
}

std::vector<MatchId> ResultStore::unfiled() const {
  std::vector<MatchId> matches;
  for (const Unfiled& result : unfiled_) {
    if (!result.json.empty()) matches.push_back(result.entry.match);
  }
  return matches;
}

DiskResult<> ResultStore::file() {
  if (unfiled_.empty()) return {};
  Disk& disk = folder_->disk();
  Buffer entries(unfiled_.size() * sizeof(fb::ResultEntry));
  for (ByteWriter writer(entries); const auto& [entry, json] : unfiled_) {
    writer.put(to_stored(entry));
    if (json.empty()) continue;
    if (auto wrote = folder_->write_once(folder_->result(entry.match), bytes_of(json)); !wrote)
      return wrote;
  }
  const Path index = folder_->result_index();
  const bool is_first = filed_ == 0 || !disk.status(index);
  DiskResult<> done = disk.sync(folder_->results());
  if (done && is_first) done = folder_->create(index);
  if (done) done = disk.write(index, filed_ * sizeof(fb::ResultEntry), entries);
  if (done) done = disk.sync(index);
  if (done && is_first) done = disk.sync(folder_->journal());
  if (!done) return done;

  const std::scoped_lock lock(mutex_);
  for (; !unfiled_.empty(); unfiled_.pop_front()) log_->erase({Space::unfiled_results, filed_++});
  return {};
}

std::size_t ResultStore::prune(Duration age) {
  const std::int64_t newest = folder_->disk().unix_seconds() - age / std::chrono::seconds{1};
  std::size_t deleted = 0;
  const auto is_gone = [&](const std::pair<const Sequence, Entry>& old) {
    std::unique_lock lock(mutex_);
    const auto& [sequence, entry] = old;
    const bool is_polled = is_polled_elsewhere_ || sequence < polled_;
    if (entry.is_for_post ? unposted_.contains(sequence) : !is_polled) return false;
    lock.unlock();
    if (folder_->disk().remove(folder_->result(entry.match))) ++deleted;
    return true;
  };
  std::erase_if(spared_, is_gone);
  for (bool is_old = true; is_old && aged_ < filed_;) {
    const auto entries = entries_from(aged_, entries_at_once);
    if (!entries) break;
    for (const Entry& entry : *entries) {
      is_old = entry.unix_seconds < newest;
      if (!is_old) break;
      if (!is_gone({aged_, entry})) spared_.emplace(aged_, entry);
      ++aged_;
    }
  }
  const std::scoped_lock lock(mutex_);
  pruned_ = spared_.empty() ? aged_ : spared_.begin()->first;
  return deleted;
}

// Any thread

Expected<std::vector<ResultStore::Entry>> ResultStore::entries_from(Sequence first,
                                                                    std::size_t most) const {
  std::vector<Entry> entries;
  std::unique_lock lock(mutex_);
  if (first >= filed_) {
    for (std::size_t i = first - filed_; i < unfiled_.size() && entries.size() < most; ++i) {
      entries.push_back(unfiled_[i].entry);
    }
    return entries;
  }
  const std::size_t size = std::min<Sequence>(most, filed_ - first) * sizeof(fb::ResultEntry);
  lock.unlock();

  const Path index = folder_->result_index();
  const DiskResult<std::string> bytes = folder_->read(index, size, first * sizeof(fb::ResultEntry));
  if (!bytes) return Error{ErrorCode::io, bytes.error().message};
  if (bytes->size() != size) return Error{ErrorCode::io, index.string() + " is cut short"};
  for (ByteReader reader(bytes_of(*bytes)); !reader.at_end();) {
    entries.push_back(from_stored<Entry>(reader.get<fb::ResultEntry>()));
  }
  return entries;
}

Expected<std::string> ResultStore::json(MatchId match) const {
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [entry, json] : unfiled_) {
      if (entry.match == match && !json.empty()) return json;
    }
  }
  DiskResult<std::string> text = folder_->read(folder_->result(match), max_result_size);
  if (text && parse_result(*text)) return *std::move(text);
  if (text) {
    const std::string why = folder_->result(match).string() + " is damaged";
    events_->write_limited(Severity::error, "file_lost",
                           {{"match", DataFolder::name(match)}, {"error", why}});
    return Error{ErrorCode::not_found, "the file of that result is damaged"};
  }
  if (text.error().cause != DiskError::Cause::missing) return text.error();
  return Error{ErrorCode::not_found,
               "the match " + DataFolder::name(match) +
                   " has not ended, was not played on this server, or has had its result deleted"};
}

Expected<MatchResult> ResultStore::result(MatchId match) const {
  const Expected<std::string> text = json(match);
  return text ? parse_result(*text) : text.error();
}

std::optional<MatchId> ResultStore::last_match_of(RoomId room) const {
  const std::scoped_lock lock(mutex_);
  const auto found = last_matches_.find(room);
  return found != last_matches_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<RoomId> ResultStore::room_of(MatchId match) const {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(std::views::reverse(recent_), match, &Entry::match);
  return found.base() != recent_.begin() ? std::optional(found->room) : std::nullopt;
}

std::vector<ResultStore::Entry> ResultStore::latest() const {
  const std::scoped_lock lock(mutex_);
  return {recent_.begin(), recent_.end()};
}

Expected<std::string> ResultStore::fetch(MatchId match) {
  Expected<std::string> text = json(match);
  const std::scoped_lock lock(mutex_);
  polled_at_ = folder_->disk().unix_seconds();
  if (text) unfetched_.erase(match);
  return text;
}

Expected<MatchId> ResultStore::match_before(Sequence sequence) const {
  if (sequence == 0) return MatchId{};
  const Expected<std::vector<Entry>> entries = entries_from(sequence - 1, 1);
  if (!entries) return entries.error();
  return entries->empty() ? MatchId{} : entries->front().match;
}

Expected<ResultStore::Sequence> ResultStore::parse_cursor(std::string_view cursor) const {
  if (cursor.empty()) return Sequence{0};
  const std::size_t dash = std::min(cursor.find('-'), cursor.size() - 1);
  const std::optional<std::uint64_t> match = parse_number(cursor.substr(0, dash), 16);
  const std::optional<Sequence> sequence = parse_number(cursor.substr(dash + 1), 10);
  if (!match || !sequence) return bad_cursor();
  const Expected<MatchId> before = match_before(*sequence);
  if (!before) return before.error();
  return *match != 0 && *before == MatchId{*match} ? *sequence : 0;
}

Expected<ResultStore::Page> ResultStore::fetch_after(std::string_view cursor) {
  const Expected<Sequence> first = parse_cursor(cursor);
  if (!first) return first.error();
  std::unique_lock lock(mutex_);
  polled_ = std::max(polled_, *first);
  polled_at_ = folder_->disk().unix_seconds();
  Sequence next = std::max(*first, pruned_);
  lock.unlock();

  Page page;
  std::size_t bytes = 0;
  while (page.results.size() < max_page_results && bytes < max_page_bytes) {
    const auto entries = entries_from(next, max_page_results - page.results.size());
    if (!entries) return entries.error();
    if (entries->empty()) break;
    for (auto entry = entries->begin(); entry != entries->end() && bytes < max_page_bytes;
         ++entry) {
      Expected<std::string> text = fetch(entry->match);
      if (!text && text.error().code != ErrorCode::not_found) return text.error();
      ++next;
      // One that was deleted or spoilt by hand must not keep the backend from the rest.
      if (!text) continue;
      bytes += text->size();
      page.results.push_back(*std::move(text));
    }
  }
  const Expected<MatchId> last = match_before(next);
  if (!last) return last.error();
  page.next = DataFolder::name(*last) + '-' + std::to_string(next);
  return page;
}

std::vector<std::pair<ResultStore::Sequence, MatchId>> ResultStore::unposted(Sequence first) const {
  const std::scoped_lock lock(mutex_);
  return {unposted_.lower_bound(first), unposted_.end()};
}

void ResultStore::acknowledge_post(Sequence sequence) {
  const std::scoped_lock lock(mutex_);
  const auto posted = unposted_.extract(sequence);
  if (!posted) return;
  unfetched_.erase(posted.mapped());
  newly_posted_.push_back(sequence);
}

std::size_t ResultStore::unposted_count() const {
  const std::scoped_lock lock(mutex_);
  return unposted_.size();
}

std::set<MatchId> ResultStore::unposted_matches() const {
  const std::scoped_lock lock(mutex_);
  const auto matches = std::views::values(unposted_);
  return {matches.begin(), matches.end()};
}

bool ResultStore::awaits_delivery() const {
  const std::scoped_lock lock(mutex_);
  const bool is_polled = !is_polled_elsewhere_ && polled_at_ &&
                         folder_->disk().unix_seconds() - *polled_at_ < polling_seconds;
  return (posts_ && !unposted_.empty()) || (is_polled && !unfetched_.empty());
}

}  // namespace backstep
