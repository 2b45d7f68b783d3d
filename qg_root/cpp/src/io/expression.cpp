#include "io/expression.hpp"

#include <sstream>

#include "io/expression_text.hpp"
#include "io/interpreter.hpp"
#include "qg/error.hpp"

namespace qg {

Expression::Expression(Columns& columns, const std::string& text, bool trusted) : text_(text) {
  if (columns.has(text) && columns.type(text)) {
    inputs_ = {columns.read(text)};
    shape_ = inputs_[0].shape;
  } else {
    compile(columns, trusted);
  }
  if (shape_ == Shape::Nested) fail("gives a list for each jet; reduce it to a number");
}

void Expression::fail(const std::string& why) const {
  throw BadSetting("the expression '" + text_ + "' " + why);
}

void Expression::compile(Columns& columns, bool trusted) {
  const Translation code = translate(text_, [&](const auto& name) { return columns.has(name); });
  const auto require_trust = [&](const std::string& part) {
    if (trusted) return;
    fail("comes from a model and uses '" + part +
         "', which is neither a column of numbers here nor plain arithmetic. If you trust the "
         "model to run any C++, say so: --trusted, trusted=True in Python, model.trusted() in C++");
  };
  if (!code.beyond_computing.empty()) require_trust(code.beyond_computing);
  self_contained_ = code.self_contained;

  std::ostringstream source;
  source << "auto value(const qg::Column* const* columns_) {\n";
  for (std::size_t i = 0; i < code.columns.size(); ++i) {
    const std::string& name = code.columns[i];
    if (const auto type = columns.type(name); type && type->number != kReferences) {
      constexpr const char* kLoads[] = {"scalar", "array", "nested"};
      inputs_.push_back(columns.read(name));
      source << "auto column_" << i << " = qg::load_" << kLoads[int(type->shape)] << "<"
             << type->number << ">(*columns_[" << i << "]);\n";
    } else {
      if (type) fail("uses the references '" + name + "', which only input.columns can follow");
      require_trust(name);
      const auto [handle, object] = columns.read_object(name);
      inputs_.push_back(handle);
      source << "auto& column_" << i << " = *(" << object << "*)columns_[" << i << "]->object;\n";
    }
  }
  source << code.body << "\n}\n"
         << "void run(const qg::Column* const* columns, qg::Column& out) {\n"
         << "qg::store_value(value(columns), out);\n}";
  const auto* compiled = qg::compile<std::pair<Run, bool>>(
      source.str(), "std::pair(&run, std::is_arithmetic_v<decltype(value(nullptr))>)");
  if (!compiled)
    fail("does not compile to a number or an array of numbers; check its column names and its C++");
  program_ = compiled->first;
  shape_ = compiled->second ? Shape::Scalar : Shape::Array;
}

void Expression::compute() try {
  arguments_.clear();
  for (const Handle& handle : inputs_) arguments_.push_back(&input(handle));
  program_(arguments_.data(), value_);
  computed_ = true;
} catch (const std::exception& error) {
  fail(std::string("fails: ") + error.what() +
       "; make it hold for every event, as in 'Jet_pt.size() > 1 && Jet_pt[1] > 200'");
}

double Expression::operator()(std::size_t jet) {
  if (program_ && !computed_) compute();
  const Column& column = program_ ? value_ : input(inputs_[0]);
  if (shape_ == Shape::Scalar) return column[0];
  if (column.size() != jets_)
    fail("has " + std::to_string(column.size()) + " values for " + std::to_string(jets_) +
         " jets; name a column of the same collection");
  return column[jet];
}

}  // namespace qg
