#include "plan/load.h"

#include <algorithm>
#include <utility>

#include "base/files.h"
#include "plan/evaluator.h"
#include "plan/parser.h"

namespace doorbell {

using plan::Expression;
using plan::Sentence;

// Says each sentence of a plan to a Builder.
class Elaborator {
 public:
  explicit Elaborator(const Overrides& overrides)
      : overrides_(overrides), unused_(overrides.constants), values_(builder_) {
    if (!overrides.target.empty()) builder_.program_.target = &TargetNamed(overrides.target);
  }

  Program Run(const std::shared_ptr<const SourceFile>& source) {
    const std::vector<Sentence> sentences = plan::ParseSentences(source);
    // More likely a failed export than a program, and it must not pass as proved.
    if (sentences.empty()) throw Error("the plan is empty", "SYNTAX", {source, 1, 1});
    for (const Sentence& sentence : sentences) Say(sentence);
    if (!unused_.empty()) {
      throw Error(fmt::format("-D {0}: the plan has no constant '{0}'", unused_.begin()->first),
                  "NAME", {source});
    }
    return std::move(builder_).Finish();
  }

 private:
  void Say(const Sentence& s) {
    const Location& at = s.keyword.location;
    At(at, [&] {
      switch (s.kind) {
        case Sentence::Kind::kTarget:
          return SetTarget(s);
        case Sentence::Kind::kConst:
          return DefineConstant(s);
        case Sentence::Kind::kLet:
          return values_.Define(s.name, values_.Evaluate(s.parts[0]));
        case Sentence::Kind::kBuffer:
          return Declare(s);
        case Sentence::Kind::kRequire:
          return builder_.Require(values_.Integer(s.parts[0]),
                                  fmt::format("'{}' does not hold", s.parts[0].text), at);
        case Sentence::Kind::kFor:
          return For(s);
        case Sentence::Kind::kIf:
          return builder_.If(
              values_.Integer(s.parts[0]), [&] { SayBlock(s.body); },
              [&] { SayBlock(s.otherwise); }, at);
        case Sentence::Kind::kLaunch:
          return Launch(s.parts[0]);
      }
    });
  }

  void SayBlock(const std::vector<Sentence>& block) {
    values_.OpenScope();
    for (const Sentence& sentence : block) Say(sentence);
    values_.CloseScope();
  }

  void SetTarget(const Sentence& s) {
    if (std::exchange(has_target_, true) || builder_.open_blocks_.size() > 1 ||
        !builder_.program_.sites.empty()) {
      throw Error("the target is named once, at the top level, before any launch", "TARGET");
    }
    if (overrides_.target.empty()) {
      builder_.program_.target =
          &At(s.name.location, [&]() -> const Target& { return TargetNamed(s.name.text); });
    }
  }

  void DefineConstant(const Sentence& s) {
    const std::string name(s.name.text);
    const auto given = overrides_.constants.find(name);
    unused_.erase(name);
    const Number value = values_.NumberOf(
        given == overrides_.constants.end()
            ? s.parts[0]
            : plan::ParseExpression(plan::MakeSource("-D " + name, given->second)));
    const auto* integer = std::get_if<Expr>(&value);
    if (integer != nullptr && !integer->IsConstant()) {
      throw Error("a const cannot depend on a loop variable; use let", "TYPE");
    }
    values_.Define(
        s.name, std::visit([](const auto& number) -> Evaluator::Value { return number; }, value));
  }

  void Declare(const Sentence& s) {
    const std::string name(s.name.text);
    const Role role = ParseRole(s.keyword.text).value();
    const ElementType type = Evaluator::ElementTypeOf(s.parts[0]);
    Shape shape;
    for (const Expression& extent : s.parts[0].operands) {
      shape.push_back(values_.Constant(extent).As<int64_t>());
    }
    if (role != Role::kStatic) {
      return values_.Define(s.name,
                            builder_.Declare({name, role, {type, shape}, {}, s.name.location}));
    }
    std::vector<Number> numbers;
    Flatten(s.parts[1], numbers);
    values_.Define(s.name, builder_.Static(name, type, shape, numbers, s.name.location));
  }

  void Flatten(const Expression& value, std::vector<Number>& numbers) {
    if (value.kind != Expression::Kind::kList) return numbers.push_back(values_.NumberOf(value));
    for (const Expression& item : value.operands) Flatten(item, numbers);
  }

  void For(const Sentence& s) {
    const Expr begin = values_.Integer(s.parts[0]);
    const Expr end = values_.Integer(s.parts[1]);
    const Int step = s.parts.size() > 2 ? values_.Constant(s.parts[2]) : 1;
    const auto body = [&](const Expr& index) {
      values_.OpenScope();
      values_.Define(s.name, index);
      SayBlock(s.body);
      values_.CloseScope();
    };
    builder_.For(std::string(s.name.text), begin, end, step, body, s.keyword.location);
  }

  // The argument for each of `names`, by position or by name. Only the first `required` must be
  // there.
  static std::vector<const Expression*> Bind(const Expression& call,
                                             const std::vector<std::string_view>& names,
                                             size_t required) {
    std::string signature;
    for (const std::string_view name : names) {
      signature += fmt::format("{}{}", signature.empty() ? "" : ", ", name);
    }
    const auto mismatch = [&](const Location& at) {
      return Error(fmt::format("{0} is called as {0}({1})", call.token.text, signature), "TYPE",
                   at);
    };
    std::vector<const Expression*> bound(names.size());
    for (size_t i = 0; i < call.operands.size(); ++i) {
      const Expression& argument = call.operands[i];
      const bool named = argument.kind == Expression::Kind::kKeyword;
      const size_t slot = named ? std::ranges::find(names, argument.token.text) - names.begin() : i;
      if (slot >= names.size() || bound[slot] != nullptr) throw mismatch(argument.start);
      bound[slot] = named ? argument.operands.data() : &argument;
    }
    if (std::ranges::count(std::span(bound).first(required), nullptr) > 0) {
      throw mismatch(call.start);
    }
    return bound;
  }

  void Launch(const Expression& call) {
    const std::string_view name = call.token.text;
    const Location& at = call.start;
    const bool is_gemm = name == "gemm" || name == "gemm_tile32";
    if (!is_gemm && name != "cast" && name != "copy" && name != "cast_pairs" && name != "fill") {
      throw Error(
          fmt::format("'{}' is not a built-in: cast, gemm, copy, fill, cast_pairs, gemm_tile32",
                      name),
          "NAME");
    }
    const auto arguments = is_gemm                ? Bind(call, {"c", "a", "b"}, 3)
                           : name == "fill"       ? Bind(call, {"dst", "value"}, 2)
                           : name == "cast_pairs" ? Bind(call, {"dst", "src", "block"}, 2)
                                                  : Bind(call, {"dst", "src"}, 2);
    const Slice result = values_.SliceOf(*arguments[0]);
    if (name == "fill") return builder_.Fill(result, values_.NumberOf(*arguments[1]), at);
    const Slice source = values_.SliceOf(*arguments[1]);
    if (name == "cast") return builder_.Cast(result, source, at);
    if (name == "copy") return builder_.Copy(result, source, at);
    if (name == "gemm") return builder_.Gemm(result, source, values_.SliceOf(*arguments[2]), at);
    if (is_gemm) return builder_.GemmTile32(result, source, values_.SliceOf(*arguments[2]), at);
    builder_.CastPairs(
        result, source,
        arguments[2] != nullptr ? values_.Integer(*arguments[2]) : Builder::kDefaultBlock, at);
  }

  const Overrides& overrides_;
  std::map<std::string, std::string> unused_;
  bool has_target_ = false;
  Builder builder_;
  Evaluator values_;
};

Program ParsePlan(const std::string& name, std::string_view text, const Overrides& overrides) {
  return Elaborator(overrides).Run(plan::MakeSource(name, text));
}

Program LoadPlan(const std::string& path, const Overrides& overrides) {
  return ParsePlan(path, AsText(ReadFile(path, kPlanBytesLimit)), overrides);
}

}  // namespace doorbell
