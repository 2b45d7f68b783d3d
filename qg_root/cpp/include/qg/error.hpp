// The errors that the library reports.
#pragma once

#include <stdexcept>
#include <string>

namespace qg {

/// A fault in the input or the settings. The message gives the cause and the remedy.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A fault of one input file.
struct BadFile : Error {
  using Error::Error;
};

/// Stored bytes that make no sense.
struct Damaged : Error {
  explicit Damaged(const std::string& cause)
      : Error("the file is damaged (" + cause.substr(0, cause.find('\n')) + "); copy it again") {}
};

/// A fault that shows on a file but is not the file's, so that skipping the file is no remedy.
struct BadSetting : Error {
  using Error::Error;
};

/// A jet whose stored values cannot be right. The rest of its file may be sound.
struct BadJet : Error {
  using Error::Error;
};

}  // namespace qg
