#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "transport/datagram.hpp"

namespace backstep {

/// Gives out one worker's connection ids, and finds what each stands for in a single read: an id is
/// only given out if its place in the table is free.
template <class Route>
class RouteTable {
 public:
  RouteTable(std::uint32_t worker, std::uint32_t first_serial)
      : worker_(worker), next_serial_(first_serial) {}

  [[nodiscard]] std::size_t size() const { return size_; }

  /// An id that may be added, until the next call.
  ConnectionId unused_id() {
    if (2 * size_ >= places_.size()) grow();
    for (;;) {
      const ConnectionId id = make_connection_id(worker_, next_serial_++);
      if (!places_[index_of(id)]) return id;
    }
  }

  void add(ConnectionId id, Route route) {
    places_[index_of(id)] = {id, route};
    ++size_;
  }

  /// The id must have been added.
  void remove(ConnectionId id) {
    places_[index_of(id)].reset();
    --size_;
  }

  /// Null if there is none.
  [[nodiscard]] const Route* find(ConnectionId id) const {
    const std::optional<Entry>& place = places_[index_of(id)];
    return place && place->id == id ? &place->route : nullptr;
  }

 private:
  struct Entry {
    ConnectionId id{};
    Route route;
  };

  [[nodiscard]] std::size_t index_of(ConnectionId id) const {
    return serial_of(id) & (places_.size() - 1);
  }

  /// Serials that differ in their low bits still do when one more is taken.
  void grow() {
    for (const auto& place : std::exchange(places_, Places(2 * places_.size()))) {
      if (place) places_[index_of(place->id)] = place;
    }
  }

  using Places = std::vector<std::optional<Entry>>;

  std::uint32_t worker_;
  std::uint32_t next_serial_;
  std::size_t size_ = 0;
  Places places_{16};
};

}  // namespace backstep
