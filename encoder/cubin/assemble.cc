#include "encoder/cubin/assemble.h"

#include <algorithm>
#include <charconv>
#include <sstream>

#include "base/bytes.h"
#include "base/diagnostic.h"
#include "base/digest.h"
#include "base/files.h"
#include "encoder/cubin/format.h"
#include "encoder/cubin/sass_lines.h"
#include "encoder/sass/codec.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/operands.h"
#include "encoder/sass/parser.h"
#include "encoder/sass/scheduler.h"
#include "encoder/sass/table.h"
#include "program/target/image.h"
#include "program/target/system_function.h"

namespace doorbell::cubin {
namespace {

using Kind = SassLine::Kind;
using Lines = std::span<const SassLine>;

constexpr size_t kCodeGranule = 8;
// As in ptxas: CUDA gives more only as dynamic shared memory.
constexpr uint32_t kMaxStaticSharedBytes = 48 << 10;

[[noreturn]] void Fail(const std::string& problem) { throw Error(problem, "SASS"); }

template <typename T>
bool ReadWhole(std::string_view digits, int base, T& value) {
  const auto [end, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  return error == std::errc() && end == digits.data() + digits.size();
}

// The words of a directive, taken in turn.
class Words {
 public:
  explicit Words(const std::string& text) : stream_(text), name(Next("a name")) {}

  bool done() { return (stream_ >> std::ws).eof(); }
  std::string Next(std::string_view what) {
    std::string word;
    if (!(stream_ >> word)) Fail(fmt::format("expected {}, but found the end of the line", what));
    return word;
  }
  uint32_t Number(uint32_t most = UINT32_MAX) { return NumberIn(Next("a number"), most); }
  static uint32_t NumberIn(std::string_view word, uint32_t most = UINT32_MAX) {
    const bool is_hex = word.starts_with("0x");
    uint32_t value = 0;
    if (ReadWhole(word.substr(is_hex ? 2 : 0), is_hex ? 16 : 10, value) && value <= most) {
      return value;
    }
    Fail(fmt::format("expected a number from 0 to {}, but found '{}'", most, word));
  }
  void AppendHex(Bytes& bytes) {
    while (!done()) {
      const std::string word = Next("bytes");
      for (size_t at = 0; at < word.size(); at += 2) {
        if (word.size() % 2 != 0 || !ReadWhole(word.substr(at, 2), 16, bytes.emplace_back())) {
          Fail(fmt::format("expected pairs of hexadecimal digits, but found '{}'", word));
        }
      }
    }
  }
  void Finish() {
    if (!done()) Fail(fmt::format("{} takes no '{}'", name, Next("")));
  }

 private:
  std::istringstream stream_;

 public:
  const std::string name;
};

class KernelAssembler {
 public:
  KernelAssembler(std::string name, const Target& target)
      : target_(target), image_{std::move(name)} {}

  Image Run(Lines lines) && {
    int64_t offset = 0;
    for (const SassLine& line : lines) {
      if (line.kind == Kind::kInstruction) offset += sass::kWordBytes;
      if (line.kind == Kind::kLabel && !labels_.emplace(line.text, offset).second) {
        throw Error(fmt::format("label '{}' is already defined", line.text), "SASS", line.location);
      }
    }
    for (const SassLine& line : lines) {
      At(line.location, [&] {
        if (line.kind == Kind::kDirective) Direct(Words(line.text));
        if (line.kind == Kind::kInstruction) AddInstruction(line.text);
      });
    }
    if (code_.empty()) Fail(fmt::format("kernel {} has no instructions", image_.name));
    image_.globals = std::move(globals_);
    if (!AddressesLieInTheirData(image_)) {
      Fail("an address must lie in its bank or in the globals, and there must be globals");
    }
    Encode();
    return std::move(image_);
  }

 private:
  int64_t Label(std::string_view name) const {
    const auto found = labels_.find(name);
    if (found == labels_.end()) Fail(fmt::format("there is no label '{}'", name));
    return found->second;
  }
  uint32_t Place(Words& words) const {
    const std::string word = words.Next("an offset or a label");
    return word[0] >= '0' && word[0] <= '9' ? Words::NumberIn(word) : Label(word);
  }

  void Direct(Words words) {
    const std::string& name = words.name;
    if (name == ".registers") {
      registers_ = words.Number(target_.max_registers_per_thread);
    } else if (name == ".barriers") {
      barriers_ = words.Number(target_.max_barriers);
    } else if (name == ".shared") {
      image_.shared_bytes = words.Number(kMaxStaticSharedBytes);
    } else if (name == ".local") {
      image_.local_bytes = words.Number(kMaxLocalBytes);
    } else if (name == ".max_threads") {
      image_.max_threads = words.Number(target_.max_threads);
    } else if (name == ".block") {
      image_.required_block = Dim3{words.Number(), words.Number(), words.Number()};
    } else if (name == ".param") {
      AddParameter(words);
    } else if (name == ".bank") {
      Bytes& bank = image_.banks[words.Number(7)];
      words.AppendHex(bank);
      if (image_.banks.contains(0) || bank.size() > kMaxBankBytes) {
        Fail("a bank is numbered from 1, and holds at most 64 KiB");
      }
    } else if (name == ".globals") {
      words.AppendHex(globals_);
    } else if (name == ".address_in_bank") {
      image_.relocations.push_back({words.Number(), words.Number(), words.Number()});
    } else if (name == ".address_in_globals") {
      const uint32_t position = words.Number();
      image_.global_pointers[position] = words.Number();
    } else if (name == ".address_of_constant") {
      ConstantPointer pointer{.position = words.Number(), .offset = words.Number()};
      if (!words.done()) pointer.bank = words.Number();
      image_.constant_pointers.push_back(pointer);
    } else if (name == ".calls") {
      const std::optional<SystemFunction> function = SystemFunctionNamed(words.Next("a function"));
      if (!function) Fail("a kernel may call vprintf, __assertfail, malloc and free");
      image_.system_calls.insert(*function);
    } else if (name == ".literal") {
      image_.string_literals.insert(words.Number());
    } else if (name == ".branch_targets") {
      for (std::vector<uint32_t>& targets = image_.branch_targets[Place(words)]; !words.done();) {
        targets.push_back(Place(words));
      }
    } else {
      Fail(fmt::format("'{}' is not a directive of a kernel", name));
    }
    words.Finish();
  }

  // Unless a position is given, it follows the last, aligned to its size up to 8.
  void AddParameter(Words& words) {
    const uint32_t size = words.Number(target_.max_parameter_bytes);
    if (size == 0) Fail("a parameter has at least one byte");
    const uint32_t position = words.done()
                                  ? AlignUp(image_.parameter_bytes, std::min(size & -size, 8U))
                                  : words.Number(target_.max_parameter_bytes);
    if (position < image_.parameter_bytes) Fail("this parameter overlaps the one before");
    image_.parameters.push_back({position, size});
    image_.parameter_bytes = position + size;
    if (image_.parameter_bytes > target_.max_parameter_bytes) {
      Fail(fmt::format("parameters take at most {} bytes", target_.max_parameter_bytes));
    }
  }

  void AddInstruction(std::string_view text) {
    if (text.starts_with(".word")) return AddWord(Words(std::string(text)));
    const size_t control_end = text.starts_with('[') ? text.find(']') + 1 : 0;
    sass::Instruction in = sass::Parse(
        text.substr(control_end), code_.size() * sass::kWordBytes, target_,
        [&](std::string_view name) { return Label(name); }, descriptor_);
    const uint8_t reuse = in.control.reuse;
    if (control_end > 0) in.control = sass::ParseControl(text.substr(0, control_end));
    in.control.reuse = reuse;
    sass::Encode(in, target_);
    // nvdisasm does not show the descriptor on sm_86, so it is taken to be the last one loaded.
    if (in.uniform && in.size == sass::kB64 && in.b == sass::Const(target_.bank.descriptor)) {
      descriptor_ = in.d;
    }
    code_.push_back(in);
    given_.push_back(control_end > 0);
  }

  void AddWord(Words words) {
    const std::string bits = words.Next("a word");
    words.Finish();
    uint64_t high = 0;
    uint64_t low = 0;
    if (bits.size() != 33 || bits[16] != '_' || !ReadWhole(bits.substr(0, 16), 16, high) ||
        !ReadWhole(bits.substr(17), 16, low)) {
      Fail("a word is written as 000fc00000000000_0000000000007918, high half first");
    }
    const sass::Word word = sass::Word{high} << 64 | low;
    const std::optional<sass::Instruction> known = sass::Decode(word, target_);
    if (!known) unknown_[code_.size()] = word;
    code_.push_back(known.value_or(sass::Instruction()));
    given_.push_back(true);
  }

  void Encode() {
    const bool is_closed =
        code_.size() % kCodeGranule == 0 && given_.back() && code_.back().op == sass::Op::kNop;
    if (std::ranges::count(given_, false) > 0) {
      if (!unknown_.empty()) {
        Fail("control codes cannot be filled in beside an unknown instruction");
      }
      code_ = sass::SetControlCodes(code_, target_, given_, image_.branch_targets);
    }
    if (!is_closed) sass::AppendEnding(code_);
    for (size_t at = 0; at < code_.size(); ++at) {
      const sass::Instruction& in = code_[at];
      AppendBytes(image_.code, unknown_.contains(at) ? unknown_[at] : sass::Encode(in, target_));
      image_.registers = std::max<uint32_t>(image_.registers, sass::RegistersNeeded(in));
      if (in.op == sass::Op::kBar) {
        image_.barriers = std::max<uint32_t>(image_.barriers, in.barrier + 1);
      }
    }
    image_.registers =
        registers_.value_or(std::max<uint32_t>(image_.registers, sass::kReservedRegisters + 1));
    image_.barriers = barriers_.value_or(image_.barriers);
    if (image_.registers > target_.max_registers_per_thread) {
      Fail("R252 is the highest register that a kernel may use");
    }
    image_.sha256 = Sha256(image_.code);
  }

  const Target& target_;
  Image image_;
  Bytes globals_;
  std::map<std::string, int64_t, std::less<>> labels_;
  std::vector<sass::Instruction> code_;
  std::vector<bool> given_;  // Which have a control code.
  std::map<size_t, sass::Word> unknown_;
  std::optional<uint32_t> registers_;
  std::optional<uint32_t> barriers_;
  sass::Operand descriptor_ = sass::UR(4);
};

void DirectModule(Words words, Module& module) {
  if (words.name == ".target") {
    module.target = &TargetNamed(words.Next("a target"));
  } else if (words.name == ".variable") {
    ModuleVariable& variable = module.variables[words.Next("a name")];
    variable.offset = words.Number();
    variable.bytes = words.Number();
    if (!words.done()) variable.bank = words.Number();
  } else {
    Fail("expected .target, .variable, or .kernel and a name");
  }
  words.Finish();
}

void ExpectVariablesInTheirData(const Module& module, const Image& image) {
  for (const auto& [name, variable] : module.variables) {
    const auto bank = image.banks.find(variable.bank.value_or(0));
    const size_t size = !variable.bank              ? image.globals.size()
                        : bank != image.banks.end() ? bank->second.size()
                                                    : 0;
    if (size != 0 && variable.offset + variable.bytes > size) {
      Fail(fmt::format("variable {} ends past the {} bytes of its data", name, size));
    }
  }
}

}  // namespace

Module Assemble(const std::string& name, std::string_view text, const Target* target) {
  const std::shared_ptr<const SourceFile> source = MakeSource(name, text);
  const std::vector<SassLine> lines = CutIntoLines(source);
  const auto opens_kernel = [](const SassLine& line) {
    return line.kind == Kind::kDirective && Words(line.text).name == ".kernel";
  };
  Module module{target != nullptr ? target : &kSm86};
  auto line = lines.begin();
  for (; line != lines.end() && !opens_kernel(*line); ++line) {
    At(line->location, [&] { DirectModule(Words(line->text), module); });
  }
  if (line == lines.end()) throw Error("there is no .kernel", "SASS", {source, 1, 1});
  while (line != lines.end()) {
    const auto end = std::find_if(line + 1, lines.end(), opens_kernel);
    At(line->location, [&] {
      Words words(line->text);
      const std::string kernel = words.Next("the kernel's name");
      words.Finish();
      if (std::ranges::count(module.kernels, kernel, &Image::name) > 0) {
        Fail(fmt::format("kernel {} is already defined", kernel));
      }
      module.kernels.push_back(KernelAssembler(kernel, *module.target).Run({line + 1, end}));
      ExpectVariablesInTheirData(module, module.kernels.back());
    });
    line = end;
  }
  return module;
}

Module AssembleFile(const std::string& path, const Target* target) {
  return Assemble(path, AsText(ReadFile(path, kSassBytesLimit)), target);
}

}  // namespace doorbell::cubin
