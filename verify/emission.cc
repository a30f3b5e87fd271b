#include "verify/emission.h"

#include <algorithm>

#include "base/digest.h"
#include "encoder/submit/channel_reader.h"
#include "encoder/submit/method_reader.h"
#include "verify/cursor.h"

namespace doorbell::verify {
namespace {

void Expect(bool condition, std::string_view problem) {
  if (!condition) throw Error(std::string(problem));
}

class Audit : public submit::Channel {
 public:
  Audit(const VerifiedProgram& proved, const Build& build)
      : claims_(proved.claims()), build_(build), cursor_(proved.instances()) {}

  void Launch(const submit::Qmd& qmd, const submit::Banks& banks) override {
    ExpectOfLaunch(!cursor_.done(), "is not in the plan");
    ExpectOfLaunch(ordered_ == launches_,
                   "is not ordered after the one before, with caches invalidated");
    const Instance& instance = cursor_.instance();
    const Image& image = claims_.program.images[instance.image];
    const Target& target = *claims_.program.target;
    ExpectOfLaunch(std::ranges::equal(qmd.geometry.grid, instance.grid, {}, ToExpr) &&
                       std::ranges::equal(qmd.geometry.block, instance.block, {}, ToInt),
                   "has another geometry");
    ExpectOfLaunch(qmd.registers == image.registers && qmd.barriers == image.barriers &&
                       qmd.site == instance.site && qmd.local_bytes >= image.local_bytes &&
                       qmd.shared_bytes >= image.shared_bytes + target.reserved_shared_bytes,
                   "has other resources");
    if (checked_code_.emplace(instance.image, qmd.program_address).second) {
      const ByteView code =
          submit::Fetch(build_, &Build::program,
                        {qmd.program_address, image.code.size() + target.prefetch_bytes});
      ExpectOfLaunch(std::ranges::equal(code.first(image.code.size()), image.code),
                     "runs other code");
    }
    CheckBank(qmd.geometry, banks[0], image);
    cursor_.Advance();
    ++launches_;
  }

  void WaitForIdle() override { ended_ = launches_; }
  void InvalidateData() override { ordered_ = ended_; }

  void Execute(const submit::Semaphore& semaphore) override {
    Expect((semaphore.flags & submit::kRelease) != 0, "the channel waits on a semaphore");
    if (semaphore.word.base != build_.manifest.regions.semaphores.base) return;
    Expect(semaphore.payload == ++submissions_, "a submission releases the wrong value");
    Expect((semaphore.flags & submit::kWaitFirst) != 0,
           "a submission's release does not wait for its launches");
    released_ = launches_;
  }

  void Finish() const {
    const Manifest& manifest = build_.manifest;
    Expect(cursor_.done(), fmt::format("only {} launches are sent", launches_));
    Expect(released_ == launches_, "no release follows the last launch");
    Expect(manifest.launches == launches_ && manifest.launch_references == launches_ &&
               manifest.submissions == submissions_ &&
               build_.gpfifo.size() == submissions_ * submit::kEntryBytes,
           "the manifest's counts are wrong");
  }

 private:
  static Expr ToExpr(uint32_t value) { return value; }
  static Int ToInt(uint32_t value) { return value; }

  void ExpectOfLaunch(bool condition, std::string_view problem) const {
    if (!condition) throw Error(fmt::format("launch {} {}", launches_, problem));
  }

  void CheckBank(const Geometry& geometry, ByteView bank, const Image& image) {
    const Target::Bank& layout = claims_.program.target->bank;
    ExpectOfLaunch(bank.size() >= layout.parameters + image.parameter_bytes,
                   "has too small a constant bank");
    ExpectOfLaunch(Load<Dim3>(&bank[layout.block_dim]) == geometry.block &&
                       Load<Dim3>(&bank[layout.grid_dim]) == geometry.grid,
                   "has another geometry in its constant bank");
    ExpectOfLaunch(Load<uint64_t>(&bank[layout.descriptor]) == 0,
                   "has a memory descriptor other than 0");
    parameters_.assign(bank.size() - layout.parameters, 0);
    for (const Argument& argument : cursor_.instance().arguments) {
      const uint64_t base = argument.bound ? claims_.placement.buffers[argument.bound->buffer] : 0;
      const uint64_t value = base + argument.value.Evaluate(cursor_.iteration()).LowBits();
      std::memcpy(&parameters_[argument.position], &value, SizeOf(argument.type));
    }
    ExpectOfLaunch(std::ranges::equal(bank.subspan(layout.parameters), parameters_),
                   "has other parameters");
  }

  const Claims& claims_;
  const Build& build_;
  Cursor cursor_;
  std::set<std::pair<size_t, uint64_t>> checked_code_;
  Bytes parameters_;
  // Counts of launches: sent, waited for, then made visible, and reported to the host.
  uint64_t launches_ = 0;
  uint64_t ended_ = 0;
  uint64_t ordered_ = 0;
  uint64_t released_ = 0;
  uint64_t submissions_ = 0;
};

void CheckManifest(const Claims& claims, const Build& build) {
  const Manifest& manifest = build.manifest;
  for (const auto& [name, member] : kRegions) {
    const Region& room = claims.placement.regions.*member;
    const Region& used = manifest.regions.*member;
    Expect(used.base == room.base && used.bytes <= room.bytes,
           fmt::format("the {} region is not where it was placed", name));
  }
  Expect(manifest.regions.arena == claims.placement.regions.arena,
         "the arena is not as it was placed");
  for (const auto& [name, bytes, region] : kComponents) {
    Expect((build.*bytes).size() <= (manifest.regions.*region).bytes,
           fmt::format("{}.bin overruns its region", name));
    const auto digest = manifest.sha256.find(std::string(name));
    Expect(digest != manifest.sha256.end() && digest->second == Sha256(build.*bytes),
           fmt::format("the digest of {}.bin is wrong", name));
  }
  const auto same = [](const PlacedBuffer& placed, const Buffer& b) {
    const Buffer& a = placed.buffer;
    return a.name == b.name && a.role == b.role && a.type == b.type && a.contents == b.contents;
  };
  Expect(
      std::ranges::equal(manifest.buffers, claims.program.buffers, same) &&
          std::ranges::equal(manifest.buffers, claims.placement.buffers, {}, &PlacedBuffer::base),
      "the buffers are not as they were placed");
}

}  // namespace

Obligation AuditEmission(const VerifiedProgram& proved, const Build& build) {
  try {
    Audit audit(proved, build);
    submit::ReadChannel(build, audit);
    audit.Finish();
    CheckManifest(proved.claims(), build);
    return {ObligationKind::kEmission};
  } catch (const Error& error) {
    return {ObligationKind::kEmission, {}, Verdict::kRefuted, error.what()};
  }
}

}  // namespace doorbell::verify
