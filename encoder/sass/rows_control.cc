// Branches, calls and barriers.
#include <algorithm>

#include "encoder/sass/instruction.h"
#include "encoder/sass/rows.h"
#include "encoder/sass/table.h"

namespace doorbell::sass::rows {
namespace {

using enum Op;

// clang-format off
void AddJumps(Table& t) {
  const Field condition = Input(&I::predicate_in, 87).Optional();
  const Field target = Number(t.dialect.branch, &I::distance).With(&Field::codec, Codec::kBranch);
  const Field pair = Register(&I::a, 24);
  const ModifierSpec depth = Choose(&I::call_depth, 85, "|INC*|DEC*");
  const ModifierSpec noinc = Choose(&I::keeps_call_depth, 86, "|NOINC");
  t.Add({kBra, "BRA", 0x947, "", 0, {depth, Choose(&I::branch_mode, 32, "|U|DIV|CONV")}, {condition, target}});
  t.Add({kBra, "BRA", 0x947, "u", 0, {depth, Choose(&I::branch_mode, 32, "?|?|DIV|CONV")},
         {condition, Uniform(&I::a, 24).With(&Field::negate, Bits{30, 1}).With(&Field::negation, '~'), target}});
  const Field distance = target.With(&Field::codec, Codec::kDistance).Joined().Optional();
  t.Add({kBrx, "BRX", 0x949, "", 0, {depth}, {condition, pair, distance}});
  t.Add({kBrx, "BRXU", 0x958, "u", 0, {depth}, {condition, Uniform(&I::a, 24), distance}});
  t.Add({kCall, "CALL.REL", 0x944, "", 0, {noinc}, {condition, target}});
  t.Add({kCall, "CALL.REL", 0x344, "", 0, {noinc}, {condition, pair, target.Joined()}});
  const ModifierSpec absolute = Choose(&I::is_absolute, 0, "=1");
  // No address that doorbell writes has more than 32 bits.
  Field address = target.With(&Field::codec, Codec::kDistance);
  address.number_bits.width = std::min(address.number_bits.width, 30);
  address.number_bits.width2 = 30 - address.number_bits.width;
  t.Add({kCall, "CALL.ABS", 0x943, "", 0, {absolute, noinc}, {condition, address}});
  t.Add({kCall, "CALL.ABS", 0x343, "", 0, {absolute, noinc}, {condition, pair}});
  const ModifierSpec nodec = Choose(&I::keeps_call_depth, 86, "|NODEC");
  t.Add({kRet, "RET.REL", 0x950, "", 0, {nodec}, {condition, pair, target.Joined()}});
  t.Add({kRet, "RET.ABS", 0x950, "", 0x200000, {absolute, nodec}, {condition, pair, address.Joined()}});
  t.Add({kLepc, "LEPC", 0x34e, "", 0, {}, {Register(&I::d, 16)}});
  t.AddIf(t.dialect.has_lepc_of_target, {kLepc, "LEPC", 0x94e, "", 0, {Choose(&I::names_target, 0, "=1")},
                                         {Register(&I::d, 16), target.With(&Field::number_bits, Bits{26, 56})}});
  t.Add({kExit, "EXIT", 0x94d, "", 0, {}, {condition}});
  t.Add({kBpt, "BPT.TRAP", 0x95c, "", 0x300000, {}, {Number({34, 3}, &I::trap_code).Optional()}});
}

void AddConvergence(Table& t) {
  const Field condition = Input(&I::predicate_in, 87).Optional();
  const Field barrier = Number({16, 4}, &I::convergence_barrier, "B");
  const Field target = Number(t.dialect.branch, &I::distance).With(&Field::codec, Codec::kBranch);
  t.Add({kBssy, "BSSY", 0x945, "", 0, {}, {condition, barrier, target.With(&Field::number_bits, Bits{34, 30})}});
  t.Add({kBsync, "BSYNC", 0x941, "", 0, {}, {condition, barrier}});
  t.Add({kBreak, "BREAK", 0x942, "", 0, {}, {condition, barrier}});
  const Field saved = Number({24, 4}, &I::convergence_barrier, "B");
  t.Add({kBmovFrom, "BMOV.32", 0x355, "", 0, {Choose(&I::clears, 84, "|CLEAR")}, {Register(&I::d, 16), saved}});
  t.Add({kBmovTo, "BMOV.32", 0x356, "", 0, {}, {saved, Register(&I::b, 32)}});
  const bool has_collective = t.dialect.has_collective_warpsync;
  // Operand b names the lanes; without it, all are meant. See RunsMasksApart for the suffixes.
  t.AddIf(!has_collective, {kWarpsync, "WARPSYNC", 0x148, "1", 0, {Choose(&I::exclusive, 86, "|EXCLUSIVE")}, {condition, Source(&I::b, -1)}});
  t.AddIf(!has_collective, {kWarpsync, "WARPSYNC", 0x148, "456", 0, {}, {condition, Source(&I::b, -1).As(Literal::kBits)}});
  const ModifierSpec collective = Choose(&I::collective, 86, "?|COLLECTIVE");
  t.AddIf(has_collective, {kWarpsync, "WARPSYNC", 0x348, "", 0, {Choose(&I::exclusive, 85, "|EXCLUSIVE")}, {condition, Register(&I::b, 24)}});
  t.AddIf(has_collective, {kWarpsync, "WARPSYNC", 0x348, "", 0, {collective}, {condition, Register(&I::b, 24), target}});
  t.AddIf(has_collective, {kWarpsync, "WARPSYNC.ALL", 0x948, "", 0, {}, {condition}});
  t.AddIf(has_collective, {kWarpsync, "WARPSYNC", 0x948, "", 0, {collective, Suffix("ALL")}, {condition, target}});
  t.AddIf(has_collective, {kEndCollective, "ENDCOLLECTIVE", 0x91b, "", 0, {}, {condition}});
  t.Add({kYield, "YIELD", 0x946, "", 0, {}, {condition}});
  t.Add({kNanosleep, "NANOSLEEP", 0x15d, "1456", 0, {Choose(&I::whole_warp, 85, "|WARP")}, {condition, Source(&I::b, -1).As(Literal::kBits)}});
  t.AddIf(t.dialect.has_dependent_launch, {kAcqbulk, "ACQBULK", 0x82e, "", 0, {}, {}});
  t.AddIf(t.dialect.has_dependent_launch, {kPreexit, "PREEXIT", 0x82d, "", 0, {}, {}});
  t.Add({kNop, "NOP", 0x918, "", 0, {}, {}});
}

void AddBlockBarriers(Table& t) {
  const ModifierSpec defer = Choose(&I::blocks_at_once, 80, "=1|DEFER_BLOCKING=0");
  const Field id = Number({54, 4}, &I::barrier);
  const Field threads = Number({42, 12}, &I::barrier_threads);
  t.Add({kBar, "BAR.SYNC", 0xb1d, "", 0, {defer}, {id, threads.Optional()}});
  t.Add({kBar, "BAR", 0xb1d, "", 0, {Choose(&I::barrier_mode, 77, "?|ARV")}, {id, threads}});
  t.Add({kBar, "BAR", 0xb1d, "", 0, {Choose(&I::barrier_mode, 77, "?|?|RED"), Choose(&I::barrier_reduction, 74, "POPC|AND|OR"), defer},
         {id, threads.Optional(), Input(&I::predicate_in, 87)}});
  // A register may give the barrier, as operand b, or the threads, as operand c, or both.
  const Field id_register = Register(&I::b, 32);
  const Field threads_register = Register(&I::c, 32);
  const ModifierSpec arrives = Choose(&I::barrier_mode, 77, "?|ARV");
  t.Add({kBar, "BAR.SYNC", 0x51d, "", 0, {defer}, {id_register, threads.Optional()}});
  t.Add({kBar, "BAR.SYNC", 0x91d, "", 0, {defer}, {id, threads_register}});
  t.Add({kBar, "BAR.SYNC", 0x31d, "", 0, {defer}, {id_register, threads_register}});
  t.Add({kBar, "BAR", 0x51d, "", 0, {arrives}, {id_register, threads}});
  t.Add({kBar, "BAR", 0x91d, "", 0, {arrives}, {id, threads_register}});
  t.Add({kBar, "BAR", 0x31d, "", 0, {arrives}, {id_register, threads_register}});
  t.Add({kB2r, "B2R.RESULT", 0x31c, "", 0x4000, {}, {Register(&I::d, 16), Output(&I::predicate_out, 81).Optional()}});
}
// clang-format on

}  // namespace

void AddControlRows(Table& table) {
  AddJumps(table);
  AddConvergence(table);
  AddBlockBarriers(table);
}

}  // namespace doorbell::sass::rows
