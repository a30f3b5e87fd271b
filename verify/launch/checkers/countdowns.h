// A word that is 0 at the launch, and shows when all of its senders have signalled:
//
//     ticket = atomicAdd(&done[row], 1)     24 blocks send to each row's word. Whoever draws ticket
//                                           23 comes after them all
//     while (done[row] < 24);               and so does whoever reads 24
//     ready[i] = 1;  ...  while (!ready[i]);    A flag has one sender
//
// This holds because nothing else writes the word, so its value is the count of signals so far. The
// holder of the last ticket may put it back to 0: by then no signal is still to come. With any
// other first value a sender could draw that ticket early, so nothing follows unless the plan has
// shown that it is 0 (see plan/zeroed_signals.h).
#pragma once

#include <optional>
#include <vector>

#include "program/expr/expr.h"
#include "verify/launch/checkers/fence_chains.h"
#include "verify/launch/checkers/leaders.h"
#include "verify/trace/events.h"

namespace doorbell::verify {

class Countdown {
 public:
  // Nothing unless `signal` counts or raises a flag, and no other write can disturb it.
  static std::optional<Countdown> Of(const Leaders& leaders, const Access& signal);

  const Access& signal() const { return *signal_; }
  bool starts_at_zero() const;
  // Whether each thread sends for itself. Otherwise a leader sends for its block.
  bool is_per_thread() const { return !chains_.actor(); }

  // The offset of the word that the thread or its block sends to.
  const Expr& address() const { return address_; }
  // Whether `access` comes before that signal, which is then sure to be sent.
  bool IsSentAfter(const Access& access, Fencing fencing) const;
  // The offset of a word whose senders all come before `access`, if there is one.
  std::optional<Expr> CompletedBefore(const Access& access, Fencing fencing) const;
  // Whether only the holder of a last ticket, or its block, makes `access`.
  bool IsByLast(const Access& access) const;

  // For a store: where the holder of some last ticket makes it, if the place does not depend on
  // who that is. Otherwise 0.
  Expr SureGuardOf(const Access& store) const;
  // Whether each word that it counts in is 0 again after the launch.
  bool EndsAtZero() const;

 private:
  Countdown(const Leaders& leaders, const Access& signal);

  bool CountSenders();
  bool Resets(const Access& write) const;
  // The test that the value of `read` passes only once all have signalled.
  std::optional<Expr> ShowsCompletion(const Access& read) const;
  // `expr` in the block or thread that draws the last ticket.
  Expr WithLastTicket(const Expr& expr) const;

  const Leaders* leaders_;
  const Access* signal_;
  FenceChains chains_;
  Expr address_;
  Expr senders_;  // No word has more.
  // Where every word has just so many: the digits in which the senders of one word differ.
  std::optional<std::vector<Variable>> sender_digits_;
  std::vector<const Access*> resets_;
};

}  // namespace doorbell::verify
