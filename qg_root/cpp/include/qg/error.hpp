// The errors that the library reports.
#pragma once

#include <stdexcept>

namespace qg {

/// A fault in the input or the settings. The message gives the cause and the remedy.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A fault of one input file.
struct BadFile : Error {
  using Error::Error;
};

/// A jet whose stored values cannot be right. The rest of its file may be sound.
struct BadJet : Error {
  using Error::Error;
};

}  // namespace qg
