#include "io/processor.hpp"

#include <algorithm>
#include <cmath>

#include "qg/features.hpp"

namespace qg {

Processor::Processor(Columns& columns, const Layout& layout, const ConstituentRecipe& recipe)
    : recipe_(recipe),
      link_(layout.link),
      keeps_partial_jets_(layout.keep_partial_jets),
      closure_(layout.closure),
      reader_(columns, layout, recipe),
      analyser_(recipe) {}

/// For the jet that has just been counted.
bool Processor::is_whole(std::size_t jet) const {
  if (keeps_partial_jets_) return true;
  if (reader_.lacks_constituents(jet)) return false;
  if (closure_[0] == 0) return true;
  // The clustering has already summed the constituents, unless they were cut or smeared.
  const bool as_stored = !recipe_.min_constituent_pt && !recipe_.charged_only && !recipe_.smearing;
  const double summed = as_stored ? analyser_.summed_pt() : reader_.summed(jet)[0];
  const double stored = reader_.raw_pt(jet);
  return !(stored > 0) || (summed / stored >= closure_[0] && summed / stored < closure_[1]);
}

Status Processor::decluster(std::size_t jet, std::uint64_t event_key, std::int16_t* counts,
                            float* features) {
  reader_.gather(jet, constituents_);
  if (constituents_.size() == 0) return kNoConstituents;
  analyser_.analyse(constituents_, event_key, counts, features);
  if (is_whole(jet)) return kTagged;
  std::fill_n(counts, recipe_.points.size(), -1);
  return kIncomplete;
}

void Processor::process(const Row& row, JetTable& table) {
  const std::size_t jets = reader_.open(row);
  const std::uint64_t event_key = reader_.event_key();
  table.entries.push_back({reader_.event_number(), event_key, static_cast<std::int64_t>(jets)});
  for (std::size_t jet = 0; jet < jets; ++jet) {
    Measured& record = table.jets.emplace_back();
    std::int16_t* counts = add_row<std::int16_t>(table.counts, recipe_.points.size(), -1);
    float* features = add_row(table.features, recipe_.features ? kFeatures : 0);
    float* found = add_row(table.found, link_ == Link::Cluster ? 4 : 0);
    try {
      if (link_ == Link::Cluster) std::copy_n(reader_.summed(jet).begin(), 4, found);
      const Kinematics kinematics = reader_.kinematics(jet);
      record.pt = kinematics.pt;
      record.abs_eta = std::abs(kinematics.eta), record.abs_y = std::abs(kinematics.y);
      record.flavour = reader_.flavour(jet);
      if (link_ != Link::None) record.status = decluster(jet, event_key, counts, features);
    } catch (const BadJet& error) {
      if (!recipe_.skip_bad_jets) stop_at(error);
      record.status = kBadJet;
    }
  }
}

}  // namespace qg
