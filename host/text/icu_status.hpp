#pragma once

#include <unicode/errorcode.h>

#include <string>

#include "topick/error.hpp"

namespace topick {

/// The status argument of ICU's calls. `assertSuccess` throws if any of them failed.
class IcuStatus : public icu::ErrorCode {
  void handleFailure() const override { throw Error(std::string("ICU failed: ") + errorName()); }
};

}  // namespace topick
