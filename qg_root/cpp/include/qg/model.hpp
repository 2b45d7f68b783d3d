// A fitted model, as model.json stores it, and the tags that it gives.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "qg/jet_table.hpp"
#include "qg/layout.hpp"
#include "qg/recipe.hpp"

namespace qg {

/// The newest format of model.json that this library reads.
inline constexpr int kModelFormat = 2;

/// A jet's values in a friend. The defaults are those of a jet that is not tagged.
struct Tag {
  std::int32_t nsd = -1, status = kNoConstituents, bin = -1, working_point = -1, held_out = 0;
  float p_quark = -1, p_quark_up = -1, p_quark_down = -1, llr = -999;
  float p_quark_poisson = -1, p_quark_poisson_spread = -1, score = -999;
};

/// Immutable, cheap to copy and safe to share between threads.
class Model {
 public:
  static Model load(const std::string& path);
  static Model from_json(const std::string& text);

  /// The same model, whose selection may hold any C++ and not only arithmetic on columns.
  Model trusted() const {
    Model copy = *this;
    copy.trusted_ = true;
    return copy;
  }
  bool is_trusted() const { return trusted_; }

  /// The same model without its selection, so that it tags every jet that lies in its bins.
  Model for_all_jets() const;

  /// How the model's jets were prepared, with one SoftDrop point for each bin.
  const Recipe& recipe() const;
  /// The columns of the first file that the model was fitted to, without truth labels.
  const Layout& layout() const;
  /// The index of a sample; -1, which stands for all samples together, for "pooled".
  /// An empty name is refused, with the list of those that there are.
  int sample(const std::string& name) const;

  /// Tag a recorded jet. Its nSD at the point of bin b is `counts[columns[b]]`.
  Tag tag(const Jet& jet, const std::int16_t* counts, const int* columns,
          const float* features) const;

  /// The same, given a row of counts and one of features that were made with recipe().
  Tag tag(const Jet& jet, const std::int16_t* counts, const float* features) const;

  std::size_t bins() const;

 private:
  struct Data;
  std::shared_ptr<const Data> data_;
  bool trusted_ = false;
};

}  // namespace qg
