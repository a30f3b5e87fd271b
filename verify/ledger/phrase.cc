#include "verify/ledger/phrase.h"

namespace doorbell::verify {

Phrase Phrase::Format(std::string_view pattern, const std::vector<Phrase>& values) {
  constexpr std::string_view kGap = "{}";
  Phrase whole;
  for (const Phrase& value : values) {
    const size_t gap = pattern.find(kGap);
    whole.parts.emplace_back(std::string(pattern.substr(0, gap)));
    whole.parts.insert(whole.parts.end(), value.parts.begin(), value.parts.end());
    pattern = pattern.substr(gap).substr(kGap.size());
  }
  whole.parts.emplace_back(std::string(pattern));
  return whole;
}

std::string Phrase::Text() const {
  std::string text;
  for (const Part& part : parts) text += std::get<std::string>(part);
  return text;
}

}  // namespace doorbell::verify
