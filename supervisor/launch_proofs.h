// Proves the launches of a running program, each distinct one once.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/file_cache.h"
#include "encoder/cubin/module.h"
#include "program/supervision/messages.h"
#include "program/target/target.h"

namespace doorbell::supervisor {

// Any number of threads may use it at once.
class LaunchProofs {
 public:
  // With an empty `cache_directory`, nothing is kept between runs.
  LaunchProofs(const Target& target, const std::string& cache_directory);

  void Keep(supervision::Cubin cubin);
  // The question's cubin must have been kept.
  supervision::LaunchAnswer Answer(const supervision::LaunchQuestion& question);

 private:
  // A cubin is read only if some launch of it is not in the cache.
  struct KeptCubin {
    Bytes contents;
    std::optional<Module> module;
  };

  const KeptCubin& Read(const std::string& sha256);

  const Target& target_;
  FileCache cache_;
  std::mutex mutex_;
  std::map<std::string, KeptCubin> cubins_;
};

}  // namespace doorbell::supervisor
