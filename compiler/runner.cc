#include "compiler/runner.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/diagnostic.h"
#include "base/element_type.h"
#include "base/floats.h"
#include "base/spelling.h"
#include "base/tensor_files.h"
#include "compiler/random_fill.h"
#include "program/build/launch_list.h"
#include "program/entry.h"
#include "program/expr/expr.h"
#include "program/expr/real.h"

namespace doorbell {
namespace {

// What to do in NumPy about a tensor of another type.
std::string Cure(ElementType wanted) {
  if (wanted == ElementType::kBF16) return "save bf16 as its bits, in uint16";
  const char kind = NameOf(wanted)[0];
  return fmt::format("convert it with astype(numpy.{}{})",
                     kind == 'f'   ? "float"
                     : kind == 'i' ? "int"
                                   : "uint",
                     8 * SizeOf(wanted));
}

// An integer's value, or a float's bits.
Int ValueFor(const Param& param, const Runner::Scalar& scalar) {
  const auto* integer = std::get_if<Int>(&scalar);
  if (IsFloat(param.type)) {
    const Real real = integer != nullptr ? Real(Expr(*integer)) : std::get<double>(scalar);
    if (real.Fits(param.type)) return real.EvaluateAs(param.type);
    throw Error(fmt::format("param {} is {}, which does not fit in {}", param.name, real.Evaluate(),
                            NameOf(param.type)),
                "PARAM");
  }
  if (integer == nullptr) {
    throw Error(
        fmt::format("param {} is {}, but its value is a float", param.name, NameOf(param.type)),
        "PARAM");
  }
  ExpectInRange(param, *integer);
  return *integer;
}

std::string EntryNames(const Manifest& manifest) {
  std::string names;
  for (const Entry& entry : manifest.entries) names += (names.empty() ? "" : ", ") + entry.name;
  return names;
}

}  // namespace

Runner::Runner(Build build, const OpenDevice& open)
    : build_(std::make_unique<Build>(std::move(build))),
      device_(open(*build_)),
      snapshots_(*build_, *device_) {
  const std::vector<BuiltEntry>& entries = manifest().entries;
  for (size_t i = 0; i < entries.size(); ++i) {
    if (entries.size() == 1 || entries[i].name == "main") entry_ = i;
  }
}

void Runner::Choose(const std::string& entry) {
  const std::vector<BuiltEntry>& entries = manifest().entries;
  const auto found = std::ranges::find(entries, entry, &Entry::name);
  if (found == entries.end()) {
    throw Error(fmt::format("the plan has no entry '{}'; it has {}", entry, EntryNames(manifest())),
                "NAME");
  }
  entry_ = found - entries.begin();
}

void Runner::Write(const std::string& name, const Tensor& tensor) {
  if (NamesVariables(name)) {
    ExpectToFit(name, tensor);
    return snapshots_.Restore(tensor.data, *device_);
  }
  const size_t index = Named(name);
  const Role role = BufferAt(index).role;
  if (role != Role::kInput && role != Role::kWeight && role != Role::kState) {
    throw Error(fmt::format("{} {} cannot be given; only an input, a weight or a state can",
                            NameOf(role), name),
                "TENSOR");
  }
  ExpectToFit(name, tensor);
  if (const auto stray = FindStrayElement(BufferAt(index), tensor.data)) {
    throw Error(*stray, "TENSOR");
  }
  device_->Write(index, tensor.data);
  written_.insert(index);
}

void Runner::ExpectToFit(const std::string& name, const Tensor& tensor) const {
  if (NamesVariables(name)) {
    if (tensor.type.element == ElementType::kU8 && tensor.type.shape.size() == 1) return;
    throw Error(
        fmt::format("{} is a row of u8, but the tensor is {}", name, tensor.type.ToString()),
        "TENSOR");
  }
  const Buffer& buffer = BufferAt(Named(name));
  const auto& [element, shape] = buffer.type;
  const bool same_element =
      tensor.type.element == element ||
      (element == ElementType::kBF16 && tensor.type.element == ElementType::kU16);
  if (!same_element || tensor.type.shape != shape) {
    throw Error(fmt::format("{} {} is {}, but the tensor is {}: {}", NameOf(buffer.role), name,
                            buffer.type.ToString(), tensor.type.ToString(),
                            same_element ? "the shapes differ"
                                         : "the element types differ; " + Cure(element)),
                "TENSOR");
  }
  if (tensor.data.size() != buffer.type.bytes()) {
    throw Error(fmt::format("the tensor for {} holds {} bytes, not {}", name, tensor.data.size(),
                            buffer.type.bytes()),
                "TENSOR");
  }
}

void Runner::Set(const std::string& param, const Scalar& value) {
  bool is_known = false;
  std::vector<std::string_view> known;
  for (size_t i = 0; i < manifest().entries.size(); ++i) {
    for (const Param& declared : manifest().entries[i].params) {
      known.push_back(declared.name);
      if (declared.name != param) continue;
      is_known = true;
      if (i == entry_) ValueFor(declared, value);
    }
  }
  if (!is_known) {
    throw Error(fmt::format("no entry of the plan takes a param '{}'{}", param,
                            SuggestionFor(param, known)),
                "NAME");
  }
  scalars_.insert_or_assign(param, value);
}

void Runner::FillRandomly(uint64_t seed) {
  const ParamValues values = WithRandomParams(manifest(), ChosenEntry(), GivenParams(), seed);
  for (const Param& param : manifest().entries[ChosenEntry()].params) {
    const Int value = values.at(param.name);
    scalars_.try_emplace(param.name, IsFloat(param.type)
                                         ? Scalar(DecodeFloat(value.LowBits(), param.type))
                                         : Scalar(value));
  }
  for (const size_t index : Missing()) {
    device_->Write(index, RandomContents(BufferAt(index), seed));
    written_.insert(index);
  }
}

std::vector<SiteProfile> Runner::Run() {
  if (const std::vector<size_t> missing = Missing(); !missing.empty()) {
    const Buffer& buffer = BufferAt(missing.front());
    throw Error(fmt::format("{} {} : {} has not been given", NameOf(buffer.role), buffer.name,
                            buffer.type.ToString()),
                "TENSOR");
  }
  return device_->Run(Invoke(*build_, ChosenEntry(), GivenParams()));
}

Tensor Runner::Read(const std::string& name) {
  ExpectReadable(name);
  if (NamesVariables(name)) {
    Bytes snapshot = snapshots_.Take(*device_);
    return {{ElementType::kU8, {std::ssize(snapshot)}}, std::move(snapshot)};
  }
  return {BufferAt(Named(name)).type, device_->Read(Named(name))};
}

bool Runner::NamesVariables(const std::string& name) const {
  return name == kDeviceVariables && HasDeviceVariables();
}

bool Runner::IsState(const std::string& name) const {
  return !NamesVariables(name) && BufferAt(Named(name)).role == Role::kState;
}

void Runner::ExpectReadable(const std::string& name) const {
  if (NamesVariables(name) || BufferAt(Named(name)).role != Role::kTemp) return;
  throw Error(
      fmt::format("temp {} shares its memory, so it cannot be read; make it an output", name),
      "TENSOR");
}

size_t Runner::ChosenEntry() const {
  if (entry_) return *entry_;
  throw Error(fmt::format("choose one of the plan's entries: {}", EntryNames(manifest())), "ENTRY");
}

size_t Runner::Named(const std::string& name) const {
  bool is_elsewhere = false;
  std::vector<std::string_view> known;
  for (size_t i = 0; i < manifest().buffers.size(); ++i) {
    const Buffer& buffer = BufferAt(i);
    if (buffer.name != name) {
      known.push_back(buffer.name);
      continue;
    }
    if (!buffer.entry || buffer.entry == ChosenEntry()) return i;
    is_elsewhere = true;
  }
  throw Error(fmt::format("{} has no buffer '{}'{}",
                          is_elsewhere ? "entry " + manifest().entries[*entry_].name : "the plan",
                          name, SuggestionFor(name, known)),
              "NAME");
}

std::vector<size_t> Runner::Missing() const {
  std::vector<size_t> missing = NeededBuffers(*build_, ChosenEntry());
  std::erase_if(missing, [&](size_t i) {
    const Role role = BufferAt(i).role;
    return (role != Role::kInput && role != Role::kWeight) || written_.contains(i);
  });
  return missing;
}

ParamValues Runner::GivenParams() const {
  ParamValues values;
  for (const Param& param : manifest().entries[ChosenEntry()].params) {
    const auto given = scalars_.find(param.name);
    if (given != scalars_.end()) values[param.name] = ValueFor(param, given->second);
  }
  return values;
}

}  // namespace doorbell
