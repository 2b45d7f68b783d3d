// The columns that a piece of work asks for, gathered into one Row for each entry.
#pragma once

#include <ROOT/RDataFrame.hxx>
#include <cstdint>
#include <map>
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

  /// Take the values of a data frame's columns.
  void load(const ColumnLink& last) {
    for (const ColumnLink* link = &last; link->previous; link = link->previous)
      link->store(link->value, columns[link->index]);
  }

  const Column& operator[](const Handle& handle) const { return columns[handle.index]; }
};

/// Grows a chain of typed Defines, each of which links one more column to those before.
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
  /// The column of the last ColumnLink, from which a Row is loaded.
  const std::string& last_link() const { return last_link_; }
  /// With room for all that has been asked for.
  Row make_row() const { return {std::vector<Column>(handles_.size())}; }
  /// Add to a Row what comes from the file directly.
  void complete(std::int64_t entry, Row& row);
  /// Whether the file is read a page at a time, with nothing fetched ahead.
  bool is_paged() const;
  /// The columns that the data frame has been asked for.
  const std::vector<std::string>& from_frame() const { return from_frame_; }

 private:
  std::optional<StoredColumn> stored(const std::string& name);
  Handle add(const std::string& name, Shape shape);
  template <class Define>
  void link(const Handle& handle, Define define);

  ROOT::RDF::RNode node_;
  InputFile* file_;
  std::string last_link_;
  std::map<std::string, Handle> handles_;
  std::vector<std::pair<int, StoredColumn>> from_file_;
  std::vector<std::string> from_frame_;
};

/// A new column name that RDataFrame leaves out of its listings and snapshots.
std::string hidden_name();

}  // namespace qg
