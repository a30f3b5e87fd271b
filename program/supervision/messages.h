// What the simulated driver in a program and `doorbell exec` say to each other:
//
//   driver                        supervisor
//   Hello                   ->
//   Cubin, LaunchQuestion   ->                  before the first launch of its kind
//                           <-    LaunchAnswer
//   Finding ...             ->
//   LaunchEnded             ->                  after each launch
//
// Only a question is answered. All is sent as it happens, so a crash loses nothing.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/bytes.h"

namespace doorbell::supervision {

// Names the supervisor's directory, in which its socket lies.
inline constexpr char kDirectoryVariable[] = "DOORBELL_SUPERVISOR";

struct Hello {
  std::string command;
};

struct Cubin {
  std::string sha256;
  Bytes contents;
};

// Eight bytes of a launch's parameters that point into an allocation.
struct Pointer {
  uint32_t position = 0;
  uint32_t allocation = 0;  // In LaunchQuestion::allocation_bytes.
  int64_t offset = 0;
};

struct KnownVariable {
  std::string symbol;
  Bytes contents;
};

// A launch, with nothing that only tells one run from another, such as an address.
struct LaunchQuestion {
  std::string cubin_sha256;
  std::string symbol;
  bool is_from_ptxas = false;
  std::array<uint32_t, 3> grid{};
  std::array<uint32_t, 3> block{};
  uint32_t dynamic_shared_bytes = 0;
  Bytes parameters;  // With zeros in the place of pointers.
  std::vector<Pointer> pointers;
  std::vector<uint64_t> allocation_bytes;
  std::vector<uint32_t> read_only;  // Those allocations that the launch must not write.
  // All the __constant__ variables, if the host has set any. Where they still hold the address of a
  // variable as it was loaded, `intact_addresses` has the position and the bytes are the cubin's.
  Bytes constants;
  std::vector<uint32_t> intact_addresses;
  // The positions of 4-byte words of the parameters that may be anything. They hold zeros.
  std::vector<uint32_t> free_words;
  std::vector<KnownVariable> variables;  // __device__ ones, which the launch must then not write.
};

// An obligation that was not proved.
struct Doubt {
  enum class Strength : uint8_t { kUnknown, kFailsForSomeData, kFailsForAnyData };

  std::string kind;
  Strength strength = Strength::kUnknown;
  std::string message;
  std::string file;  // Of the CUDA source, if the cubin says.
  int line = 0;
  std::optional<uint32_t> allocation;  // As in Pointer.
};

struct LaunchAnswer {
  bool is_proved = false;
  // Every address was traced to a parameter or a variable, so no other allocation can be meant.
  bool knows_pointers = false;
  bool spent_budget = false;
  std::vector<Doubt> doubts;
};

enum class Severity : uint8_t {
  kNote,
  kUnproved,  // Why a launch is only checked, where no data is known that would make it fail.
  kUnsupported,
  kRefuted,
};

struct Finding {
  Severity severity = Severity::kNote;
  std::string kind;
  std::string message;
  std::string allocation;  // Empty if it is about none.
  std::optional<uint64_t> launch;
  std::string symbol;  // Of that launch's kernel.
  std::string file;
  int line = 0;
};

// From best to worst.
enum class Outcome : uint8_t { kProved, kChecked, kUnsupported, kRefuted };

inline constexpr std::array<std::string_view, 4> kOutcomeNames = {"proved", "checked",
                                                                  "unsupported", "refuted"};
inline std::string_view NameOf(Outcome outcome) {
  return kOutcomeNames[static_cast<size_t>(outcome)];
}

struct LaunchEnded {
  uint64_t number = 0;
  std::string digest;  // Of its question. Launches with one digest count as one distinct launch.
  std::string symbol;
  std::array<uint32_t, 3> grid{};
  std::array<uint32_t, 3> block{};
  Outcome outcome = Outcome::kRefuted;
};

using Message = std::variant<Hello, Cubin, LaunchQuestion, LaunchAnswer, Finding, LaunchEnded>;

Bytes Encode(const Message& message);
// Throws Error.
Message Decode(ByteView bytes);

}  // namespace doorbell::supervision
