#pragma once

#include <string>

namespace doorbell::verify {

// While one lives, it hears of every query that Z3 answers. The newest hides the others. Proofs
// then run on one thread and without the cache, so that it hears of all, and always in the same
// order.
class QueryListener {
 public:
  QueryListener();
  QueryListener(const QueryListener&) = delete;
  QueryListener& operator=(const QueryListener&) = delete;
  virtual ~QueryListener();

  // Null if none lives.
  static QueryListener* Newest();

  // A whole SMT-LIB 2 script, whose status is the answer that Z3 gave.
  virtual void OnQuery(const std::string& script) = 0;

 private:
  QueryListener* hidden_;
};

}  // namespace doorbell::verify
