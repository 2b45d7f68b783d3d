// The columns that a piece of work asks for, gathered into one Row for each entry.
#pragma once

#include <ROOT/RDataFrame.hxx>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/number_types.hpp"
#include "io/tree_columns.hpp"

namespace qg {

class InputFile;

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
class Columns {
 public:
  /// Given the `file` that a sequential `node` runs over, what that file can decode itself is read
  /// from it, by complete().
  explicit Columns(ROOT::RDF::RNode node, InputFile* file = nullptr);

  bool has(const std::string& name);
  /// Nothing for a column of anything but numbers.
  std::optional<ColumnType> type(const std::string& name);
  /// All that read() takes, with the names of their types.
  std::map<std::string, std::string> readable();

  Handle read(const std::string& name);
  /// For a column of objects: its handle, and its C++ type.
  std::pair<Handle, std::string> read_object(const std::string& name);

  ROOT::RDF::RNode node() const { return node_; }
  /// A column of type int. A node that depends on it finds its slot's Row filled.
  const std::string& ready() const { return ready_; }
  /// By slot.
  std::shared_ptr<const std::vector<Row>> rows() const { return rows_; }
  /// Add to the first slot's Row what comes from the file directly.
  const Row& complete(std::int64_t entry);
  /// The columns that the data frame has been asked for.
  const std::vector<std::string>& from_frame() const { return from_frame_; }

 private:
  std::optional<StoredColumn> stored(const std::string& name);
  Handle add(const std::string& name, Shape shape);
  template <class Define>
  void link(const Handle& handle, Define define);

  ROOT::RDF::RNode node_;
  InputFile* file_;
  std::string ready_;
  std::shared_ptr<std::vector<Row>> rows_;
  std::map<std::string, Handle> handles_;
  std::vector<std::pair<int, StoredColumn>> from_file_;
  std::vector<std::string> from_frame_;
};

/// A new column name that RDataFrame leaves out of its listings and snapshots.
std::string hidden_name();

}  // namespace qg
