// The directory of a recording. A hidden file there lists what was written, with digests, so that a
// later recording can tell those files from a user's own and from ones that a user has edited.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "base/bytes.h"

namespace doorbell::recorder {

inline constexpr char kPlanFile[] = "run.plan";
inline constexpr char kReplayFile[] = "replay";

// Throws Error if a recording there is sure to fail, or to lose a user's work.
void ExpectRoomForRecording(const std::filesystem::path& directory);

// Replaces any earlier recording by `files`, whose paths are relative. Other files stay. Throws
// Error, and then leaves the directory as it was.
void WriteRecording(const std::filesystem::path& directory,
                    const std::map<std::string, Bytes>& files);

}  // namespace doorbell::recorder
