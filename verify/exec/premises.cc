#include "verify/exec/premises.h"

#include "verify/trace/words.h"

namespace doorbell::verify {

bool Premises::Imply(const Expr& condition) const {
  return condition.IsConstant() ? !condition.Is(0) : rules_out_(Not(condition));
}

Expr Premises::Settled(const Expr& condition) const {
  return Imply(condition) ? 1 : Imply(Not(condition)) ? 0 : condition;
}

Expr Premises::Unsigned(const Expr& value, int bits) const {
  Expr wrapped = Wrapped(value, bits);
  Expr plain = Reduced(value, bits);
  if ((wrapped - plain).IsConstant()) return wrapped;
  return Imply(All({LessEqual(0, plain), Less(plain, Int::Pow2(bits))})) ? plain : wrapped;
}

}  // namespace doorbell::verify
