#include "server/fleet/fleet_results.hpp"

#include "server/storage/results/results.hpp"

namespace backstep {
namespace {

constexpr std::size_t results_at_once = 256;

std::uint64_t unix_milliseconds(const FleetServices& services, Duration offset) {
  const Duration time = std::chrono::seconds{services.folder.disk().unix_seconds()} + offset;
  return static_cast<std::uint64_t>(std::max<std::int64_t>(time / std::chrono::milliseconds{1}, 0));
}

/// The results of earlier entries have expired. The margin is for a clock that is ahead of the
/// store's.
std::uint64_t oldest_listed(const FleetServices& services) {
  return unix_milliseconds(services, -store_lifetime - std::chrono::minutes{1});
}

/// The id of an entry in the store's list, which is a time and a count. A cursor has the form of a
/// data folder's, so that each takes the other's for the start.
struct Position {
  std::uint64_t milliseconds = 0;
  std::uint64_t count = 0;

  static std::optional<Position> parse(std::string_view text, int first_base) {
    const std::size_t dash = text.find('-');
    if (dash == std::string_view::npos) return std::nullopt;
    const std::optional<std::uint64_t> first = parse_number(text.substr(0, dash), first_base);
    const std::optional<std::uint64_t> second = parse_number(text.substr(dash + 1), 10);
    if (!first || !second) return std::nullopt;
    return Position{*first, *second};
  }
  [[nodiscard]] std::string id() const {
    return std::to_string(milliseconds) + '-' + std::to_string(count);
  }
  [[nodiscard]] std::string cursor() const {
    return hash_text(milliseconds) + '-' + std::to_string(count);
  }
};

}  // namespace

void publish_result(Transaction& transaction, const FleetServices& services, MatchId match,
                    std::string result) {
  const StoreKeys& keys = services.keys;
  transaction.expect(keys.result(match), "");
  transaction.set(keys.result(match), std::move(result));
  const std::uint64_t oldest = oldest_listed(services);
  transaction.add("XADD", keys.results(), "MINID", "~", std::to_string(oldest), "*", "match",
                  id_text(match));
  transaction.renew(keys.results());
}

// Answering

void FleetResults::fetch(MatchId match, std::function<void(Expected<std::string>)> done) {
  if (registry_->is_down()) return done(store_is_down());
  Transaction reading;
  reading.get(services_->keys.result(match));
  services_->store.submit(
      std::move(reading), [match, done = std::move(done)](const StoreOutcome& replies) {
        if (!replies) return done(store_is_down());
        if (parse_result(replies->front().text)) return done(replies->front().text);
        done(Error{ErrorCode::not_found, "the match " + DataFolder::name(match) +
                                             " has not ended, was not played in this fleet, or "
                                             "ended on another server over a day ago"});
      });
}

void FleetResults::fetch_after(std::string_view cursor,
                               std::function<void(Expected<ResultStore::Page>)> done) {
  std::optional<Position> after = cursor.empty() ? Position{} : Position::parse(cursor, 16);
  if (!after) return done(bad_cursor());
  if (registry_->is_down()) return done(store_is_down());
  if (after->milliseconds > unix_milliseconds(*services_, store_lifetime)) after = Position{};
  if (const std::uint64_t oldest = oldest_listed(*services_); after->milliseconds < oldest)
    after = Position{oldest};

  Transaction reading;
  reading.add("XRANGE", services_->keys.results(), '(' + after->id(), "+", "COUNT",
              std::to_string(ResultStore::max_page_results));
  services_->store.submit(
      std::move(reading),
      [this, next = after->cursor(), done = std::move(done)](const StoreOutcome& replies) {
        if (!replies) return done(store_is_down());
        read_page(stream_items(replies->front()), next, done);
      });
}

void FleetResults::read_page(std::vector<StreamItem> items, std::string cursor,
                             std::function<void(Expected<ResultStore::Page>)> done) {
  if (items.empty()) return done(ResultStore::Page{.next = std::move(cursor)});
  Transaction reading;
  for (const StreamItem& item : items)
    reading.get(services_->keys.result(parse_id<MatchId>(item.value).value_or(MatchId{})));
  services_->store.submit(
      std::move(reading),
      [this, items = std::move(items), done = std::move(done)](const StoreOutcome& replies) {
        if (!replies) return done(store_is_down());
        ResultStore::Page page;
        for (std::size_t i = 0, bytes = 0; i < items.size() && bytes < ResultStore::max_page_bytes;
             ++i) {
          const std::string& text = (*replies)[i].text;
          page.next = Position::parse(items[i].id, 10).value_or(Position{}).cursor();
          bytes += text.size();
          if (parse_result(text)) page.results.push_back(text);
        }
        // An empty page means that there are no more, and these have only expired.
        if (page.results.empty()) return fetch_after(page.next, done);
        done(std::move(page));
      });
}

// Publishing again

Instant FleetResults::deadline() const {
  return reading_ ? services_->now() + job_poll_interval : never;
}

void FleetResults::advance() {
  if (std::exchange(contacts_, registry_->contacts()) != contacts_) {
    // Those that are about to expire anyway are left out, as they may have done so.
    const std::uint64_t oldest = unix_milliseconds(*services_, -store_lifetime * 23 / 24) / 1000;
    unchecked_.clear();
    for (const ResultStore::Entry& entry : services_->journal.store().results().latest()) {
      if (std::cmp_greater_equal(entry.unix_seconds, oldest)) unchecked_.push_back(entry.match);
    }
  }
  if (reading_ && reading_->result() != nullptr)
    publish_again(*std::exchange(reading_, std::nullopt)->result());
  if (!unchecked_.empty() && !is_checking_ && !reading_ && !registry_->is_down()) check_some();
}

void FleetResults::check_some() {
  // The newest go first, as a server that has yet to be fenced could still end those.
  std::vector<MatchId> matches;
  Transaction checking;
  for (; !unchecked_.empty() && matches.size() < results_at_once; unchecked_.pop_back()) {
    matches.insert(matches.begin(), unchecked_.back());
  }
  for (const MatchId match : matches) checking.add("STRLEN", services_->keys.result(match));
  is_checking_ = true;
  services_->store.submit(std::move(checking), [this, matches](const StoreOutcome& sizes) {
    is_checking_ = false;
    if (!sizes) return start_over();
    std::vector<MatchId> missing;
    for (std::size_t i = 0; i < matches.size(); ++i) {
      if ((*sizes)[i].count() == 0) missing.push_back(matches[i]);
    }
    reading_.emplace(services_->reading,
                     [&results = services_->journal.store().results(), missing] {
                       Texts texts;
                       for (const MatchId match : missing) {
                         if (Expected<std::string> text = results.json(match))
                           texts.emplace_back(match, *std::move(text));
                       }
                       return texts;
                     });
  });
}

void FleetResults::publish_again(const Texts& results) {
  for (const auto& [match, text] : results) {
    Transaction publishing;
    publishing.allow_when_full(services_->keys.results());
    publish_result(publishing, *services_, match, text);
    services_->store.submit(std::move(publishing), [this](const StoreOutcome& outcome) {
      if (!outcome && outcome.error().code == ErrorCode::unreachable) start_over();
    });
  }
}

}  // namespace backstep
