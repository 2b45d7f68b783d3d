// The errors that the library reports.
#pragma once

#include <stdexcept>
#include <string>

namespace qg {

/// A fault in the input or the settings. The message gives the cause and the remedy.
struct Error : std::runtime_error {
  explicit Error(const std::string& text, const std::string& path = "",
                 const std::string& setting = "")
      : runtime_error(path.empty() ? text : path + ": " + text),
        text(text),
        path(path),
        setting(setting) {}

  std::string text;
  std::string path;     ///< of the file at fault, if any
  std::string setting;  ///< the key of `input` that would settle it, if any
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

/// For a job that does not skip such jets.
[[noreturn]] inline void stop_at(const BadJet& jet) {
  throw Error(jet.text +
              "; mend the file, or set input.skip_bad_jets: true to mark such jets and go on");
}

}  // namespace qg
