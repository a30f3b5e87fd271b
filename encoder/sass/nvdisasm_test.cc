// Holds the tables against NVIDIA's disassembler, with random words from every row.
#include <random>

#include "base/bytes.h"
#include "encoder/sass/codec.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/parser.h"
#include "encoder/sass/printer.h"
#include "encoder/sass/table.h"
#include "fixtures/tools.h"
#include "program/target/target.h"
#include "tools/life_ranges.h"
#include "tools/nvdisasm.h"

namespace doorbell::sass {
namespace {

constexpr int kWordsPerRow = 40;

class Sampler {
 public:
  // Operands often sit on the edges where nvdisasm changes its spelling.
  Word Sample(const Encoding& encoding) {
    Word word = Word{random_()} << 64 | random_();
    const auto set = [&](const Bits& bits, int64_t value) {
      word = (word & ~bits.Put(-1)) | bits.Put(value);
    };
    for (const OperandSpec& spec : encoding.operands) {
      if (spec.codec == Codec::kSpecialRegister) continue;
      for (const Bits& bits : {spec.bits, spec.number_bits, spec.uniform_bits}) {
        const int64_t any = bits.Get(word);
        const int64_t aligned = any & ~(spec.kind == Operand::Kind::kConstant ? 0x8007 : 3);
        set(bits, std::array<int64_t, 7>{-1, 0, any, aligned, aligned, aligned,
                                         int64_t{1} << any % 31}[random_() % 7]);
      }
      if (spec.codec == Codec::kBranch) {
        set(spec.number_bits, 4 * (static_cast<int>(random_() % 200) - 100));
      }
    }
    constexpr Bits kScoreboardsRaised{110, 6};
    constexpr Bits kReuse{122, 4};
    set(kScoreboardsRaised, -1);
    if (random_() % 2 == 0 || encoding.op == Op::kDepbar) set(kReuse, 0);
    if (random_() % 2 == 0) set(kGuardBits, kTruePredicate);
    return encoding.fixed | (word & encoding.variable);
  }

 private:
  std::mt19937_64 random_{1};
};

std::vector<Word> WordsOfEveryRow(const Target& target) {
  Sampler sampler;
  std::vector<Word> words;
  for (const Encoding& encoding : EncodingsOf(target)) {
    int found = 0;
    for (int tries = 0; tries < 100'000 && found < kWordsPerRow; ++tries) {
      const Word word = sampler.Sample(encoding);
      if (!Decode(word, target)) continue;
      words.push_back(word);
      ++found;
    }
    EXPECT_EQ(found, kWordsPerRow) << encoding.mnemonic << ' ' << WordToString(encoding.fixed);
  }
  return words;
}

TEST(Nvdisasm, PrintsEveryRowAsWeDo) {
  DOORBELL_NEED_TOOL("DOORBELL_NVDISASM");
  for (const Target* target : kTargets) {
    Bytes code;
    for (const Word word : WordsOfEveryRow(*target)) AppendBytes(code, word);
    const std::vector<std::string> texts = tools::Nvdisasm(code, *target);
    ASSERT_EQ(texts.size() * kWordBytes, code.size());
    std::cout << target->name << ": " << texts.size() << " words of " << EncodingsOf(*target).size()
              << " rows\n";
    for (size_t offset = 0; offset < code.size(); offset += kWordBytes) {
      const auto word = Load<Word>(&code[offset]);
      const Instruction instruction = Decode(word, *target).value();
      const std::string& text = texts[offset / kWordBytes];
      EXPECT_EQ(Print(instruction, offset, *target), text);
      Instruction parsed =
          Parse(Print(instruction, offset, *target, Style::kExact), offset, *target);
      const uint8_t reuse = parsed.control.reuse;
      parsed.control = ParseControl(PrintControl(instruction.control));
      parsed.control.reuse = reuse;
      EXPECT_EQ(WordToString(Encode(parsed, *target)), WordToString(word)) << text;
    }
  }
}

TEST(Nvdisasm, MarksTheReadsAndWritesOfEveryRowAsWeDo) {
  DOORBELL_NEED_TOOL("DOORBELL_NVDISASM");
  for (const Target* target : kTargets) {
    for (const std::string& line : tools::CompareRegisterUses(WordsOfEveryRow(*target), *target)) {
      ADD_FAILURE() << target->name << ": " << line;
    }
  }
}

}  // namespace
}  // namespace doorbell::sass
