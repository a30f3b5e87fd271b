#include "program/supervision/messages.h"

#include <concepts>
#include <tuple>
#include <type_traits>

#include "base/diagnostic.h"

namespace doorbell::supervision {
namespace {

// Both ends are built together and run on one machine, so a message is just its fields in order.
// The bindings name every field, so a new one fails the build until it is sent.
template <typename T, typename Plain>
concept Is = std::same_as<std::remove_const_t<T>, Plain>;

auto FieldsOf(Is<Hello> auto& x) {
  auto& [command] = x;
  return std::tie(command);
}
auto FieldsOf(Is<Cubin> auto& x) {
  auto& [sha256, contents] = x;
  return std::tie(sha256, contents);
}
auto FieldsOf(Is<Pointer> auto& x) {
  auto& [position, allocation, offset] = x;
  return std::tie(position, allocation, offset);
}
auto FieldsOf(Is<KnownVariable> auto& x) {
  auto& [symbol, contents] = x;
  return std::tie(symbol, contents);
}
auto FieldsOf(Is<LaunchQuestion> auto& x) {
  auto& [cubin, symbol, is_from_ptxas, grid, block, shared, parameters, pointers, sizes, read_only,
         constants, addresses, free_words, variables] = x;
  return std::tie(cubin, symbol, is_from_ptxas, grid, block, shared, parameters, pointers, sizes,
                  read_only, constants, addresses, free_words, variables);
}
auto FieldsOf(Is<Doubt> auto& x) {
  auto& [kind, strength, message, file, line, allocation] = x;
  return std::tie(kind, strength, message, file, line, allocation);
}
auto FieldsOf(Is<LaunchAnswer> auto& x) {
  auto& [is_proved, knows_pointers, spent_budget, doubts] = x;
  return std::tie(is_proved, knows_pointers, spent_budget, doubts);
}
auto FieldsOf(Is<Finding> auto& x) {
  auto& [severity, kind, message, allocation, launch, symbol, file, line] = x;
  return std::tie(severity, kind, message, allocation, launch, symbol, file, line);
}
auto FieldsOf(Is<LaunchEnded> auto& x) {
  auto& [number, digest, symbol, grid, block, outcome] = x;
  return std::tie(number, digest, symbol, grid, block, outcome);
}

template <typename T>
concept Raw = std::is_arithmetic_v<T> || std::is_enum_v<T> || Is<T, std::array<uint32_t, 3>>;
template <typename T>
concept Optional = requires(T x) {
  x.has_value();
};
template <typename T>
concept Sequence = requires(T x) {
  x.resize(0);
};

template <typename T>
void Put(Bytes& bytes, const T& value) {
  if constexpr (Raw<T>) {
    bytes.resize(bytes.size() + sizeof value);
    Store(&bytes[bytes.size() - sizeof value], value);
  } else if constexpr (Optional<T>) {
    Put(bytes, value.has_value());
    if (value) Put(bytes, *value);
  } else if constexpr (Sequence<T>) {
    Put(bytes, uint64_t{value.size()});
    if constexpr (sizeof(typename T::value_type) == 1) {
      bytes.insert(bytes.end(), value.begin(), value.end());
    } else {
      for (const auto& element : value) Put(bytes, element);
    }
  } else {
    std::apply([&](const auto&... fields) { (Put(bytes, fields), ...); }, FieldsOf(value));
  }
}

void ExpectIntact(bool condition) {
  if (!condition) throw Error("a message between the driver and doorbell is damaged", "INTERNAL");
}

template <typename T>
void Take(ByteView& bytes, T& value) {
  if constexpr (Raw<T>) {
    ExpectIntact(bytes.size() >= sizeof value);
    value = Load<T>(bytes.data());
    bytes = bytes.subspan(sizeof value);
  } else if constexpr (Optional<T>) {
    uint8_t is_there = 0;
    Take(bytes, is_there);
    if (is_there != 0) Take(bytes, value.emplace());
  } else if constexpr (Sequence<T>) {
    uint64_t count = 0;
    Take(bytes, count);
    ExpectIntact(count <= bytes.size());
    if constexpr (sizeof(typename T::value_type) == 1) {
      value.assign(bytes.data(), bytes.data() + count);
      bytes = bytes.subspan(count);
    } else {
      value.resize(count);
      for (auto& element : value) Take(bytes, element);
    }
  } else {
    std::apply([&](auto&... fields) { (Take(bytes, fields), ...); }, FieldsOf(value));
  }
}

template <size_t kIndex = 0>
Message EmptyMessage(size_t index) {
  if constexpr (kIndex + 1 < std::variant_size_v<Message>) {
    if (index != kIndex) return EmptyMessage<kIndex + 1>(index);
  }
  ExpectIntact(index == kIndex);
  return Message(std::in_place_index<kIndex>);
}

}  // namespace

Bytes Encode(const Message& message) {
  Bytes bytes = {static_cast<uint8_t>(message.index())};
  std::visit([&](const auto& body) { Put(bytes, body); }, message);
  return bytes;
}

Message Decode(ByteView bytes) {
  uint8_t index = 0;
  Take(bytes, index);
  Message message = EmptyMessage(index);
  std::visit([&](auto& body) { Take(bytes, body); }, message);
  ExpectIntact(bytes.empty());
  return message;
}

}  // namespace doorbell::supervision
