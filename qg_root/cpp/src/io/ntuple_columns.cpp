#include "io/ntuple_columns.hpp"

#include <ROOT/StringUtils.hxx>

namespace qg {
namespace {

using Id = ntuple::DescriptorId_t;

/// A field, and the lists that it lies in, outermost first.
struct Path {
  Id field;
  std::vector<Id> lists;
};

/// RDataFrame's names pass over the field "_0", which is a list's item.
std::optional<Path> follow(const ntuple::RNTupleDescriptor& fields, const std::string& name) {
  Path path{fields.GetFieldZeroId(), {}};
  for (const std::string& part : ROOT::Split(name, ".")) {
    path.field = fields.FindFieldId(part, path.field);
    while (path.field != ntuple::kInvalidDescriptorId) {
      const auto& field = fields.GetFieldDescriptor(path.field);
      if (field.GetStructure() != ntuple::ENTupleStructure::kCollection) break;
      path.lists.push_back(path.field);
      path.field = fields.FindFieldId("_0", path.field);
    }
    if (path.field == ntuple::kInvalidDescriptorId) return {};
  }
  return path;
}

template <class T>
class Numbers {
 public:
  Numbers(ntuple::RNTupleReader& reader, const Path& path) : items_(reader.GetView<T>(path.field)) {
    for (const Id list : path.lists) lists_.push_back(reader.GetCollectionView(list));
  }

  void read(std::uint64_t entry, Column& column) {
    const Shape shape = Shape(lists_.size());
    column.clear(shape);
    if (shape == Shape::Scalar) return column.push_back(items_(entry));
    const auto append = [&](auto range) {
      for (const auto item : range) column.push_back(items_(item));
    };
    if (shape == Shape::Array) return append(lists_[0].GetCollectionRange(entry));
    for (const auto list : lists_[0].GetCollectionRange(entry))
      append(lists_[1].GetCollectionRange(list)), column.end_list();
  }

 private:
  ntuple::RNTupleView<T> items_;
  std::vector<ntuple::RNTupleCollectionView> lists_;
};

}  // namespace

NTupleColumns::NTupleColumns(const ROOT::RNTuple& anchor) {
  ntuple::RNTupleReadOptions options;
  options.SetClusterCache(ntuple::RNTupleReadOptions::EClusterCache::kOff);
  reader_ = ntuple::RNTupleReader::Open(anchor, options);
}

std::vector<std::int64_t> NTupleColumns::clusters() const {
  std::vector<std::int64_t> starts;
  for (const auto& cluster : reader_->GetDescriptor().GetClusterIterable())
    starts.push_back(cluster.GetFirstEntryIndex());
  return starts;
}

std::optional<StoredColumn> NTupleColumns::find(const std::string& name,
                                                const ColumnType& expected) {
  const auto& fields = reader_->GetDescriptor();
  const auto path = follow(fields, name);
  if (!path || Shape(path->lists.size()) != expected.shape) return {};
  std::optional<StoredColumn> found;
  with_number(fields.GetFieldDescriptor(path->field).GetTypeName(),
              [&](auto zero, const std::string& number) {
                if (number != expected.number) return;
                const auto numbers = std::make_shared<Numbers<decltype(zero)>>(*reader_, *path);
                found = {expected, [numbers](std::int64_t entry, Column& column) {
                           numbers->read(entry, column);
                         }};
              });
  return found;
}

}  // namespace qg
