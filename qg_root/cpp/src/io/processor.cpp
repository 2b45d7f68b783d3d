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

Status Processor::enqueue(std::size_t jet, const Entry& entry, std::size_t row) {
  reader_.gather(jet, analyser_.next());
  if (analyser_.next().size() == 0) return kNoConstituents;
  Waiting waiting{row, entry.event};
  waiting.lacking = !keeps_partial_jets_ && reader_.lacks_constituents(jet);
  if (!keeps_partial_jets_ && !waiting.lacking && closure_[0] != 0) {
    waiting.stored_pt = reader_.raw_pt(jet);
    // The clustering will sum the constituents, unless they are cut or smeared.
    if (recipe_.min_constituent_pt || recipe_.charged_only || recipe_.smearing)
      waiting.summed_pt = reader_.summed(jet)[0];
  }
  analyser_.push(entry.key);
  waiting_.push_back(waiting);
  return kTagged;
}

bool Processor::is_whole(const Waiting& jet, double clustered_pt) const {
  if (!(jet.stored_pt > 0)) return !jet.lacking;
  const double ratio = jet.summed_pt.value_or(clustered_pt) / jet.stored_pt;
  return ratio >= closure_[0] && ratio < closure_[1];
}

void Processor::finish(JetTable& table) {
  analyser_.analyse();
  const std::size_t points = recipe_.points.size(), width = recipe_.features ? kFeatures : 0;
  for (std::size_t i = 0; i < waiting_.size(); ++i) {
    const Waiting& jet = waiting_[i];
    std::int16_t* counts = table.counts.data() + jet.row * points;
    analyser_.copy(i, counts, table.features.data() + jet.row * width);
    if (const std::string& why = analyser_.error(i); !why.empty()) {
      if (!recipe_.skip_bad_jets)
        stop_at(
            BadJet("in event " + std::to_string(jet.event) + ", here or shortly before, " + why));
      table.jets[jet.row].status = kBadJet;
    } else if (!is_whole(jet, analyser_.summed_pt(i))) {
      std::fill_n(counts, points, -1);
      table.jets[jet.row].status = kIncomplete;
    }
  }
  analyser_.clear(), waiting_.clear();
}

void Processor::process(const Row& row, JetTable& table) {
  if (table.entries.empty()) analyser_.clear(), waiting_.clear();  // left by an error
  const std::size_t jets = reader_.open(row);
  const std::uint64_t event_key = reader_.event_key();
  table.entries.push_back({reader_.event_number(), event_key, static_cast<std::int64_t>(jets)});
  for (std::size_t jet = 0; jet < jets; ++jet) {
    Measured& record = table.jets.emplace_back();
    add_row<std::int16_t>(table.counts, recipe_.points.size(), -1);
    add_row(table.features, recipe_.features ? kFeatures : 0);
    float* found = add_row(table.found, link_ == Link::Cluster ? 4 : 0);
    try {
      if (link_ == Link::Cluster) std::copy_n(reader_.summed(jet).begin(), 4, found);
      const Kinematics kinematics = reader_.kinematics(jet);
      record.pt = kinematics.pt;
      record.abs_eta = std::abs(kinematics.eta), record.abs_y = std::abs(kinematics.y);
      record.flavour = reader_.flavour(jet);
      if (link_ != Link::None)
        record.status = enqueue(jet, table.entries.back(), table.jets.size() - 1);
    } catch (const BadJet& error) {
      if (!recipe_.skip_bad_jets) stop_at(error);
      record.status = kBadJet;
    }
  }
  if (analyser_.full()) finish(table);
}

}  // namespace qg
