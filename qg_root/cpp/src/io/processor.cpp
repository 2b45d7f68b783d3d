#include "io/processor.hpp"

#include <algorithm>
#include <cmath>

#include "qg/features.hpp"
#include "qg/smearing.hpp"

namespace qg {
namespace {

bool within(double value, const Selection::Range& range) {
  return value >= range[0] && value < range[1];
}

/// Lengthen `values` by a row of `fill`, and point to it.
template <class T>
T* add_row(std::vector<T>& values, std::size_t width, T fill = {}) {
  values.resize(values.size() + width, fill);
  return values.data() + values.size() - width;
}

/// Whether a jet passes a selection's expression, if there is one.
bool holds(Expression& cut, std::size_t jet) {
  if (!cut) return true;
  const double value = cut(jet);
  if (std::isnan(value)) cut.fail("gives NaN; make it give true or false for every jet");
  return value != 0;
}

}  // namespace

Processor::Cuts::Cuts(Columns& columns, const Selection& selection, bool trusted)
    : selection(selection),
      jets(columns, selection.jets, trusted),
      events(columns, selection.events, trusted) {
  if (events.shape() != Shape::Scalar)
    events.fail("gives an array; move it to the jet selection, or wrap it in Any() or All()");
}

Processor::Processor(Columns& columns, const Layout& layout, const Recipe& recipe)
    : recipe_(recipe),
      finds_jets_(layout.link == Link::Cluster),
      keeps_partial_jets_(layout.keep_partial_jets),
      closure_(layout.closure),
      reader_(columns, layout, recipe),
      counter_(recipe.points, recipe.radius, recipe.engine),
      cuts_(columns, recipe.selection, recipe.trusted),
      weight_(columns, recipe.weight, recipe.trusted) {
  for (const Region& region : recipe.regions)
    regions_.emplace_back(columns, region.selection, recipe.trusted);
  for (const std::string& name : recipe.extras) extras_.emplace_back(columns, name, false);
}

bool Processor::is_self_contained() const {
  const auto both = [](const Cuts& cuts) {
    return cuts.jets.is_self_contained() && cuts.events.is_self_contained();
  };
  return weight_.is_self_contained() && both(cuts_) &&
         std::all_of(regions_.begin(), regions_.end(), both);
}

std::size_t Processor::open(const Row& row) {
  const std::size_t jets = reader_.open(row);
  const auto open_cuts = [&](Cuts& cuts) {
    cuts.jets.open(row, jets), cuts.events.open(row, jets);
  };
  open_cuts(cuts_);
  for (Cuts& region : regions_) open_cuts(region);
  weight_.open(row, jets);
  for (Expression& extra : extras_) extra.open(row, jets);
  return jets;
}

bool Processor::passes(Cuts& cuts, std::size_t jet, const Kinematics& k) {
  const Selection& ranges = cuts.selection;
  return within(k.pt, ranges.pt) && within(std::abs(k.eta), ranges.abs_eta) &&
         within(std::abs(k.y), ranges.abs_y) && holds(cuts.events, jet) && holds(cuts.jets, jet);
}

void Processor::describe(std::size_t jet, Jet& record) {
  const Kinematics kinematics = reader_.kinematics(jet);
  record.pt = kinematics.pt;
  record.abs_y = std::abs(kinematics.y);
  record.flavour = reader_.flavour(jet);
  record.status = kNotSelected;
  if (kinematics.pt == 0 || !passes(cuts_, jet, kinematics)) return;

  for (std::size_t i = 0; i < regions_.size(); ++i) {
    if (!passes(regions_[i], jet, kinematics)) continue;
    if (record.status == kTagged)
      throw BadSetting("a jet belongs to two samples; give them selections that do not overlap");
    record.status = kTagged;
    record.sample = recipe_.regions[i].sample;
  }
  if (!weight_ || record.status != kTagged) return;
  record.weight = weight_(jet);
  if (std::isfinite(record.weight)) return;
  if (!weight_.is_column()) weight_.fail("gives NaN or infinity; make it give a finite weight");
  throw BadJet("the weight '" + weight_.text() + "' is NaN or infinite");
}

/// For the jet that has just been counted.
bool Processor::is_whole(std::size_t jet) const {
  if (keeps_partial_jets_) return true;
  if (reader_.lacks_constituents(jet)) return false;
  if (closure_[0] == 0) return true;
  // The clustering has already summed the constituents, unless they were cut or smeared.
  const bool as_stored = !recipe_.min_constituent_pt && !recipe_.charged_only && !recipe_.smearing;
  const double summed = as_stored ? counter_.history().jet().pt : reader_.summed(jet)[0];
  const double stored = reader_.raw_pt(jet);
  return !(stored > 0) || within(summed / stored, closure_);
}

void Processor::decluster(std::size_t jet, Jet& record, std::int16_t* counts, float* features) {
  reader_.gather(jet, constituents_);
  if (constituents_.size() == 0) return void(record.status = kNoConstituents);
  const bool smears = recipe_.smearing > 0;
  if (smears) smear(constituents_, recipe_.smearing, recipe_.seed, record.event_key, smeared_);
  const Constituents& seen = smears ? smeared_ : constituents_;
  counter_.count(seen, counts);
  if (!is_whole(jet)) {
    std::fill_n(counts, recipe_.points.size(), -1);
    if (record.status == kTagged) record.status = kIncomplete;
  }
  if (recipe_.features && record.status == kTagged)
    compute_features(seen, counter_.history(), counter_.splittings(), recipe_.radius, features);
}

void Processor::process(const Row& row, JetTable& table) {
  const std::size_t jets = open(row);
  table.entries.push_back({reader_.event_number(), static_cast<std::int64_t>(jets)});
  const std::uint64_t event_key = reader_.event_key();
  for (std::size_t jet = 0; jet < jets; ++jet) {
    Jet& record = table.jets.emplace_back();
    record.event_key = event_key;
    std::int16_t* counts = add_row<std::int16_t>(table.counts, recipe_.points.size(), -1);
    float* features = add_row(table.features, recipe_.features ? kFeatures : 0);
    for (Expression& extra : extras_) table.extras.push_back(extra(jet));
    float* found = add_row(table.found, finds_jets_ ? 4 : 0);
    try {
      if (finds_jets_) std::copy_n(reader_.summed(jet).begin(), 4, found);
      describe(jet, record);
      decluster(jet, record, counts, features);
    } catch (const BadJet& error) {
      if (!recipe_.skip_bad_jets)
        throw Error(error.what() +
                    std::string("; mend the file, or set input.skip_bad_jets: true to mark such "
                                "jets and go on"));
      record.status = kBadJet;
    }
  }
}

}  // namespace qg
