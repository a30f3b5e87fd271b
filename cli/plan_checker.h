#pragma once

#include <future>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "cli/arguments.h"
#include "cli/result_files.h"
#include "compiler/compile.h"
#include "compiler/doorbell.h"
#include "compiler/query_dump.h"
#include "compiler/report.h"
#include "encoder/cubin/load.h"
#include "plan/sources.h"
#include "program/program.h"

namespace doorbell::cli {

// Loads and proves a command's plans. Queries are dumped, if that is asked for, while it lives.
class PlanChecker {
 public:
  explicit PlanChecker(const Arguments& arguments) : arguments_(arguments), results_(arguments) {}

  // Proves each plan, says how it went, and writes the reports that are asked for.
  std::vector<CheckedFile> CheckAll();

  const ResultFiles& results() const { return results_; }
  const cubin::KernelLoader& kernels() const { return sources_.kernels; }

 private:
  // A mistake in the plan stays in `program`. Only a result that would replace a source is thrown.
  void Load(const std::future<Program>& program) const;
  Report Prove(const std::string& path, Program program);
  CheckedFile CheckOne(const std::string& path, std::future<Program>& loaded);

  const Arguments& arguments_;
  ResultFiles results_;
  PlanSources sources_;
  std::optional<QueryDump> dump_;
  std::string traces_;  // For --dump-trace.
};

}  // namespace doorbell::cli
