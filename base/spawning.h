#pragma once

#include <map>
#include <string>
#include <vector>

// The arguments and the environment of a new process, as posix_spawn and execve take them.
namespace doorbell {

using EnvironmentSettings = std::map<std::string, std::string>;

// This process's environment as NAME=VALUE entries, with `settings` in place of their namesakes.
std::vector<std::string> EnvironmentWith(const EnvironmentSettings& settings);

// Pointers into `words`, with the null pointer that ends them.
std::vector<char*> ArgumentVector(std::vector<std::string>& words);

}  // namespace doorbell
