#include "compiler/simulator.h"

#include <algorithm>
#include <random>

#include "base/floats.h"
#include "sim/gpu.h"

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

std::vector<SiteProfile> ProfileOf(const Manifest& manifest, const sim::Execution& execution) {
  std::vector<SiteProfile> profile;
  for (const SiteLabel& site : manifest.sites) profile.push_back({site});
  for (size_t launch = 0; launch < execution.sites.size(); ++launch) {
    if (execution.sites[launch] >= profile.size() ||
        StartReportOffset(launch + 1) > execution.semaphores.size()) {
      throw Fault(fmt::format("launch {} has no place in the profile", launch));
    }
    const uint8_t* reports = &execution.semaphores[StartReportOffset(launch)];
    SiteProfile& share = profile[execution.sites[launch]];
    ++share.launches;
    share.warp_instructions +=
        Load<uint64_t>(reports + kReportBytes + 8) - Load<uint64_t>(reports + 8);
  }
  std::erase_if(profile, [](const SiteProfile& share) { return share.launches == 0; });
  return profile;
}

}  // namespace

Simulator::Simulator(Build build) : build_(std::move(build)), memory_(build_.manifest) {}

void Simulator::Write(const std::string& name, const Tensor& tensor) {
  const PlacedBuffer& placed = Named(name);
  const Role role = placed.buffer.role;
  if (role != Role::kInput && role != Role::kWeight && role != Role::kState) {
    throw Error(fmt::format("{} {} cannot be given; only an input, a weight or a state can",
                            NameOf(role), name),
                "TENSOR");
  }
  ExpectToFit(name, tensor);
  std::ranges::copy(tensor.data, memory_.Of(placed).begin());
  written_.insert(name);
}

void Simulator::ExpectToFit(const std::string& name, const Tensor& tensor) const {
  const PlacedBuffer& placed = Named(name);
  const auto& [element, shape] = placed.buffer.type;
  const bool same_element =
      tensor.type.element == element ||
      (element == ElementType::kBF16 && tensor.type.element == ElementType::kU16);
  if (!same_element || tensor.type.shape != shape) {
    throw Error(fmt::format("{} {} is {}, but the tensor is {}: {}", NameOf(placed.buffer.role),
                            name, placed.buffer.type.ToString(), tensor.type.ToString(),
                            same_element ? "the shapes differ"
                                         : "the element types differ; " + Cure(element)),
                "TENSOR");
  }
  if (tensor.data.size() != placed.region().bytes) {
    throw Error(fmt::format("the tensor for {} holds {} bytes, not {}", name, tensor.data.size(),
                            placed.region().bytes),
                "TENSOR");
  }
}

void Simulator::FillRandomly(uint64_t seed) {
  for (const PlacedBuffer& placed : build_.manifest.buffers) {
    if (!IsMissing(placed.buffer)) continue;
    // By name, so that giving one buffer does not change the others.
    std::vector<uint32_t> key(placed.buffer.name.begin(), placed.buffer.name.end());
    key.insert(key.end(), {static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32)});
    std::seed_seq sequence(key.begin(), key.end());
    std::mt19937_64 random(sequence);
    const ElementType type = placed.buffer.type.element;
    const std::span<uint8_t> bytes = memory_.Of(placed);
    for (size_t at = 0; at < bytes.size(); at += SizeOf(type)) {
      const uint64_t bits =
          IsFloat(type) ? EncodeFloat(static_cast<double>(random() >> 11) * 0x1p-52 - 1, type)
                        : random();
      std::memcpy(&bytes[at], &bits, SizeOf(type));
    }
    written_.insert(placed.buffer.name);
  }
}

std::vector<SiteProfile> Simulator::Run() {
  for (const auto& [buffer, base] : build_.manifest.buffers) {
    if (IsMissing(buffer)) {
      throw Error(fmt::format("{} {} : {} has not been given", NameOf(buffer.role), buffer.name,
                              buffer.type.ToString()),
                  "TENSOR");
    }
  }
  const sim::Execution execution = sim::Submit(build_, memory_);
  return build_.manifest.profiled ? ProfileOf(build_.manifest, execution)
                                  : std::vector<SiteProfile>();
}

Tensor Simulator::Read(const std::string& name) {
  ExpectReadable(name);
  const std::span<uint8_t> bytes = memory_.Of(Named(name));
  return {Named(name).buffer.type, {bytes.begin(), bytes.end()}};
}

void Simulator::ExpectReadable(const std::string& name) const {
  if (Named(name).buffer.role != Role::kTemp) return;
  throw Error(
      fmt::format("temp {} shares its memory, so it cannot be read; make it an output", name),
      "TENSOR");
}

const PlacedBuffer& Simulator::Named(const std::string& name) const {
  for (const PlacedBuffer& placed : build_.manifest.buffers) {
    if (placed.buffer.name == name) return placed;
  }
  throw Error(fmt::format("the plan has no buffer '{}'", name), "NAME");
}

bool Simulator::IsMissing(const Buffer& buffer) const {
  return (buffer.role == Role::kInput || buffer.role == Role::kWeight) &&
         !written_.contains(buffer.name);
}

}  // namespace doorbell
