#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "encoder/cubin/kernel_source.h"
#include "encoder/cubin/load.h"
#include "plan/evaluator.h"
#include "plan/mistakes.h"
#include "plan/number.h"
#include "plan/overrides.h"
#include "plan/signature.h"
#include "plan/syntax.h"
#include "program/entry.h"
#include "program/program.h"
#include "program/tunable.h"

namespace doorbell {

// Turns a parsed plan into calls of a Builder, for one choice of its tunables. A Sentence is a
// statement as it was written, and to Say one is to make its calls.
class Elaborator {
 public:
  using Expression = plan::Expression;
  using Sentence = plan::Sentence;

  // `choices` has an index for each tunable in turn, and any that it lacks is 0. With none at all,
  // each tunable takes its default or its override.
  Elaborator(const Overrides& overrides, std::optional<std::vector<size_t>> choices,
             cubin::KernelLoader& kernels)
      : overrides_(overrides), choices_(std::move(choices)), kernels_(kernels), values_(builder_) {}

  // Throws the `mistakes` found so far, with any more that it finds.
  Program Run(const std::vector<Sentence>& sentences, plan::Mistakes mistakes);
  // If Run threw, these two hold what it had met by then.
  const std::vector<Tunable>& tunables() const { return tunables_; }
  const std::set<std::string>& overridden() const { return overridden_; }

 private:
  // A kernel or a proc.
  struct Callable {
    const Sentence* declaration;
    size_t horizon;  // It sees the names that the top level had by then.
    std::optional<ImportedKernel> kernel;
  };
  using Arguments = std::vector<const Expression*>;

  // In elaborator.cc.
  void Say(const Sentence& s);
  void SayOrNoteMistake(const Sentence& s);
  void SayBlock(const std::vector<Sentence>& block);
  void ChooseTarget(const std::vector<Sentence>& sentences);
  void ExpectTopLevel(const Sentence& s) const;
  Number Overridable(const Sentence& s);
  void DefineConstant(const Sentence& s);
  void DefineTunable(const Sentence& s);
  void DeclareBuffer(const Sentence& s);
  void DeclareParam(const Sentence& s);
  void Flatten(const Expression& value, std::vector<Number>& numbers);
  std::string LoopName(std::string_view written);
  void For(const Sentence& s);

  // In calls.cc.
  void DeclareCallable(const Sentence& s);
  ImportedKernel Import(const Sentence& s);
  KernelParameter ParameterOf(const Expression& written, std::string name = {});
  // What the `from`, `symbol` and `flags` of a kernel or a buffer say.
  static KernelSource SourceOf(const Sentence& s);
  void Call(const Sentence& s);
  void CallBuiltIn(const Expression& call);
  void CallProc(const Callable& proc, const Expression& call);
  void CallKernel(const Callable& kernel, const Sentence& s);
  Dims DimsOf(const Expression& expression);
  // `parameter` is null where the argument has none, which the Builder then reports.
  KernelArgument ArgumentOf(const Expression& expression, const KernelParameter* parameter);
  Condition Precondition(const Callable& kernel, const Expression& condition,
                         const LaunchOptions& options, const std::vector<KernelArgument>& given);

  const Overrides& overrides_;
  std::optional<std::vector<size_t>> choices_;
  cubin::KernelLoader& kernels_;
  plan::Mistakes mistakes_;
  Builder builder_;
  Evaluator values_;
  std::vector<Tunable> tunables_;
  std::set<std::string> overridden_;
  std::map<std::string_view, Callable> callables_;
  std::vector<const Callable*> open_procs_;
  int open_blocks_ = 0;
  size_t inlined_parts_ = 0;
  bool has_target_ = false;
};

}  // namespace doorbell
