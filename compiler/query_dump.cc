#include "compiler/query_dump.h"

#include <fnmatch.h>

#include "base/bytes.h"
#include "base/diagnostic.h"
#include "base/files.h"
#include "base/paths.h"

namespace doorbell {
namespace {

namespace fs = std::filesystem;

bool HasQueryName(const fs::path& file) {
  return fnmatch("query-+([0-9]).smt2", file.filename().c_str(), FNM_EXTMATCH) == 0;
}

}  // namespace

bool IsQueryFile(const std::string& path, const std::string& directory) {
  const auto is_in_dump = [&](const fs::path& file) {
    return HasQueryName(file) && IdentityOf(file) == IdentityOf(directory / file.filename());
  };
  return !directory.empty() && (is_in_dump(path) || is_in_dump(FollowLinks(path)));
}

QueryDump::QueryDump(const std::string& directory) : directory_(directory) {
  try {
    fs::create_directories(directory_);
    for (const fs::path& file : fs::directory_iterator(directory_)) {
      if (HasQueryName(file)) fs::remove(file);
    }
  } catch (const fs::filesystem_error& error) {
    throw Error(fmt::format("cannot write queries to '{}': {}", directory, error.code().message()),
                "FILE");
  }
}

void QueryDump::OnQuery(const std::string& script) {
  WriteFiles({{directory_ / fmt::format("query-{:06}.smt2", ++count_), AsBytes(script)}});
}

}  // namespace doorbell
