#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "program/expr/expr.h"
#include "program/verdict.h"
#include "verify/ledger/chosen_element.h"
#include "verify/ledger/evidence.h"
#include "verify/ledger/phrase.h"

namespace doorbell::verify {

// Why an obligation is not proved. A message alone converts to one.
struct Explanation {
  Explanation() = default;
  // NOLINTBEGIN(google-explicit-constructor)
  Explanation(Phrase message, std::optional<Evidence> evidence = std::nullopt,
              std::optional<Phrase> space = std::nullopt)
      : message(std::move(message)), evidence(std::move(evidence)), space(std::move(space)) {}
  Explanation(std::string message, std::optional<Evidence> evidence = std::nullopt)
      : Explanation(Phrase::Of(std::move(message)), std::move(evidence)) {}
  Explanation(const char* message) : Explanation(std::string(message)) {}
  // NOLINTEND(google-explicit-constructor)

  Phrase message;
  std::optional<Evidence> evidence;
  std::optional<Phrase> space;  // Becomes Evidence::space, once its blanks are filled.
};

// What a check found for one kind of obligation. It is `unknown` until a check says otherwise, so a
// check that is forgotten, or that gives up midway, proves nothing.
struct Result {
  static Result Proved() { return {Verdict::kProved, ""}; }
  static Result Unknown(Explanation why) { return {Verdict::kUnknown, std::move(why)}; }
  static Result Refuted(Explanation why, Assignment values = {}) {
    return {Verdict::kRefuted, std::move(why), std::move(values)};
  }

  Verdict verdict = Verdict::kUnknown;
  Explanation why = "nothing has checked it, which is a fault in doorbell";
  // The first failure, or suspected failure. A variable that is left out takes its least value.
  std::optional<Assignment> values;
  std::optional<Phrase> method;  // A note for the report, where cases were walked and not solved.
  bool fails_for_any_data = false;      // As in Obligation.
  std::vector<Result> further;          // Likewise.
  std::vector<ChosenElement> elements;  // What a suspected failure loads.
};

}  // namespace doorbell::verify
