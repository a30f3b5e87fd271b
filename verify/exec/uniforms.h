// A warp has one of each uniform register, although the analysis gives each thread its own. So
// where lanes part, one side may see the other's write:
//
//     UMOV UR4, 0;  @P0 BRA other;  LDS R0, [UR4]     the load may see 64
//     other:  UMOV UR4, 64
#pragma once

#include "encoder/sass/instruction.h"
#include "encoder/sass/operands.h"
#include "program/expr/expr.h"
#include "verify/exec/state.h"
#include "verify/exec/thread.h"
#include "verify/ledger/evidence.h"

namespace doorbell::verify {

class Uniforms {
 public:
  explicit Uniforms(Thread& thread) : thread_(thread) {}

  // The lanes of a warp go different ways, to the nodes of `sides`, and any side may run first. On
  // each, what another may overwrite before it waits for the rest becomes unknown.
  void Part(std::map<int, std::vector<State>>& sides);
  // The same, for groups of lanes that leave a WARPSYNC for `node` one after another.
  void TakeTurns(State& state, int node) { Spoil(state, node, node); }
  // The lanes give way on their way to `node`, at a jump or a YIELD. Other sides may run meanwhile,
  // and no merge shows the writes of one that then exits.
  void GiveWay(State& state, int node);
  // The same at a BAR, BSYNC or WARPSYNC, after which those that it waits for write no more.
  void Wait(State& state, int node);

 private:
  struct Write {
    int node;
    const sass::Instruction* instruction;
    sass::RegisterUse use;
  };
  using OpenBarriers = std::set<int64_t>;  // The convergence barriers that await the other side.
  // What lanes may do from some node on, until the warp is gathered.
  struct Ahead {
    std::vector<Write> writes;  // To uniform registers.
    OpenBarriers kept;          // Those that they neither yield nor break from.
    bool may_exit = false;
  };

  void Spoil(State& state, int to, int elsewhere);
  void Overwrite(State& state, int to, const std::vector<Write>& writes);
  std::vector<Write> WritesAt(int node) const;
  const Ahead& AheadOf(int node, const OpenBarriers& open);
  // ptxas loads a constant again wherever it likes.
  bool Reloads(const Write& write, const Expr& held);

  Thread& thread_;
  std::map<std::pair<int, OpenBarriers>, Ahead> ahead_;
};

}  // namespace doorbell::verify
