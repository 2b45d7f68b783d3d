#include "qg/calibrated.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "core/json.hpp"
#include "qg/features.hpp"

namespace qg {
namespace {

struct Fraction {
  double value, low, high;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fraction, value, low, high)

double p_quark(double llr, double gluon_fraction) {
  return (1 - gluon_fraction) / (1 - gluon_fraction + gluon_fraction * std::exp(-llr));
}

/// A place along ascending knots, at which tables are straight between them and constant beyond.
class Place {
 public:
  Place(const Numbers& knots, double x) {
    const std::size_t above = std::upper_bound(knots.begin(), knots.end(), x) - knots.begin();
    left_ = above ? above - 1 : 0, right_ = std::min(above, knots.size() - 1);
    share_ = left_ == right_ ? 0 : (x - knots[left_]) / (knots[right_] - knots[left_]);
  }
  double in(const Numbers& table) const {
    return table[left_] + share_ * (table[right_] - table[left_]);
  }

 private:
  std::size_t left_, right_;
  double share_;
};

/// Linear in the features and in ln pT, plus a trend in |y|.
struct Score {
  Numbers weights, rapidity_knots{0}, rapidity_trend{0};
  double offset, ln_pt = 0;

  explicit Score(const Json& json) : weights(kFeatures), offset(json.at("offset")) {
    const auto& names = feature_table();
    for (const auto& [name, weight] : json.at("weights").items()) {
      const auto found = std::find_if(names.begin(), names.end(),
                                      [&name = name](auto& f) { return f.name == name; });
      if (found == names.end() && name != "ln_pt")
        throw Error("the model uses the feature '" + name + "', which this release lacks");
      (found == names.end() ? ln_pt : weights[found - names.begin()]) = weight;
    }
    if (!json.contains("rapidity_knots")) return;  // format 1
    rapidity_knots = numbers(json, "rapidity_knots");
    rapidity_trend = numbers(json, "rapidity_trend", rapidity_knots.size());
  }

  double of(const Jet& jet, const float* features) const {
    const double trend = Place(rapidity_knots, jet.abs_y).in(rapidity_trend);
    return std::inner_product(weights.begin(), weights.end(), features,
                              offset + ln_pt * std::log(double(jet.pt)) + trend);
  }
};

}  // namespace

struct Calibrated::Tables {
  Score score, without_charge;
  Numbers knots, llr, llr_up, llr_down;
  std::vector<Fraction> fractions;  // pooled first, then by sample

  explicit Tables(const Json& json)
      : score(json),
        without_charge(json.value("without_charge", Json()).is_null() ? json
                                                                      : json["without_charge"]),
        knots(numbers(json, "knots")),
        llr(numbers(json, "llr", knots.size())),
        llr_up(numbers(json, "llr_up", knots.size())),
        llr_down(numbers(json, "llr_down", knots.size())),
        fractions{json.at("pooled").get<Fraction>()} {
    for (const Json& fraction : json.at("fractions"))
      fractions.push_back(fraction.is_null() ? fractions[0] : fraction.get<Fraction>());
  }

  void tag(Tag& tag, const Jet& jet, const float* features) const {
    Features named;
    std::memcpy(&named, features, sizeof named);
    const double value = (named.knows_charge() ? score : without_charge).of(jet, features);
    const Place place(knots, value);
    const Fraction& gluons = fractions.at(jet.sample + 1);
    tag.score = value;
    tag.llr = place.in(llr);
    tag.p_quark = p_quark(place.in(llr), gluons.value);
    // More quarks are fewer gluons.
    tag.p_quark_up = p_quark(place.in(llr_down), gluons.low);
    tag.p_quark_down = p_quark(place.in(llr_up), gluons.high);
  }
};

Calibrated Calibrated::from_json(const std::string& text) {
  Calibrated tagger;
  tagger.tables_ = std::make_shared<Tables>(Json::parse(text));
  return tagger;
}

void Calibrated::tag(Tag& tag, const Jet& jet, const float* features) const {
  tables_->tag(tag, jet, features);
}

}  // namespace qg
