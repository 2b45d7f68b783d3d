#include "io/root_session.hpp"

#include <TError.h>
#include <TROOT.h>

#include <csignal>
#include <exception>
#include <mutex>
#include <string_view>

#include "qg/error.hpp"

namespace qg {
namespace {

thread_local RootErrors* current = nullptr;

std::mutex mutex;
int collectors = 0, sessions = 0;
unsigned callers_threads = 0;
ErrorHandlerFunc_t callers_handler = nullptr;
struct sigaction callers_interrupt;

/// ROOT complains when files describe one class in two ways, though each file is sound. On opening
/// one, it also looks for its class's last members in the shorter description of another.
bool is_about_classes(std::string_view location, bool in_event_loop) {
  return location.rfind("TStreamerInfo::Build", 0) == 0 || location.rfind("TClass::", 0) == 0 ||
         (location == "TObjArray::At" && !in_event_loop);
}

}  // namespace

void RootErrors::handle(int level, bool abort, const char* location, const char* message) {
  if (!current || level == kBreak) return callers_handler(level, abort, location, message);
  if (level < kError || (level < kFatal && location && is_about_classes(location, current->throws)))
    return;
  const bool first = current->error_.empty();
  if (first) current->error_ = message;
  if (level >= kFatal || (first && current->throws && !std::uncaught_exceptions()))
    throw Damaged(message);
}

RootErrors::RootErrors() : outer_(current) {
  const std::lock_guard lock(mutex);
  current = this;
  if (collectors++) return;
  ROOT::EnableThreadSafety();
  callers_handler = SetErrorHandler(handle);
  // TFile ignores SIGINT during a write, and two threads that write can leave it so for good.
  sigaction(SIGINT, nullptr, &callers_interrupt);
}

RootErrors::~RootErrors() {
  const std::lock_guard lock(mutex);
  current = outer_;
  if (--collectors) return;
  SetErrorHandler(callers_handler);
  sigaction(SIGINT, &callers_interrupt, nullptr);
}

RootSession::RootSession() {
  const std::lock_guard lock(mutex);
  if (sessions++) return;
  callers_threads = ROOT::IsImplicitMTEnabled() ? ROOT::GetThreadPoolSize() : 0;
  if (callers_threads) ROOT::DisableImplicitMT();
}

RootSession::~RootSession() {
  const std::lock_guard lock(mutex);
  if (!--sessions && callers_threads) ROOT::EnableImplicitMT(callers_threads);
}

}  // namespace qg
