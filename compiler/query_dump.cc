#include "compiler/query_dump.h"

#include <fnmatch.h>

#include "base/files.h"

namespace doorbell {

namespace fs = std::filesystem;

QueryDump::QueryDump(const std::string& directory) : directory_(directory) {
  try {
    fs::create_directories(directory_);
    for (const fs::path& file : fs::directory_iterator(directory_)) {
      if (fnmatch("query-+([0-9]).smt2", file.filename().c_str(), FNM_EXTMATCH) == 0) {
        fs::remove(file);
      }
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
