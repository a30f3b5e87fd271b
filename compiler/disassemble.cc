#include "compiler/disassemble.h"

#include "base/bytes.h"
#include "encoder/cubin/listing.h"
#include "encoder/submit/method_reader.h"
#include "encoder/submit/methods.h"
#include "encoder/submit/qmd.h"
#include "encoder/submit/qmd_layout.h"
#include "encoder/submit/qmd_reader.h"
#include "program/target/image.h"
#include "program/target/target.h"

namespace doorbell {
namespace {

void PrintKernel(const Build& build, const PlacedKernel& kernel, std::ostream& out) {
  const Telemetry& t = kernel.telemetry;
  out << fmt::format("kernel {} at {:#x}, SHA-256 {}\n", kernel.name, kernel.code.base,
                     kernel.sha256)
      << fmt::format(
             "  {} instructions and {} in support, {} bytes, {} registers, {} shared bytes\n",
             t.instructions, t.support_instructions, kernel.code.bytes, kernel.registers,
             kernel.shared_bytes)
      << fmt::format("  {} loads, {} stores, {} conversions, {} HMMAs\n", t.loads, t.stores,
                     t.conversions, t.hmmas)
      << cubin::PrintCode(submit::Fetch(build, &Build::program, kernel.code),
                          *build.manifest.target)
      << '\n';
}

void PrintQmd(const Build& build, uint64_t address, std::ostream& out) {
  const Target& target = *build.manifest.target;
  const submit::QmdLayout& layout = submit::QmdLayoutOf(target);
  const ByteView bytes = submit::Fetch(build, &Build::qmd, {address, layout.bytes});
  out << fmt::format("    QMD at {:#x}\n", address);
  for (const submit::QmdField& field : layout.fields) {
    const uint32_t value = submit::ReadField(bytes, field);
    // Most banks are not bound.
    if (value == 0 && field.name.starts_with("CONSTANT_BUFFER")) continue;
    out << fmt::format("      {} = {:#x}\n", field.name, value);
  }
  const ByteView bank = submit::Fetch(build, &Build::qmd, submit::ReadQmd(target, bytes).banks[0]);
  for (size_t offset = 0; offset < bank.size(); offset += 4) {
    if (const auto word = Load<uint32_t>(&bank[offset]); word != 0) {
      out << fmt::format("      c[0x0][{:#x}] = {:#x}\n", offset, word);
    }
  }
}

bool IsFollowedByNop(const Build& build, const submit::MethodCall& call) {
  const uint64_t next = call.address + sizeof(uint32_t) - build.manifest.regions.pushbuffer.base;
  return next + sizeof(uint32_t) <= build.pushbuffer.size() &&
         Load<uint32_t>(&build.pushbuffer[next]) == 0;
}

}  // namespace

void Disassemble(const Build& build, std::ostream& out) {
  for (const PlacedKernel& kernel : build.manifest.kernels) PrintKernel(build, kernel, out);
  uint64_t announced = 0;
  submit::ReadMethods(build, [&](const submit::MethodCall& call) {
    if (call.submission >= announced) {
      out << fmt::format("submission {}, GPFIFO entry {:#018x}\n", call.submission,
                         Load<uint64_t>(&build.gpfifo[call.submission * submit::kEntryBytes]));
      announced = call.submission + 1;
    }
    out << fmt::format("  {:#x}: subchannel {}, method {:#06x} {} = {:#x}\n", call.address,
                       call.subchannel, call.method, submit::MethodName(call.method), call.value);
    if (call.method != submit::kSendPcasA) return;
    if (IsFollowedByNop(build, call)) {
      out << "    not sent: its grid is empty\n";
    } else {
      PrintQmd(build, call.value * submit::kQmdAlignment, out);
    }
  });
}

}  // namespace doorbell
