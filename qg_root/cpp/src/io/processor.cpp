#include "io/processor.hpp"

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

Handle for_each_event(Handle column) {
  if (column && column.shape != Shape::Scalar)
    throw Error("the event selection '" + column.name +
                "' gives an array; move it to the jet selection, or wrap it in Any() or All()");
  return column;
}

}  // namespace

Processor::Cuts::Cuts(Columns& columns, const Selection& selection)
    : selection(selection),
      jets(columns.evaluate(selection.jets)),
      events(for_each_event(columns.evaluate(selection.events))) {}

Processor::Processor(Columns& columns, const Layout& layout, const Recipe& recipe)
    : recipe_(recipe),
      finds_jets_(layout.link == Link::Cluster),
      reader_(columns, layout, recipe),
      counter_(recipe.points, recipe.radius, recipe.engine),
      cuts_(columns, recipe.selection),
      weight_(columns.evaluate(recipe.weight)) {
  for (const Region& region : recipe.regions) regions_.emplace_back(columns, region.selection);
  for (const std::string& name : recipe.extras) extras_.push_back(columns.read(name));
}

bool Processor::passes(const Cuts& cuts, std::size_t jet, const Kinematics& k) const {
  const Selection& ranges = cuts.selection;
  return within(k.pt, ranges.pt) && within(std::abs(k.eta), ranges.abs_eta) &&
         within(std::abs(k.y), ranges.abs_y) && (!cuts.events || reader_.value(cuts.events, jet)) &&
         (!cuts.jets || reader_.value(cuts.jets, jet));
}

void Processor::describe(std::size_t jet, Jet& record) const {
  const Kinematics kinematics = reader_.kinematics(jet);
  record.pt = kinematics.pt;
  record.abs_y = std::abs(kinematics.y);
  record.flavour = reader_.flavour(jet);
  record.status = kNotSelected;
  if (kinematics.pt == 0 || !passes(cuts_, jet, kinematics)) return;

  for (std::size_t i = 0; i < regions_.size(); ++i) {
    if (!passes(regions_[i], jet, kinematics)) continue;
    if (record.status == kTagged)
      throw Error("a jet belongs to two samples; give them selections that do not overlap");
    record.status = kTagged;
    record.sample = recipe_.regions[i].sample;
  }
  if (!weight_ || record.status != kTagged) return;
  record.weight = reader_.value(weight_, jet);
  if (!std::isfinite(record.weight))
    throw BadJet("the weight '" + weight_.name + "' is NaN or infinite");
}

void Processor::decluster(std::size_t jet, Jet& record, std::int16_t* counts, float* features) {
  reader_.gather(jet, constituents_);
  if (constituents_.size() == 0) return void(record.status = kNoConstituents);
  const bool smears = recipe_.smearing > 0;
  if (smears) smear(constituents_, recipe_.smearing, recipe_.seed, record.event_key, smeared_);
  const Constituents& seen = smears ? smeared_ : constituents_;
  counter_.count(seen, counts);
  if (recipe_.features && record.status == kTagged)
    compute_features(seen, counter_.history(), counter_.splittings(), recipe_.radius, features);
}

void Processor::process(const Row& row, JetTable& table) {
  const std::size_t jets = reader_.open(row);
  table.entries.push_back({reader_.event_number(), static_cast<std::int64_t>(jets)});
  const std::uint64_t event_key = reader_.event_key();
  for (std::size_t jet = 0; jet < jets; ++jet) {
    Jet& record = table.jets.emplace_back();
    record.event_key = event_key;
    std::int16_t* counts = add_row<std::int16_t>(table.counts, recipe_.points.size(), -1);
    float* features = add_row(table.features, recipe_.features ? feature_names().size() : 0);
    for (const Handle& extra : extras_) table.extras.push_back(reader_.value(extra, jet));
    if (finds_jets_)
      for (const double value : reader_.summed(jet)) table.found.push_back(value);
    try {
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
