#include "io/columns.hpp"

#include <atomic>

#include "io/frame_columns.hpp"
#include "io/input_file.hpp"
#include "io/interpreter.hpp"
#include "io/ntuple_columns.hpp"
#include "qg/dataframe.hpp"
#include "qg/error.hpp"

namespace qg {

std::string hidden_name() {
  static std::atomic<unsigned long> made{0};
  return "rdfqg" + std::to_string(made++) + "_";
}

std::map<std::string, std::string> readable_columns(ROOT::RDF::RNode frame) {
  return Columns(frame).readable();
}

Columns::Columns(ROOT::RDF::RNode node, InputFile* file)
    : node_(node), file_(file), last_link_(hidden_name()) {
  node_ = node_.Define(last_link_, [] { return ColumnLink{}; });
}

std::optional<StoredColumn> Columns::stored(const std::string& name) {
  if (file_ && name == "rdfentry_") {  // RDataFrame's own would start again in each range
    const auto read = [](std::int64_t entry, Column& column) {
      column.clear(Shape::Scalar);
      column.push_back(entry);
    };
    return StoredColumn{{"unsigned long long", Shape::Scalar}, read};
  }
  return file_ && file_->columns() ? file_->columns()->find(name) : std::nullopt;
}

bool Columns::is_paged() const { return file_ && file_->pages(); }

bool Columns::has(const std::string& name) { return stored(name) || node_.HasColumn(name); }

std::optional<ColumnType> Columns::type(const std::string& name) try {
  if (const auto column = stored(name)) return column->type;
  if (file_ && file_->columns() && !file_->columns()->may_hold_numbers(name)) return {};
  return parse_frame_type(node_.GetColumnType(name));
} catch (const std::runtime_error&) {  // an object without a dictionary
  return {};
}

std::map<std::string, std::string> Columns::readable() {
  std::map<std::string, std::string> columns;
  for (const std::string& name : node_.GetColumnNames())
    if (const auto found = type(name)) columns[name] = found->name();
  return columns;
}

Handle Columns::add(const std::string& name, Shape shape) {
  const int index = handles_.size();
  return handles_[name] = {index, shape, name};
}

template <class Define>
void Columns::link(const Handle& handle, Define define) {
  const std::string previous = std::exchange(last_link_, hidden_name());
  node_ = define(node_, last_link_, previous, handle.name, handle.index);
  from_frame_.push_back(handle.name);
}

Handle Columns::read(const std::string& name) {
  if (name.empty()) return {};
  if (!has(name)) throw Error("there is no column '" + name + "'; check its name");
  const auto found = type(name);
  if (!found) throw Error("'" + name + "' holds no numbers that can be read; name another column");
  if (const auto known = handles_.find(name); known != handles_.end()) return known->second;
  if (!file_ && name == "rdfentry_" && node_.GetNSlots() > 1)
    throw BadSetting("on threads rdfentry_ is not the stored entry; use one, or qg-root apply");

  const Handle handle = add(name, found->shape);
  if (auto column = stored(name)) {
    from_file_.emplace_back(handle.index, std::move(*column));
    if (name != "rdfentry_") file_->columns()->prefetch(name);
  } else if (auto paged = is_paged() ? file_->pages()->find(name, *found) : std::nullopt) {
    from_file_.emplace_back(handle.index, std::move(*paged));
  } else {
    link(handle, define_link);
  }
  return handle;
}

std::pair<Handle, std::string> Columns::read_object(const std::string& name) {
  if (const TreeColumns* tree = file_ ? file_->columns() : nullptr)
    if (const std::string why = tree->why_misread(name); !why.empty())
      throw BadSetting("'" + name + "' " + why + ", so ROOT would misread it; use other columns");
  const std::string type = node_.GetColumnType(name);
  if (!handles_.count(name)) {
    const auto* define = compile<decltype(define_link)*>("", "&qg::define_pointer<" + type + ">");
    if (!define) throw BadSetting("'" + name + "' is a " + type + ", which ROOT has no class for");
    link(add(name, Shape::Scalar), *define);
  }
  return {handles_[name], type};
}

void Columns::complete(std::int64_t entry, Row& row) {
  for (auto& [index, column] : from_file_) column.read(entry, row.columns[index]);
}

}  // namespace qg
