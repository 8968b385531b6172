#pragma once

#include <gmock/gmock.h>

#include "baleen/core/error.hpp"

/// Expects `statement` to throw a baleen::Error whose text holds `cause`.
#define EXPECT_ERROR(statement, cause)    \
  EXPECT_THAT([&] { (void)(statement); }, \
              ::testing::ThrowsMessage<::baleen::Error>(::testing::HasSubstr(cause)))
