// Reads an RNTuple's numbers page by page.
//
// RDataFrame holds a whole cluster in memory and fetches the next one as well. A cluster is often
// ten times the range of one task, so each thread would read and keep hundreds of MB in vain.
#pragma once

#include <RVersion.h>

#include <ROOT/RNTuple.hxx>
#include <ROOT/RNTupleReader.hxx>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/number_types.hpp"

namespace qg {

#if ROOT_VERSION_CODE >= ROOT_VERSION(6, 36, 0)
namespace ntuple = ROOT;
#else
namespace ntuple = ROOT::Experimental;
#endif

class NTupleColumns {
 public:
  explicit NTupleColumns(const ROOT::RNTuple& anchor);

  std::int64_t entries() const { return reader_->GetNEntries(); }
  /// The first entry of each cluster, in any order.
  std::vector<std::int64_t> clusters() const;

  /// By RDataFrame's name for it. Nothing unless it is a plain number within records and lists,
  /// of the type that is expected. It must not outlive this object.
  std::optional<StoredColumn> find(const std::string& name, const ColumnType& expected);

 private:
  std::unique_ptr<ntuple::RNTupleReader> reader_;
};

}  // namespace qg
