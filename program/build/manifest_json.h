// A build's manifest, and the two files that format 2 has beside the components.
#pragma once

#include "base/bytes.h"
#include "program/build/manifest.h"
#include "program/target/image.h"

namespace doorbell {

std::string ManifestToJson(const Manifest& manifest);
// Throws Error for anything but an unaltered manifest of a known format.
Manifest ManifestFromJson(std::string_view text);

// Both are CBOR.
Bytes EncodeImages(const std::vector<Image>& images);
Bytes EncodeLaunches(const std::vector<ListedLaunch>& launches);

// Gives the build its images and launches. Throws Error unless they suit its manifest.
void DecodeAttachments(ByteView images, ByteView launches, Build& build);

}  // namespace doorbell
