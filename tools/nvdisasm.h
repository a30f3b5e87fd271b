#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "program/target/target.h"

namespace doorbell::tools {

// The lines that the nvdisasm which DOORBELL_NVDISASM names prints for a file. Throws Error.
std::vector<std::string> RunNvdisasm(std::string_view options, ByteView file);

// What it prints for each word.
std::vector<std::string> Nvdisasm(ByteView code, const Target& target);

}  // namespace doorbell::tools
