#include "verify/solve/query_listener.h"

#include <utility>

namespace doorbell::verify {
namespace {

QueryListener* newest = nullptr;

}  // namespace

QueryListener::QueryListener() : hidden_(std::exchange(newest, this)) {}
QueryListener::~QueryListener() { newest = hidden_; }

QueryListener* QueryListener::Newest() { return newest; }

}  // namespace doorbell::verify
