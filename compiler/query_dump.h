#pragma once

#include <filesystem>
#include <string>

#include "verify/solve/query_listener.h"

namespace doorbell {

// Whether a dump into `directory` would remove or replace the file. Not if `directory` is empty.
bool IsQueryFile(const std::string& path, const std::string& directory);

// While one lives, each query that Z3 is asked goes to query-000001.smt2 and so on in `directory`,
// in place of those of an earlier dump. Throws Error.
class QueryDump : private verify::QueryListener {
 public:
  explicit QueryDump(const std::string& directory);

 private:
  void OnQuery(const std::string& script) override;

  std::filesystem::path directory_;
  int count_ = 0;
};

}  // namespace doorbell
