// The only way into ROOT's C++ interpreter.
#pragma once

#include <string>

namespace qg {

const void* compile_constant(const std::string& declarations, const std::string& value);

/// The constant `value`, which may use `declarations` and all of prelude.hpp; null if it does not
/// compile. A process compiles each text once, and one at a time.
template <class T>
const T* compile(const std::string& declarations, const std::string& value) {
  return static_cast<const T*>(compile_constant(declarations, value));
}

}  // namespace qg
