#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace topick {

/// A failure that is not the caller's fault: a full disk, a device error, diverged training.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A wrong call or bad input. The message names the cause and, where it can, the remedy.
class InputError : public Error {
 public:
  using Error::Error;

  /// Lines count from 1.
  InputError(const std::string& file, std::int64_t line, const std::string& cause)
      : Error(file + ":" + std::to_string(line) + ": " + cause) {}
};

}  // namespace topick
