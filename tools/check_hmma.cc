// Compares the simulator's HMMA with results captured from a GPU.
//
//   check_hmma DIR
//
// DIR holds f16 a.npy and b.npy, [N, 16], and f32 c.npy and d.npy, [N], with d = dot(a, b) + c.
#include <cstdio>

#include "base/tensor_files.h"
#include "sim/hmma.h"

namespace doorbell {
namespace {

Tensor ReadVectors(const std::string& path, const TensorType& type) {
  Tensor tensor = ReadTensor(path);
  if (tensor.type != type) {
    throw Error(fmt::format("'{}' is not {}", path, type.ToString()), "TENSOR");
  }
  return tensor;
}

// As element (0, 0) of one instruction.
uint32_t ThroughFragments(const uint8_t* a_row, const uint8_t* b_row, uint32_t c_word) {
  std::array<sim::Register, 4> a{};
  std::array<sim::Register, 2> b{};
  std::array<sim::Register, 4> c{};
  for (const size_t half : {0, 1}) {
    std::memcpy(a[2 * half].data(), a_row + 16 * half, 16);
    std::memcpy(b[half].data(), b_row + 16 * half, 16);
  }
  c[0][0] = c_word;
  return sim::Hmma(a, b, c)[0][0];
}

int Run(const std::string& directory) {
  const int64_t rows = std::ssize(ReadTensor(directory + "/d.npy").data) / 4;
  const Tensor a = ReadVectors(directory + "/a.npy", {ElementType::kF16, {rows, 16}});
  const Tensor b = ReadVectors(directory + "/b.npy", {ElementType::kF16, {rows, 16}});
  const Tensor c = ReadVectors(directory + "/c.npy", {ElementType::kF32, {rows}});
  const Tensor d = ReadVectors(directory + "/d.npy", {ElementType::kF32, {rows}});
  int64_t matches = 0;
  for (int64_t row = 0; row < rows; ++row) {
    const auto c_word = Load<uint32_t>(&c.data[4 * row]);
    const auto captured = Load<uint32_t>(&d.data[4 * row]);
    const uint8_t* a_row = &a.data[32 * row];
    const uint8_t* b_row = &b.data[32 * row];
    if (ThroughFragments(a_row, b_row, c_word) == captured &&
        sim::TensorDot(Load<sim::Halves>(a_row), Load<sim::Halves>(b_row), c_word) == captured) {
      ++matches;
    }
  }
  fmt::print("{} of {} captured HMMA results match bit for bit\n", matches, rows);
  return rows > 0 && matches == rows ? 0 : 1;
}

}  // namespace
}  // namespace doorbell

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw doorbell::Error("usage: check_hmma DIR", "USAGE");
    return doorbell::Run(argv[1]);
  } catch (const doorbell::Error& error) {
    std::fputs(error.Render().c_str(), stderr);
    return 2;
  }
}
