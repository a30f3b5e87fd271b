// Holds the table against NVIDIA's disassembler: every opcode, form and combination of modifiers.
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <random>
#include <utility>

#include "base/diagnostic.h"
#include "base/files.h"
#include "encoder/sass/codec.h"
#include "encoder/sass/printer.h"
#include "encoder/sass/table.h"

namespace doorbell::sass {
namespace {

using Kind = Operand::Kind;

class Sampler {
 public:
  // Operands that often sit on the edges where nvdisasm changes its spelling.
  Instruction Fill(Instruction in, const Form& form) {
    in.guard = Pick({0, 1}) == 0 ? kPt : Predicate(true);
    in.control = {static_cast<uint8_t>(Pick({1, 4, 11, 15})), Pick({0, 1}) == 0};
    in.control.wait_mask = random_() % 64;
    for (const OperandSpec& spec : SpecOf(in.op).operands) FillOperand(spec, form, in);
    return in;
  }

 private:
  int64_t Pick(std::initializer_list<int64_t> values) {
    return values.begin()[random_() % values.size()];
  }
  int64_t Below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }
  Operand Predicate(bool negatable) {
    return {Kind::kPredicate, Below(8), 0, negatable && Below(2) == 0};
  }

  Operand Value(Kind kind, int64_t span) {
    if (kind == Kind::kRegister) {
      return {kind, Pick({kZeroRegister, Below(252 / span) * span, Below(8) * span})};
    }
    if (kind == Kind::kUniform) return {kind, Pick({kZeroUniform, Below(62 / span) * span})};
    if (kind == Kind::kConstant) return Const(Below(8192 / span) * 4 * span, Pick({0, Below(18)}));
    return Imm(Pick({0, 1, -1, INT32_MIN, INT32_MAX, 0x10000, int64_t{1} << Below(31),
                     static_cast<int32_t>(random_())}));
  }

  void FillOperand(const OperandSpec& spec, const Form& form, Instruction& in) {
    const int span = RegistersSpanned(in, spec.span);
    switch (spec.codec) {
      case Codec::kAddress:
        in.number = Pick({0, 16, -16, Below(1 << 24) - (1 << 23)});
        [[fallthrough]];
      case Codec::kRegister:
      case Codec::kHalfRegister:
        in.*spec.member = Value(Kind::kRegister, span);
        break;
      case Codec::kSource:
        in.*spec.member = Value(spec.member == &Instruction::b ? form.b : form.c, span);
        break;
      case Codec::kUniform:
      case Codec::kDescriptor:
        in.*spec.member = Value(Kind::kUniform, span);
        break;
      case Codec::kConstant:
        in.*spec.member = Value(Kind::kConstant, span);
        break;
      case Codec::kPredicate:
      case Codec::kCarry:
      case Codec::kNegatablePredicate:
        in.*spec.member = Predicate(spec.codec == Codec::kNegatablePredicate);
        break;
      case Codec::kNumber:
        in.number = Below(1 << spec.bits.width);
        break;
      case Codec::kSpecialRegister:
        in.number = Pick({kLaneId, kTidX + Below(3), kCtaidX + Below(3)});
        break;
      case Codec::kBranch:
        in.number = (Below(200) - 100) * kWordBytes;
        break;
      case Codec::kText:
        break;
    }
  }

  std::mt19937_64 random_{1};
};

std::vector<Instruction> ModifierCombinations(const OpcodeSpec& spec) {
  std::vector<Instruction> combinations = {{.op = spec.op}};
  for (const ModifierSpec& modifier : spec.modifiers) {
    if (modifier.member == nullptr) continue;
    for (Instruction in : std::exchange(combinations, {})) {
      for (size_t value = 0; value < modifier.suffixes.size(); ++value) {
        in.*modifier.member = value;
        if (modifier.suffixes[value] != nullptr) combinations.push_back(in);
      }
    }
  }
  return combinations;
}

bool Encodes(const Instruction& instruction) {
  try {
    Encode(instruction);
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::vector<Instruction> SampleEveryForm() {
  Sampler sampler;
  std::vector<Instruction> samples;
  int forms = 0;
  for (const OpcodeSpec& spec : OpcodeTable()) {
    for (const Form& form : spec.forms.empty() ? std::vector<Form>(1) : spec.forms) {
      for (const Instruction& modified : ModifierCombinations(spec)) {
        const size_t wanted = samples.size() + (spec.op == Op::kImad ? 600 : 40);
        for (int tries = 0; tries < 2000 && samples.size() < wanted; ++tries) {
          const Instruction sample = sampler.Fill(modified, form);
          if (Encodes(sample)) samples.push_back(sample);
        }
        EXPECT_EQ(samples.size(), wanted) << spec.mnemonic << " form " << form.number;
        ++forms;
      }
    }
  }
  fmt::print("{} words of {} forms\n", samples.size(), forms);
  return samples;
}

std::vector<std::string> Disassemble(const Bytes& code) {
  const std::string input = testing::TempDir() + "/words.bin";
  WriteFiles({{input, code}});
  setenv("WORDS", input.c_str(), 1);
  EXPECT_EQ(std::system(R"("$DOORBELL_NVDISASM" --binary SM86 -raw "$WORDS" >"$WORDS.txt")"), 0);
  std::ifstream output(input + ".txt");
  std::vector<std::string> texts;
  for (std::string line; std::getline(output, line);) {
    const size_t offset_end = line.find("*/");
    if (offset_end == std::string::npos) continue;
    const size_t start = line.find_first_not_of(' ', offset_end + 2);
    texts.push_back(line.substr(start, line.find_last_not_of(" ;") + 1 - start));
  }
  return texts;
}

TEST(Nvdisasm, PrintsEveryFormAsWeDo) {
  const char* nvdisasm = std::getenv("DOORBELL_NVDISASM");
  if (nvdisasm == nullptr || *nvdisasm == 0) {
    ASSERT_EQ(std::getenv("CI"), nullptr) << "CI must have nvdisasm";
    GTEST_SKIP() << "DOORBELL_NVDISASM does not name nvdisasm; ./bazelw gets it from conda-forge";
  }
  const std::vector<Instruction> samples = SampleEveryForm();
  Bytes code;
  for (const Instruction& sample : samples) AppendBytes(code, Encode(sample));
  const std::vector<std::string> texts = Disassemble(code);
  ASSERT_EQ(texts.size(), samples.size());
  for (size_t i = 0; i < samples.size(); ++i) {
    EXPECT_EQ(Print(samples[i], i * kWordBytes), texts[i]);
    EXPECT_EQ(Decode(Encode(samples[i])), samples[i]) << texts[i];
  }
}

}  // namespace
}  // namespace doorbell::sass
