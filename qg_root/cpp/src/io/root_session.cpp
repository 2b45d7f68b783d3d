#include "io/root_session.hpp"

#include <TError.h>
#include <TROOT.h>

#include <csignal>
#include <exception>
#include <mutex>
#include <stdexcept>

namespace qg {
namespace {

thread_local RootSession* current = nullptr;

std::mutex mutex;
int sessions = 0;
unsigned callers_threads = 0;
ErrorHandlerFunc_t callers_handler = nullptr;
struct sigaction callers_interrupt;

}  // namespace

void RootSession::handle(int level, bool abort, const char* location, const char* message) {
  if (!current || level == kBreak) return callers_handler(level, abort, location, message);
  if (level < kError) return;
  const bool first = current->error_.empty();
  if (first) current->error_ = message;
  if (level >= kFatal || (first && current->throws && !std::uncaught_exceptions()))
    throw std::runtime_error(message);
}

RootSession::RootSession() : outer_(current) {
  const std::lock_guard lock(mutex);
  current = this;
  if (sessions++) return;
  ROOT::EnableThreadSafety();
  // Implicit multithreading would shuffle the entries of a range.
  callers_threads = ROOT::IsImplicitMTEnabled() ? ROOT::GetThreadPoolSize() : 0;
  if (callers_threads) ROOT::DisableImplicitMT();
  callers_handler = SetErrorHandler(handle);
  // TFile ignores SIGINT during a write, and two threads that write can leave it so for good.
  sigaction(SIGINT, nullptr, &callers_interrupt);
}

RootSession::~RootSession() {
  const std::lock_guard lock(mutex);
  current = outer_;
  if (--sessions) return;
  SetErrorHandler(callers_handler);
  sigaction(SIGINT, &callers_interrupt, nullptr);
  if (callers_threads) ROOT::EnableImplicitMT(callers_threads);
}

}  // namespace qg
