// The instruction tables. Encoding, decoding, printing and parsing all follow them.
//
// Every field was found by changing bits of words that ptxas wrote, and reading nvdisasm's text.
#pragma once

#include <algorithm>
#include <climits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/bytes.h"
#include "encoder/sass/instruction.h"
#include "program/target/target.h"

namespace doorbell::sass {

using Word = unsigned __int128;

// A field, perhaps in two pieces, of which the second is the more significant.
struct Bits {
  int low = 0;
  int width = 0;
  int low2 = 0;
  int width2 = 0;

  // Put drops the bits of `value` that do not fit the field.
  constexpr Word Put(int64_t value) const {
    return (Word(value) & Ones(width)) << low | (Word(value >> width) & Ones(width2)) << low2;
  }
  constexpr int64_t Get(Word word) const {
    return static_cast<int64_t>((word >> low & Ones(width)) | (word >> low2 & Ones(width2))
                                                                  << width);
  }
  constexpr int64_t GetSigned(Word word) const {
    const int unused = 64 - width - width2;
    return unused == 64 ? 0 : Get(word) << unused >> unused;
  }
  static constexpr Word Ones(int count) { return (Word{1} << count) - 1; }
};

// A number or a modifier of an Instruction, whatever its type, seen as an integer.
class Member {
 public:
  Member() = default;
  template <typename T>
  Member(T Instruction::*member)  // NOLINT(google-explicit-constructor): rows say &I::size.
      : place_(BytesAt(&(kDefault.*member)) - BytesAt(&kDefault)), bytes_(sizeof(T)) {
    static_assert(sizeof(T) == 1 || std::is_same_v<T, int> || std::is_same_v<T, int64_t>);
  }

  explicit operator bool() const { return bytes_ != 0; }
  int64_t Get(const Instruction& in) const {
    const uint8_t* at = BytesAt(&in) + place_;
    return bytes_ == 1 ? *at : bytes_ == sizeof(int) ? Load<int>(at) : Load<int64_t>(at);
  }
  // A value too large for an int is clamped, and so still does not fit its bits.
  void Set(Instruction& in, int64_t value) const {
    uint8_t* at = reinterpret_cast<uint8_t*>(&in) + place_;
    if (bytes_ == 1) return Store(at, static_cast<uint8_t>(value));
    if (bytes_ == sizeof(int64_t)) return Store(at, value);
    Store(at, static_cast<int>(std::clamp<int64_t>(value, INT_MIN, INT_MAX)));
  }

 private:
  static constexpr Instruction kDefault{};
  static const uint8_t* BytesAt(const void* object) { return static_cast<const uint8_t*>(object); }

  uint16_t place_ = 0;
  uint8_t bytes_ = 0;
};

// How an operand is encoded and printed.
enum class Codec : uint8_t {
  kValue,
  kAddress,          // [register + uniform + number], perhaps after a descriptor.
  kIndexedConstant,  // c[bank][a + offset]
  kNumber,           // After `text`, if there is any, and then in decimal.
  kSpecialRegister,
  kBranch,    // Printed as its target.
  kDistance,  // A branch's, printed as it is.
  kScoreboardSet,
  kText,  // Part of the fixed bits.
};

// How an immediate is written.
enum class Literal : uint8_t { kSigned, kBits, kF32, kF64, kHalf, kHalves };

// Where one printed operand lies in the word, and in the Instruction.
struct OperandSpec {
  Codec codec = Codec::kValue;
  Operand Instruction::*member = nullptr;
  Operand::Kind kind = Operand::Kind::kNone;
  Bits bits;
  Bits negate;
  Bits absolute;
  Bits part;
  std::string_view parts;  // Suffixes by value, as for a modifier.
  Literal literal = Literal::kSigned;
  char negation = '-';
  int reuse = -1;           // Its bit of Control::reuse.
  bool optional = false;    // Not printed at its default.
  bool unmodelled = false;  // Its meaning is known only at its default.
  bool joined = false;      // No comma comes before it.
  std::string_view text;

  Member number;
  Bits number_bits;
  // Of an address: `descriptor` or `base`.
  Operand Instruction::*uniform = nullptr;
  Bits uniform_bits;
  bool zero_may_be_pair = false;  // Of an address: RZ.64 is legal.
  int64_t refused = -1;           // A number that the architecture lacks.
};

// One value of a modifier.
struct Choice {
  uint8_t value;  // In the Instruction.
  int encoded;
  std::string suffix;
  bool modelled;
};

struct ModifierSpec {
  Member member;  // Empty for a suffix that is always there.
  Bits bits;
  std::vector<Choice> choices;
};

// A row of a table: one opcode, with one kind for each operand. FADD R0, R1, R2 and FADD R0, R1, 1
// are of different rows. A word is of a row if it equals `fixed` outside the `variable` bits.
struct Encoding {
  Op op;
  bool uniform = false;
  std::string_view mnemonic;
  Word fixed = 0;
  Word variable = 0;  // The bits that fields hold.
  std::vector<ModifierSpec> modifiers;
  std::vector<OperandSpec> operands;  // In printed order.
  bool modelled = true;
};

inline constexpr Bits kOpcodeBits{0, 12};
inline constexpr Bits kGuardBits{12, 4};
inline constexpr Bits kConstantBank{54, 5};

// All the target's rows, in order of kOpcodeBits. Throws Error if it names no known SassDialect.
std::span<const Encoding> EncodingsOf(const Target& target);
// Whether nvdisasm shows the descriptor of a global access.
bool PrintsDescriptors(const Target& target);

// From "H0|H1|?": the suffix for each value. "?" marks one that is not legal, "*" one whose
// meaning is not modelled, and "=5" one that the Instruction holds as 5.
std::vector<Choice> ParseChoices(std::string_view suffixes);

// Nothing if the operand has no such part.
std::optional<std::string> PartSuffix(const OperandSpec& spec, uint8_t part);

// Empty for a special register that is not known.
std::string_view SpecialRegisterName(int64_t number);

}  // namespace doorbell::sass
