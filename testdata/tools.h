#pragma once

#include <gtest/gtest.h>

#include <cstdlib>

// ./bazelw names NVIDIA's tools in variables. Without one a test is skipped, and under CI it fails.
#define DOORBELL_NEED_TOOL(variable)                                                 \
  if (const char* value = std::getenv(variable); value == nullptr || *value == 0) {  \
    ASSERT_EQ(std::getenv("CI"), nullptr) << "CI must set " variable;                \
    GTEST_SKIP() << variable " is not set; ./bazelw gets the tool from conda-forge"; \
  }
