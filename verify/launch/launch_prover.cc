#include "verify/launch/launch_prover.h"

#include "base/build_id.h"
#include "base/bytes.h"
#include "base/parallel.h"
#include "program/expr/work_limit.h"
#include "verify/launch/stored_form.h"
#include "verify/solve/out_of_budget.h"
#include "verify/solve/query_listener.h"
#include "verify/trace/trace.h"
#include "verify/trace/trace_text.h"

namespace doorbell::verify {
namespace {

// Whoever is shown queries or traces must be shown all of them, and in the same order each time.
bool IsWatched(const ProofOptions& options) {
  return QueryListener::Newest() != nullptr || options.on_trace;
}

}  // namespace

// Without a build id, this build's results could not be told from another's.
LaunchProver::LaunchProver(ProofOptions options)
    : options_(std::move(options)),
      cache_(IsWatched(options_) || OwnBuildId().empty() ? "" : options_.cache_directory) {
  if (options_.threads == 0) options_.threads = CountCores();
  if (IsWatched(options_)) options_.threads = 1;
}

const LaunchProver::DigestedCode& LaunchProver::Introduce(std::shared_ptr<const Image> image,
                                                          const Target& target) {
  const auto [entry, is_new] = codes_.try_emplace(DigestOf(*image, target));
  if (is_new) entry->second = std::make_shared<KernelCode>(std::move(image), target);
  return *entry;
}

LaunchProver::Subject& LaunchProver::Introduce(const DigestedCode& code, LaunchInputs inputs,
                                               const std::string& purpose) {
  LaunchProblem problem{code.second, std::move(inputs), solver_budget_, options_.launch_budget};
  const std::string digest = DigestOf(problem, code.first);
  std::unique_ptr<Subject>& subject = subjects_[digest];
  if (subject) return *subject;
  LaunchTraces::Listener show;
  if (options_.on_trace) {
    show = [this, purpose](const Trace& trace) {
      options_.on_trace("# " + purpose + "\n" + ToText(trace));
    };
  }
  subject = std::make_unique<Subject>(
      digest, LaunchTraces(std::move(problem), solver_, purpose, std::move(show)));
  return *subject;
}

LaunchProver::Job& LaunchProver::Ask(Subject& subject, const Question& question) {
  const auto [entry, is_new] = jobs_.try_emplace(DigestOf(question, subject.digest));
  if (is_new) {
    entry->second = {&subject, question};
    waiting_.push_back(&*entry);
  }
  return entry->second;
}

void LaunchProver::AnswerAll() {
  const auto waiting = std::exchange(waiting_, {});
  Report([&](ProofProgress& progress) { progress.total += waiting.size(); });
  ForEachInParallel(waiting.size(), options_.threads, [&](size_t index) {
    auto& [digest, job] = *waiting[index];
    const std::string& kernel = job.subject->traces.problem().code->image().name;
    Report([&](ProofProgress& progress) { progress.kernel = kernel; });
    Do(digest, job);
    Report([](ProofProgress& progress) { ++progress.done; });
  });
}

void LaunchProver::Do(const std::string& digest, Job& job) {
  const std::string key = digest + SolverVersion() + OwnBuildId();
  const std::optional<Bytes> stored = cache_.Find(key);
  if (std::optional<LaunchResult> result = stored ? ReadResult(key, *stored) : std::nullopt) {
    job.result = std::move(*result);
    return;
  }
  {
    const std::lock_guard lock(job.subject->mutex);
    // Comparing accesses pair by pair can take minutes without a single query.
    constexpr uint64_t kTermsPerUnit = 2;
    std::optional<WorkLimit> limit;
    if (options_.launch_budget) {
      limit.emplace(*options_.launch_budget * kTermsPerUnit, std::string(kOutOfBudget));
    }
    job.result = AnswerQuestion(job.subject->traces, job.question, job.seconds);
  }
  // A query that the clock stopped might have ended on another day.
  if (cache_.is_on() && job.result.stops == 0) cache_.Keep(key, Stored(key, job.result));
}

void LaunchProver::Report(const std::function<void(ProofProgress&)>& change) {
  if (!options_.progress) return;
  const std::lock_guard lock(progress_mutex_);
  change(progress_);
  options_.progress(progress_);
}

}  // namespace doorbell::verify
