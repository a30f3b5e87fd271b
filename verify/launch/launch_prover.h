// Answers questions about launches, each distinct one once: from the cache if it can, and otherwise
// on all cores.
//
//     Subject& launch = prover.Introduce(code, inputs, "scale, at a.plan:4");
//     Job& job = prover.Ask(launch, question);    // and so on for other launches
//     prover.AnswerAll();
//     job.result[ObligationKind::kRace]
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/file_cache.h"
#include "program/target/image.h"
#include "program/target/target.h"
#include "verify/cfg/kernel_code.h"
#include "verify/launch/answer.h"
#include "verify/launch/launch_traces.h"
#include "verify/launch/problem.h"
#include "verify/ledger/proof_options.h"
#include "verify/solve/smt.h"
#include "verify/solve/solver.h"
#include "verify/trace/launch_inputs.h"

namespace doorbell::verify {

class LaunchProver {
 public:
  // One distinct problem.
  struct Subject {
    Subject(std::string digest, LaunchTraces traces)
        : digest(std::move(digest)), traces(std::move(traces)) {}

    std::string digest;
    LaunchTraces traces;
    std::mutex mutex;  // Of the traces.
  };

  // One distinct question about a subject.
  struct Job {
    Subject* subject = nullptr;
    Question question;
    LaunchResult result;
    SecondsByKind seconds{};
  };

  // An image, with its digest.
  using DigestedCode = std::pair<const std::string, std::shared_ptr<const KernelCode>>;

  explicit LaunchProver(ProofOptions options);

  // What these three return lives as long as the prover.
  const DigestedCode& Introduce(std::shared_ptr<const Image> image, const Target& target);
  // `purpose` names the launch in dumped queries and traces, if it is the first with its problem.
  Subject& Introduce(const DigestedCode& code, LaunchInputs inputs, const std::string& purpose);
  Job& Ask(Subject& subject, const Question& question);

  // Gives a result to every job that lacks one.
  void AnswerAll();

  // For the caller's own queries, between calls of AnswerAll.
  Solver& solver() { return solver_; }

 private:
  void Do(const std::string& digest, Job& job);
  void Report(const std::function<void(ProofProgress&)>& change);

  ProofOptions options_;
  unsigned solver_budget_ = options_.solver_budget.value_or(kSolverBudget);
  Solver solver_{solver_budget_};
  FileCache cache_;
  std::map<std::string, std::shared_ptr<const KernelCode>>
      codes_;  // By digest, as the next two are.
  std::map<std::string, std::unique_ptr<Subject>> subjects_;
  std::map<std::string, Job> jobs_;
  std::vector<std::pair<const std::string, Job>*> waiting_;
  std::mutex progress_mutex_;
  ProofProgress progress_;
};

}  // namespace doorbell::verify
