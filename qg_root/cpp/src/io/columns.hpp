// Reads columns of any numeric type from an RDataFrame, in compiled code.
#pragma once

#include <ROOT/RDataFrame.hxx>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "qg/dataframe.hpp"

namespace qg {

/// One column's values in the current entry.
struct Column {
  std::vector<double> values;        ///< flattened, if nested
  std::vector<std::size_t> offsets;  ///< if nested: where each list starts, and the last one ends
  std::uint64_t integer = 0;         ///< an integer scalar, exactly

  std::size_t size() const { return values.size(); }
  double operator[](std::size_t i) const { return values[i]; }
};

enum class Shape { Scalar, Array, Nested };

/// A column that has been asked for. It is false where the layout names none.
struct Handle {
  int index = -1;
  Shape shape = Shape::Scalar;
  std::string name;

  explicit operator bool() const { return index >= 0; }
};

/// The current entry of one processing slot.
struct Row {
  std::vector<Column> columns;

  const Column& operator[](const Handle& handle) const { return columns[handle.index]; }
};

/// Grows a chain of typed Defines, each of which copies one column into its slot's Row.
/// The type is looked up in every data frame: RDataFrame would turn a wrong one into garbage.
class Columns {
 public:
  explicit Columns(ROOT::RDF::RNode node);

  Handle read(const std::string& name);
  /// Read a column or, if there is none of this name, compile it as an expression.
  Handle evaluate(const std::string& expression);

  ROOT::RDF::RNode node() const { return node_; }
  /// A column of type int. A node that depends on it finds its slot's Row filled.
  const std::string& ready() const { return ready_; }
  /// Whether an expression is waiting to be compiled.
  bool compiles() const { return compiles_; }
  /// By slot.
  std::shared_ptr<const std::vector<Row>> rows() const { return rows_; }

 private:
  template <class T>
  void link(const std::string& name, int index);

  ROOT::RDF::RNode node_;
  std::string ready_;
  std::shared_ptr<std::vector<Row>> rows_;
  std::map<std::string, Handle> handles_;
  bool compiles_ = false;
};

/// A new column name that RDataFrame leaves out of its listings and snapshots.
std::string hidden_name();

}  // namespace qg
