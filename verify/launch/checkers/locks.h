// A word that one thread at a time has taken:
//
//     while (atomicCAS(lock, 0, 1) != 0);     a take, which wins if it finds the word free
//     __threadfence();  *sum += x;  __threadfence();
//     atomicExch(lock, 0);                    a release
//
// A take leaves the word other than free, and only a thread that holds the lock releases it. So
// between any two wins lies the first winner's release, whatever the word held at the launch. With
// a fence after each win and before each release, what one holder does comes before what the next
// does. A leader may hold the lock for its block.
#pragma once

#include <optional>
#include <vector>

#include "program/expr/expr.h"
#include "verify/launch/checkers/fence_chains.h"
#include "verify/launch/checkers/leaders.h"
#include "verify/trace/events.h"

namespace doorbell::verify {

class Lock {
 public:
  // Nothing unless `take` is the first take of such a lock.
  static std::optional<Lock> Of(const Leaders& leaders, const Access& take);

  const Access& first_take() const { return *takes_.front(); }
  // Whether each thread holds it for itself. Otherwise a leader holds it for its block.
  bool is_per_thread() const { return !actor_; }
  // The offset of a lock that is held around `access`, with a fence on each side.
  std::optional<Expr> HeldAround(const Access& access, Fencing fencing) const;

 private:
  Lock(const Leaders& leaders, Expr free) : leaders_(&leaders), free_(std::move(free)) {}

  // Returns false if `write` is neither a take nor a release.
  bool Add(const Access& write);
  FenceChains Chains() const;
  // The offset of a lock that has been won before `access`, and not released since.
  std::optional<Expr> WonBefore(const Access& access, Fencing fencing) const;
  // A release by a store, unlike an atomic, passes on only what its own thread has acquired.
  bool PassesOnOrder(const Access& release, Fencing fencing) const;

  const Leaders* leaders_;
  Expr free_;
  Actor actor_;
  std::vector<const Access*> takes_;
  std::vector<const Access*> releases_;
};

}  // namespace doorbell::verify
