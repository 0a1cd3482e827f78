#include "server/storage/journal_entry.hpp"

#include <optional>

#include "base/byte_io.hpp"

namespace backstep {
namespace {

using namespace journal_entry;

/// Followed by `size` bytes: the entry's members, of which a view comes last and takes the rest.
struct Prefix {
  MatchId match;
  std::uint32_t kind;  ///< The index in JournalEntry.
  std::uint32_t size;
};

template <class T>
Bytes bytes_in(const T& value) {
  static_assert(std::has_unique_object_representations_v<T>);
  return {reinterpret_cast<const std::uint8_t*>(&value), sizeof value};
}

// Each of these lists the members once, for a Packer or an Unpacker.

void members(auto& visit, auto& entry, std::type_identity<RosterEntry>) {
  visit(entry.player, entry.seat, entry.trusted);
}

void members(auto& visit, auto& begin, std::type_identity<Begin>) {
  auto& setup = begin.setup;
  visit(setup.id, setup.epoch, setup.seed, setup.options, setup.roster, setup.data_fingerprint,
        begin.room, begin.unix_seconds, begin.snapshot);
}

void members(auto& visit, auto& sealed, std::type_identity<Sealed>) {
  visit(sealed.tick, sealed.digest, sealed.record);
}

void members(auto& visit, auto& entry, std::type_identity<Snapshot>) { visit(entry.snapshot); }

void members(auto& visit, auto& player, std::type_identity<MatchResult::Player>) {
  visit(player.player, player.seat, player.joined);
}

void members(auto& visit, auto& result, std::type_identity<MatchResult>) {
  visit(result.match, result.room, result.end.tick, result.end.digest, result.end.reason,
        result.end.result, result.hash, result.players, result.failure);
}

template <class T>
concept List = requires(T list) { list.push_back({}); };

struct Packer {
  Buffer packed;
  Bytes rest;

  void operator()(const auto&... values) { (pack(values), ...); }

  template <class T>
  void pack(const T& value) {
    if constexpr (std::same_as<T, Bytes>) {
      rest = value;
    } else if constexpr (List<T>) {
      pack(static_cast<std::uint32_t>(value.size()));
      for (const auto& element : value) pack(element);
    } else if constexpr (std::has_unique_object_representations_v<T> && sizeof(T) <= 8) {
      for (const std::uint8_t byte : bytes_in(value)) packed.push_back(byte);
    } else {
      members(*this, value, std::type_identity<T>{});
    }
  }
};

struct Unpacker {
  Bytes rest;
  bool ok = true;

  void operator()(auto&... values) { (unpack(values), ...); }

  template <class T>
  void unpack(T& value) {
    if constexpr (std::same_as<T, Bytes>) {
      value = std::exchange(rest, {});
    } else if constexpr (List<T>) {
      std::uint32_t size = 0;
      for (unpack(size); ok && value.size() < size; unpack(value.back())) value.push_back({});
    } else if constexpr (std::has_unique_object_representations_v<T> && sizeof(T) <= 8) {
      ok &= rest.size() >= sizeof value;
      value = ByteReader(rest).get<T>();
      if (ok) rest = rest.subspan(sizeof value);
    } else {
      members(*this, value, std::type_identity<T>{});
    }
  }
};

template <std::size_t Kind = 0>
std::optional<JournalEntry> unpack_entry(std::size_t kind, Bytes body) {
  if constexpr (Kind == std::variant_size_v<JournalEntry>) {
    return std::nullopt;
  } else {
    if (kind != Kind) return unpack_entry<Kind + 1>(kind, body);
    std::variant_alternative_t<Kind, JournalEntry> entry;
    Unpacker unpacker{body};
    unpacker(entry);
    if (!unpacker.ok || !unpacker.rest.empty()) return std::nullopt;
    return entry;
  }
}

}  // namespace

bool push_entry(RingBuffer lane, MatchId match, const JournalEntry& entry) {
  // Its buffer soon has all the capacity that it needs.
  thread_local Packer packer;
  packer.packed.clear();
  packer.rest = {};
  std::visit(packer, entry);
  const Prefix prefix{match, static_cast<std::uint32_t>(entry.index()),
                      static_cast<std::uint32_t>(packer.packed.size() + packer.rest.size())};
  return lane.push({bytes_in(prefix), packer.packed, packer.rest});
}

bool read_entries(Bytes bytes, const std::function<void(MatchId, const JournalEntry&)>& take) {
  for (ByteReader reader(bytes); !reader.at_end();) {
    const auto prefix = reader.get<Prefix>();
    const std::optional<JournalEntry> entry = unpack_entry(prefix.kind, reader.bytes(prefix.size));
    if (!entry || !reader.ok()) return false;
    take(prefix.match, *entry);
  }
  return true;
}

}  // namespace backstep
