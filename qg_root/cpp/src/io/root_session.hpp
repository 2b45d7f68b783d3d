// Makes ROOT report failures instead of printing a line and going on.
#pragma once

#include <string>

namespace qg {

/// While one lives, ROOT's errors on this thread are collected and its warnings dropped.
/// The caller's handlers come back with the last one.
class RootErrors {
 public:
  RootErrors();
  ~RootErrors();
  RootErrors(const RootErrors&) = delete;
  RootErrors& operator=(const RootErrors&) = delete;

  /// ROOT's first error, or nothing.
  const std::string& error() const { return error_; }

  /// Throw Damaged from within ROOT at its first error, since it may crash if it reads on.
  bool throws = false;

 private:
  static void handle(int level, bool abort, const char* location, const char* message);

  std::string error_;
  RootErrors* outer_;
};

/// While one lives, data frames are sequential too: implicit multithreading would shuffle the
/// entries of a range. The caller's thread pool comes back with the last one.
class RootSession : public RootErrors {
 public:
  RootSession();
  ~RootSession();
};

}  // namespace qg
