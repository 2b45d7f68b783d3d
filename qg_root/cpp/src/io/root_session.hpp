// Makes ROOT report failures instead of printing a line and going on.
#pragma once

#include <string>

namespace qg {

/// While one lives, ROOT's errors on this thread are collected and its warnings dropped, and data
/// frames are sequential. The caller's handlers and thread pool come back with the last one.
class RootSession {
 public:
  RootSession();
  ~RootSession();
  RootSession(const RootSession&) = delete;
  RootSession& operator=(const RootSession&) = delete;

  /// ROOT's first error, or nothing.
  const std::string& error() const { return error_; }

  /// Throw from within ROOT at its first error, since it may crash if it reads on.
  bool throws = false;

 private:
  static void handle(int level, bool abort, const char* location, const char* message);

  std::string error_;
  RootSession* outer_;
};

}  // namespace qg
