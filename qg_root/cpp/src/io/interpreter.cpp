#include "io/interpreter.hpp"

#include <TInterpreter.h>

#include <map>
#include <mutex>

#include "prelude_text.hpp"
#include "qg/error.hpp"

namespace qg {

const void* compile_constant(const std::string& declarations, const std::string& value) {
  static std::mutex mutex;
  static std::map<std::string, const void*> compiled;
  static unsigned attempts = 0;
  const std::lock_guard lock(mutex);
  const std::string body = declarations + "\nauto constant = " + value + ";";
  if (const auto known = compiled.find(body); known != compiled.end()) return known->second;

  if (!attempts && !gInterpreter->Declare(kPrelude))
    throw BadSetting("this ROOT cannot compile expressions; install qg_root again against it");
  const std::string scope = "qg_compiled_" + std::to_string(attempts++);
  const std::string code =
      "namespace " + scope + " {\nusing namespace ROOT::VecOps;\n" + body + "}";
  if (!gInterpreter->Declare(code.c_str())) return nullptr;
  const auto address = gInterpreter->Calc(("&" + scope + "::constant;").c_str());
  return address ? compiled[body] = reinterpret_cast<const void*>(address) : nullptr;
}

}  // namespace qg
