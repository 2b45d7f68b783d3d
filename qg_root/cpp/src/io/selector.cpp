#include "io/selector.hpp"

#include <algorithm>
#include <cmath>

namespace qg {
namespace {

bool within(double value, const Selection::Range& range) {
  return value >= range[0] && value < range[1];
}

bool has_expression(const Selection& cuts) { return !cuts.jets.empty() || !cuts.events.empty(); }

}  // namespace

Selector::Selector(Columns* columns, const Layout& layout, const Recipe& recipe)
    : jet_unit_(layout.jet_unit), skip_bad_jets_(recipe.skip_bad_jets) {
  expressions_.emplace_back();  // at 0: none
  const auto add = [&](const std::string& text) -> std::size_t {
    if (text.empty()) return 0;
    expressions_.emplace_back(*columns, text, recipe.trusted);
    return expressions_.size() - 1;
  };
  const auto add_cuts = [&](const Selection& selection) {
    const Cuts cuts{selection, add(selection.jets), add(selection.events)};
    if (const Expression& events = expressions_[cuts.events]; events.shape() != Shape::Scalar)
      events.fail("gives an array; move it to the jet selection, or wrap it in Any() or All()");
    if (layout.link == Link::Single && (selection.leading || !selection.dijet.empty()))
      throw BadSetting("each entry is one jet, so 'leading' and 'dijet' have none to compare it " +
                       std::string("with; select on a column that tells the jet's rank"));
    return cuts;
  };
  common_ = add_cuts(recipe.selection);
  for (const Region& region : recipe.regions)
    samples_.push_back(
        {region.sample, add_cuts(region.group), add_cuts(region.selection), add(region.weight)});
  for (const std::string& text : recipe.extras) extras_.push_back(add(text));
  weight_factor_ = add(recipe.weight_factor);
  varied_pt_ = add(recipe.varied_pt);
  if (varied_pt_) stored_pt_ = columns->read(layout.jets.pt);
}

bool Selector::has_expressions(const SelectionRecipe& recipe) {
  const auto in_region = [](const Region& region) {
    return has_expression(region.selection) || has_expression(region.group) ||
           !region.weight.empty();
  };
  return has_expression(recipe.selection) || !recipe.extras.empty() || !recipe.varied_pt.empty() ||
         !recipe.weight_factor.empty() ||
         std::any_of(recipe.regions.begin(), recipe.regions.end(), in_region);
}

bool Selector::is_self_contained() const {
  return std::all_of(expressions_.begin(), expressions_.end(),
                     [](const Expression& each) { return each.is_self_contained(); });
}

/// All other expressions then see the varied pT in place of the stored one.
void Selector::vary_pt(const Row& row, std::size_t size, Choice* choices) {
  Expression& varied = expressions_[varied_pt_];
  varied.open(row, size);
  varied_column_.values.resize(size);
  for (std::size_t jet = 0; jet < size; ++jet) {
    varied_column_.values[jet] = varied(jet);
    if (jets_[jet].status == kBadJet || jets_[jet].pt == 0) continue;
    const float scale = varied_column_[jet] * jet_unit_ / jets_[jet].pt;
    if (!(scale >= 0 && std::isfinite(scale)))
      varied.fail("gives a pT that is negative, NaN or infinite; make it give one for every jet");
    choices[jet].pt_scale = scale;
  }
}

bool Selector::holds(std::size_t cut, std::size_t jet) {
  if (!cut) return true;
  const double value = expressions_[cut](jet);
  if (std::isnan(value))
    expressions_[cut].fail("gives NaN; make it give true or false for every jet");
  return value != 0;
}

void Selector::apply(const Cuts& cuts, Indices& kept) {
  const Selection& s = cuts.selection;
  const auto fails = [&](std::size_t jet) {
    return !(within(pt_[jet], s.pt) && within(jets_[jet].abs_eta, s.abs_eta) &&
             within(jets_[jet].abs_y, s.abs_y) && holds(cuts.events, jet) && holds(cuts.jets, jet));
  };
  kept.erase(std::remove_if(kept.begin(), kept.end(), fails), kept.end());
  if (!s.leading && s.dijet.empty()) return;

  // Files are sorted by an earlier pT than their last correction gives, and variations reorder.
  std::sort(kept.begin(), kept.end(), [&](std::size_t a, std::size_t b) {
    return pt_[a] != pt_[b] ? pt_[a] > pt_[b] : a < b;
  });
  if (s.leading && kept.size() > std::size_t(s.leading)) kept.resize(s.leading);
  if (s.dijet.empty()) return;
  if (kept.size() < 2) return kept.clear();
  const bool second_is_forward = jets_[kept[1]].abs_eta > jets_[kept[0]].abs_eta;
  kept = {kept[second_is_forward == (s.dijet == "forward")]};
}

void Selector::weigh(std::size_t weight, std::size_t jet, Choice& choice) {
  if (!weight) return;
  Expression& expression = expressions_[weight];
  choice.weight *= expression(jet);
  if (std::isfinite(choice.weight)) return;
  if (!expression.is_column())
    expression.fail("gives NaN or infinity; make it give a finite weight");
  if (!skip_bad_jets_) stop_at(BadJet("the weight '" + expression.text() + "' is NaN or infinite"));
  choice.status = kBadJet, choice.weight = 0;
}

void Selector::select(const Row& row, const Measured* jets, std::size_t size, Choices& out) {
  jets_ = jets;
  Choice* choices = add_row(out.jets, size);
  float* extras = add_row<float>(out.extras, size * extras_.size(), NAN);
  if (varied_pt_) vary_pt(row, size, choices);
  for (Expression& each : expressions_) each.open(row, size, stored_pt_.index, &varied_column_);

  pt_.resize(size), passed_.clear();
  for (std::size_t jet = 0; jet < size; ++jet) {
    pt_[jet] = jets[jet].pt * choices[jet].pt_scale;
    if (jets[jet].status != kBadJet && pt_[jet] > 0) passed_.push_back(jet);
  }
  apply(common_, passed_);
  for (const Sample& sample : samples_) {
    own_ = passed_;
    apply(sample.group, own_), apply(sample.own, own_);
    for (const std::size_t jet : own_) {
      Choice& choice = choices[jet];
      if (choice.status != kNotSelected)
        throw BadSetting("a jet belongs to two samples; give them selections that do not overlap");
      choice.status = kTagged, choice.sample = sample.index;
      weigh(sample.weight, jet, choice), weigh(weight_factor_, jet, choice);
      for (std::size_t i = 0; i < extras_.size(); ++i)
        extras[jet * extras_.size() + i] = expressions_[extras_[i]](jet);
    }
  }
}

}  // namespace qg
