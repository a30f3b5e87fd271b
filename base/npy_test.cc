#include "base/npy.h"

#include <gmock/gmock.h>

#include "base/bytes.h"
#include "base/diagnostic.h"
#include "base/element_type.h"
#include "base/tensor.h"
#include "fixtures/errors.h"

namespace doorbell {
namespace {

using testing::HasSubstr;

std::string ErrorFor(const std::string& header, size_t data_bytes) {
  std::string file =
      std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size()) + '\0' + header;
  file.resize(file.size() + data_bytes);
  return fixtures::ErrorOf([&] { DecodeNpy(AsBytes(file)); });
}

TEST(Npy, RoundTripsAndRefusesEveryTruncation) {
  const Tensor tensor{{ElementType::kI16, {3, 1}}, {1, 2, 3, 4, 5, 6}};
  const Bytes file = EncodeNpy(tensor);
  EXPECT_EQ((file.size() - tensor.data.size()) % 64, 0);
  EXPECT_EQ(DecodeNpy(file).type, tensor.type);
  EXPECT_EQ(DecodeNpy(file).data, tensor.data);
  for (size_t size = 0; size < file.size(); ++size) {
    EXPECT_THROW(DecodeNpy(ByteView(file).first(size)), Error) << size;
  }
}

TEST(Npy, NamesWhatIsWrongWithAHeader) {
  EXPECT_EQ(ErrorFor("{'descr': '<f4', 'fortran_order': False, 'shape': ()}", 4), "no error");
  EXPECT_THAT(ErrorFor("{'descr': '<c8', 'fortran_order': False, 'shape': ()}", 8),
              HasSubstr("dtype '<c8'"));
  EXPECT_THAT(ErrorFor("{'descr': '<f4', 'fortran_order': False, 'shape': (-1,)}", 4),
              HasSubstr("bad shape"));
  EXPECT_THAT(ErrorFor("{'descr': '<f4', 'fortran_order': False}", 4), HasSubstr("no 'shape'"));
  EXPECT_THAT(ErrorFor("{'descr': '<f4', 'fortran_order': False, 'shape': (99999999999, 9)}", 4),
              HasSubstr("holds 4 bytes"));
}

}  // namespace
}  // namespace doorbell
