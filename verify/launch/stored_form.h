// Problems and results as bytes, for digests and for the proof cache. Only the build that wrote
// them reads them, so the form may change freely.
#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"
#include "program/target/image.h"
#include "program/target/target.h"
#include "verify/launch/problem.h"

namespace doorbell::verify {

std::string DigestOf(const Image& image, const Target& target);
// `code_digest` is that of its image.
std::string DigestOf(const LaunchProblem& problem, const std::string& code_digest);
std::string DigestOf(const Question& question, const std::string& problem_digest);

// The key is part of it, so that a result that is found under another key is not taken.
Bytes Stored(const std::string& key, const LaunchResult& result);
// Nothing if the bytes are not exactly what Stored makes.
std::optional<LaunchResult> ReadResult(const std::string& key, ByteView bytes);

}  // namespace doorbell::verify
