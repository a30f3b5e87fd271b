#pragma once

#include <array>

#include "program/obligation_kind.h"
#include "verify/launch/launch_traces.h"
#include "verify/launch/problem.h"

namespace doorbell::verify {

using SecondsByKind = std::array<double, kObligationNames.size()>;

// Runs the checkers that `question` asks for: on all the launch's iterations at once if that
// settles them, and otherwise case by case. If it asks for `launch`, nothing is traced unless that
// is proved; if not, that must have been proved before.
LaunchResult AnswerQuestion(LaunchTraces& traces, const Question& question, SecondsByKind& seconds);

}  // namespace doorbell::verify
