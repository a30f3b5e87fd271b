// The two files of a build that no GPU reads. images.bin holds each kernel whole, and launches.bin
// each launch template. Both are CBOR.
#pragma once

#include <vector>

#include "base/bytes.h"
#include "program/build/manifest.h"
#include "program/target/image.h"

namespace doorbell {

Bytes EncodeImages(const std::vector<Image>& images);
Bytes EncodeLaunches(const std::vector<ListedLaunch>& launches);

// Gives the build its images and launches. Throws Error unless they agree with its manifest.
void DecodeAttachments(ByteView images, ByteView launches, Build& build);

}  // namespace doorbell
