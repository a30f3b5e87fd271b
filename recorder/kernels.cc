#include "recorder/kernels.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/bytes.h"
#include "base/floats.h"
#include "base/int.h"
#include "program/target/image.h"

namespace doorbell::recorder {
namespace {

// Fewer floats than this may be multiples of one by chance.
constexpr size_t kFewestMultiples = 6;

const journal::Address* PointerAt(const journal::Launched& launch, uint32_t position) {
  const auto found = std::ranges::find(launch.pointers, position, &journal::Pointer::position);
  return found == launch.pointers.end() ? nullptr : &found->target;
}

uint64_t BitsOf(const Field& field, const journal::Launched& launch) {
  return LoadUnsigned(&launch.parameters[field.position], SizeOf(field.type));
}

// The integer that a plan must multiply `unit` by to get these bits, if there is one.
std::optional<int64_t> FactorOf(uint64_t bits, ElementType type, double unit) {
  const double factor = std::round(DecodeFloat(bits, type) / unit);
  if (!(std::abs(factor) < 0x1p31)) return std::nullopt;
  const auto whole = static_cast<int64_t>(factor);
  if (EncodeFloat(static_cast<double>(whole) * unit, type) != bits) return std::nullopt;
  return whole;
}

// Finds `dt` from the values of `i * dt`. It is sought among the short decimals near their spacing.
std::optional<double> FindUnit(const std::set<uint64_t>& all_bits, ElementType type) {
  if (all_bits.size() < kFewestMultiples) return std::nullopt;
  std::vector<double> values;
  double smallest = HUGE_VAL;
  for (const uint64_t bits : all_bits) {
    const double value = values.emplace_back(DecodeFloat(bits, type));
    if (value != 0) smallest = std::min(smallest, std::abs(value));
  }
  const auto [least, most] = std::ranges::minmax(values);
  const double spacing = (most - least) / static_cast<double>(values.size() - 1);
  std::vector<double> candidates;
  for (int digits = 1; digits <= 15; ++digits) {
    double unit = 0;
    if (!absl::SimpleAtod(fmt::format("{:.{}g}", spacing, digits), &unit)) return std::nullopt;
    candidates.insert(candidates.end(), {unit, DecodeFloat(EncodeFloat(unit, type), type)});
  }
  candidates.push_back(smallest);
  for (const double unit : candidates) {
    const auto is_multiple = [&](uint64_t bits) { return FactorOf(bits, type, unit).has_value(); };
    if (std::ranges::all_of(all_bits, is_multiple)) return unit;
  }
  return std::nullopt;
}

size_t RankOf(const std::array<uint32_t, 3>& extents) {
  return extents[2] != 1 ? 3 : extents[1] != 1 ? 2 : 1;
}

std::string ExtentsText(const std::vector<std::string>& extents) {
  return extents.size() == 1 ? extents[0] : fmt::format("({})", fmt::join(extents, ", "));
}

// Whether the launch wrote the buffer, although each of its pointers into it is to const.
bool WritesThroughConst(const std::vector<Parameter>& signature, const journal::Launched& launch,
                        uint64_t buffer) {
  for (const Parameter& parameter : signature) {
    for (const Field& field : parameter.fields) {
      const journal::Address* target = PointerAt(launch, field.position);
      if (target != nullptr && target->allocation == buffer && !field.is_const) return false;
    }
  }
  return std::ranges::count(launch.written, buffer) != 0;
}

// "d_input" gives "input": in a plan, all buffers are on the device.
std::string WithoutDevicePrefix(const std::string& name) {
  for (const std::string_view prefix : {"d_", "g_", "dev_"}) {
    if (name.starts_with(prefix) && name.size() > prefix.size()) return name.substr(prefix.size());
  }
  return name;
}

std::string WithoutKernelSuffix(const std::string& name) {
  for (const std::string_view suffix : {"_kernel", "Kernel"}) {
    if (name.ends_with(suffix) && name != suffix) {
      return name.substr(0, name.size() - suffix.size());
    }
  }
  return name;
}

}  // namespace

Kernels::Kernels(const Run& run, const Sources& sources, NamePool& names) : run_(run) {
  for (const RunModule& module : run.modules) symbols_.push_back(KernelNamesOf(module.contents));
  std::vector<std::vector<const journal::Launched*>> launches(run.kernels.size());
  ForEachStep<journal::Launched>(
      run, [&](const journal::Launched& launch) { launches[launch.kernel].push_back(&launch); });
  for (size_t kernel = 0; kernel < launches.size(); ++kernel) {
    Declare(kernel, launches[kernel], sources, names);
  }
}

void Kernels::Declare(size_t kernel, const std::vector<const journal::Launched*>& launches,
                      const Sources& sources, NamePool& names) {
  const Image& image = *run_.kernels[kernel].image;
  const std::vector<CppParameter> declared = DeclaredParameters(image, sources);
  const std::string stem = KernelStem(image.name, symbols_[run_.kernels[kernel].module]);
  std::set<uint32_t> possible;  // Where a zero is a null pointer.
  for (size_t i = 0; i < declared.size(); ++i) {
    const auto [position, size, is_restricted] = image.parameters[i];
    if (declared[i].type.is_pointer && size == sizeof(uint64_t)) possible.insert(position);
  }
  for (const journal::Launched* launch : launches) {
    for (const journal::Pointer& pointer : launch->pointers) possible.insert(pointer.position);
  }
  std::map<std::set<uint32_t>, size_t> by_pointers;
  for (const journal::Launched* launch : launches) {
    std::set<uint32_t> pointers = possible;
    std::erase_if(pointers, [&](uint32_t position) {
      return PointerAt(*launch, position) == nullptr &&
             Load<uint64_t>(&launch->parameters[position]) != 0;
    });
    const auto [found, is_new] = by_pointers.emplace(std::move(pointers), declarations_.size());
    if (is_new) declarations_.push_back({kernel, names.Claim(stem)});
    declarations_[found->second].launches.push_back(launch);
    declaration_of_[launch] = found->second;
  }
  for (const auto& [pointers, index] : by_pointers) {
    Declaration& declaration = declarations_[index];
    std::vector<ByteView> samples;
    for (const journal::Launched* launch : declaration.launches) {
      samples.push_back(launch->parameters);
      declaration.grid_rank = std::max(declaration.grid_rank, RankOf(launch->grid));
    }
    declaration.signature = MakeSignature(image, declared, pointers, samples);
    SettleNumbers(declaration);
  }
}

void Kernels::SettleNumbers(Declaration& declaration) {
  for (Parameter& parameter : declaration.signature) {
    for (Field& field : parameter.fields) {
      if (field.is_pointer || !IsFloat(field.type)) continue;
      std::set<uint64_t> all_bits;
      for (const auto* launch : declaration.launches) all_bits.insert(BitsOf(field, *launch));
      const auto is_nan = [&](uint64_t bits) { return std::isnan(DecodeFloat(bits, field.type)); };
      if (std::ranges::any_of(all_bits, is_nan)) {
        // A plan cannot write every NaN, but it can pass the bits.
        field.type = UnsignedOfSize(SizeOf(field.type));
      } else if (const std::optional<double> unit = FindUnit(all_bits, field.type)) {
        declaration.units[field.position] = *unit;
      }
    }
  }
}

std::vector<BufferHint> Kernels::Hints() const {
  std::vector<BufferHint> hints(run_.buffers.size());
  std::vector<bool> is_named(hints.size());
  ForEachStep<journal::Launched>(run_, [&](const journal::Launched& launch) {
    const Declaration& declaration = declarations_[declaration_of_.at(&launch)];
    for (const Parameter& parameter : declaration.signature) {
      for (const Field& field : parameter.fields) {
        const journal::Address* target = PointerAt(launch, field.position);
        if (target == nullptr) continue;
        BufferHint& hint = hints[target->allocation];
        if (!hint.type && !field.is_guess) hint.type = field.type;
        if (parameter.is_named && !is_named[target->allocation]) {
          hint.name = WithoutDevicePrefix(parameter.name);
          is_named[target->allocation] = true;
        }
        if (hint.name.empty()) {
          hint.name = WithoutKernelSuffix(declaration.name) + "_" + parameter.name;
        }
      }
    }
  });
  return hints;
}

void Kernels::SettlePointers(const Buffers& buffers) {
  for (Declaration& declaration : declarations_) {
    for (Parameter& parameter : declaration.signature) {
      for (Field& field : parameter.fields) {
        for (const journal::Launched* launch : declaration.launches) {
          const journal::Address* target = PointerAt(*launch, field.position);
          if (target == nullptr) continue;
          const size_t buffer = target->allocation;
          if (std::exchange(field.is_guess, false)) field.type = buffers.at(buffer).type.element;
          // `at` counts whole elements.
          if (target->offset % SizeOf(field.type) != 0) field.type = ElementType::kU8;
          if (field.is_const && WritesThroughConst(declaration.signature, *launch, buffer)) {
            field.is_const = false;
          }
        }
      }
    }
  }
}

std::string Kernels::Declarations(const std::vector<std::string>& files) const {
  std::string text;
  for (const Declaration& declaration : declarations_) {
    const auto& [module, image] = run_.kernels[declaration.kernel];
    text += KernelDeclaration(declaration.name, declaration.signature, files[module], image->name,
                              symbols_[module]);
  }
  return text;
}

std::string Kernels::NumberPattern(const Declaration& declaration, const Field& field,
                                   const journal::Launched& launch, std::vector<int64_t>& values) {
  const uint64_t bits = BitsOf(field, launch);
  if (const auto unit = declaration.units.find(field.position); unit != declaration.units.end()) {
    values.push_back(FactorOf(bits, field.type, unit->second).value());
    const auto unit_bits = std::bit_cast<uint64_t>(unit->second);
    return fmt::format("{} * {}", kFactorHole, NumberText(unit_bits, ElementType::kF64).value());
  }
  const bool is_signed = !IsFloat(field.type) && RangeOf(field.type).least < 0;
  const Int value = is_signed ? WrapSigned(bits, 8 * SizeOf(field.type)) : Int(bits);
  if (IsFloat(field.type) || Abs(value) >= kValueLimit) return NumberText(bits, field.type).value();
  values.push_back(value.As<int64_t>());
  return {kNumberHole};
}

Statement Kernels::StatementOf(const journal::Launched& launch, const Buffers& buffers) const {
  const Declaration& declaration = declarations_[declaration_of_.at(&launch)];
  std::vector<int64_t> values(launch.grid.begin(), launch.grid.begin() + declaration.grid_rank);
  const std::vector<std::string> grid(values.size(), {kNumberHole});
  std::vector<std::string> block(RankOf(launch.block));
  for (size_t i = 0; i < block.size(); ++i) block[i] = std::to_string(launch.block[i]);
  std::vector<std::string> arguments;
  for (const Parameter& parameter : declaration.signature) {
    std::vector<std::string> fields;
    for (const Field& field : parameter.fields) {
      if (!field.is_pointer) {
        fields.push_back(NumberPattern(declaration, field, launch, values));
      } else if (const journal::Address* target = PointerAt(launch, field.position)) {
        fields.push_back(buffers.WholeAs(target->allocation, field.type) + kAtHole);
        values.push_back(target->offset / SizeOf(field.type));
      } else {
        fields.emplace_back("null");
      }
    }
    arguments.push_back(ArgumentText(parameter, fields));
  }
  const std::string shared =
      launch.shared_bytes == 0 ? "" : fmt::format(", {}", launch.shared_bytes);
  return {fmt::format("{}<<<{}, {}{}>>>({})", declaration.name, ExtentsText(grid),
                      ExtentsText(block), shared, fmt::join(arguments, ", ")),
          std::move(values)};
}

}  // namespace doorbell::recorder
