#pragma once

#include <cstring>
#include <optional>

#include <cereal/cereal.hpp>

#include <backstep/types.hpp>

// Two archives for cereal. They differ from its binary ones in using no stream, and in refusing a
// length that the bytes which are left could not fill.

// Its own namespace keeps cereal from finding the serialize() of games.
namespace backstep::archiving {

class OutputArchive : public cereal::OutputArchive<OutputArchive, cereal::AllowEmptyClassElision> {
 public:
  OutputArchive() : cereal::OutputArchive<OutputArchive, cereal::AllowEmptyClassElision>(this) {}

  void copy(const void* from, std::size_t size) {
    const auto* const first = static_cast<const std::uint8_t*>(from);
    bytes.insert(bytes.end(), first, first + size);
  }
  void check_length(cereal::size_type /*length*/) const {}

  Buffer bytes;
};

class InputArchive : public cereal::InputArchive<InputArchive, cereal::AllowEmptyClassElision> {
 public:
  explicit InputArchive(Bytes bytes)
      : cereal::InputArchive<InputArchive, cereal::AllowEmptyClassElision>(this), rest_(bytes) {}

  void copy(void* to, std::size_t size) {
    check_length(size);
    if (size > 0) std::memcpy(to, rest_.data(), size);
    rest_ = rest_.subspan(size);
  }
  void check_length(cereal::size_type length) const {
    if (length > rest_.size()) throw cereal::Exception("the message is cut short");
  }

 private:
  Bytes rest_;
};

template <class Archive>
concept OwnArchive = std::same_as<Archive, OutputArchive> || std::same_as<Archive, InputArchive>;

template <class Number>
  requires std::is_arithmetic_v<Number>
void save(OutputArchive& archive, const Number& number) {
  archive.copy(&number, sizeof number);
}

template <class Number>
  requires std::is_arithmetic_v<Number>
void load(InputArchive& archive, Number& number) {
  archive.copy(&number, sizeof number);
}

// cereal's own uses emplace(), which clang refuses for a nested struct with default members.
template <OwnArchive Archive, class T>
void serialize(Archive& archive, std::optional<T>& optional) {
  std::uint8_t has_value = optional ? 1 : 0;
  archive(has_value);
  if constexpr (Archive::is_loading::value)
    optional = has_value != 0 ? std::optional(T{}) : std::nullopt;
  if (optional) archive(*optional);
}

template <OwnArchive Archive, class T>
void serialize(Archive& archive, cereal::BinaryData<T>& data) {
  archive.copy(data.data, static_cast<std::size_t>(data.size));
}

template <OwnArchive Archive, class T>
void serialize(Archive& archive, cereal::SizeTag<T>& tag) {
  archive(tag.size);
  archive.check_length(tag.size);
}

template <OwnArchive Archive, class T>
void serialize(Archive& archive, cereal::NameValuePair<T>& pair) {
  archive(pair.value);
}

}  // namespace backstep::archiving

CEREAL_SETUP_ARCHIVE_TRAITS(backstep::archiving::InputArchive, backstep::archiving::OutputArchive)
