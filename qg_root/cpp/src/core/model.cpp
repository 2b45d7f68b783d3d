#include "qg/model.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <optional>
#include <sstream>

#include "core/json.hpp"
#include "qg/calibrated.hpp"
#include "qg/features.hpp"
#include "qg/random.hpp"

namespace qg {
namespace {

/// The paper's tagger, tabulated in nSD.
struct Poisson {
  double lambda_q, lambda_g;
  Numbers p_quark, spread;

  explicit Poisson(const Json& json)
      : lambda_q(json.at("lambda_q")),
        lambda_g(json.at("lambda_g")),
        p_quark(numbers(json, "p_quark")),
        spread(numbers(json, "spread", p_quark.size())) {}

  void tag(Tag& tag) const {
    const std::size_t n = std::min<std::size_t>(tag.nsd, p_quark.size() - 1);
    tag.p_quark = tag.p_quark_poisson = p_quark[n];
    tag.p_quark_poisson_spread = spread[n];
    tag.p_quark_up = std::min(1.0, p_quark[n] + spread[n]);
    tag.p_quark_down = std::max(0.0, p_quark[n] - spread[n]);
    tag.score = tag.llr = tag.nsd * std::log(lambda_q / lambda_g) + lambda_g - lambda_q;
  }
};

struct Taggers {
  std::optional<Poisson> poisson;  // absent where the bin has no usable fit
  std::optional<Calibrated> lund;
  Numbers cuts;  // on the likelihood ratio, one for each working point
};

}  // namespace

struct Model::Data {
  Recipe recipe;
  Layout layout;
  double test_fraction;
  std::vector<std::string> samples;
  std::vector<Bin> bins;
  std::vector<Taggers> taggers;
  std::vector<int> own_columns;
};

Model Model::load(const std::string& path) try {
  std::ifstream file(path);
  if (!file) throw Error("the file cannot be opened; give the path of a run's model.json");
  std::ostringstream text;
  text << file.rdbuf();
  return from_json(text.str());
} catch (const Error& error) {
  throw Error(error.text, path);
}

Model Model::from_json(const std::string& text) try {
  const Json json = Json::parse(text);
  if (json.at("kind") != "qg_root model") throw Error("this is no model; give a run's model.json");
  if (const int format = json.at("format"); format > kModelFormat)
    throw Error("the model has format " + std::to_string(format) + ", newer than format " +
                std::to_string(kModelFormat) + " that this release reads; upgrade qg_root");

  auto data = std::make_shared<Data>();
  data->recipe = json.at("recipe");
  data->layout = json.at("layout");
  data->test_fraction = json.at("test_fraction");
  for (const Json& sample : json.at("samples")) data->samples.push_back(sample.at("name"));
  data->recipe.points.clear();
  for (const Json& bin : json.at("bins")) {
    data->own_columns.push_back(data->bins.size());
    data->bins.push_back(bin);
    data->recipe.points.push_back(bin.at("softdrop"));
    Taggers& taggers = data->taggers.emplace_back();
    if (!bin.at("poisson").is_null()) taggers.poisson.emplace(bin["poisson"]);
    if (!bin.at("lund").is_null()) taggers.lund = Calibrated::from_json(bin["lund"].dump());
    data->recipe.features |= taggers.lund.has_value();
    for (const Json& point : bin.at("working_points")) taggers.cuts.push_back(point.at("llr"));
  }
  if (data->bins.empty()) throw Error("the model is damaged: it has no bins");
  Model model;
  model.data_ = std::move(data);
  return model;
} catch (const Json::exception& error) {
  throw Error(std::string("this is no whole model (") + error.what() +
              "); give the model.json that a run wrote");
}

Model Model::for_all_jets() const {
  auto data = std::make_shared<Data>(*data_);
  data->recipe.selection = {};
  data->recipe.regions = {Region{data->samples.size() > 1 ? -1 : 0}};
  Model model = *this;
  model.data_ = std::move(data);
  return model;
}

const Recipe& Model::recipe() const { return data_->recipe; }
const Layout& Model::layout() const { return data_->layout; }
std::size_t Model::bins() const { return data_->bins.size(); }

int Model::sample(const std::string& name) const {
  std::string known;
  for (std::size_t i = 0; i < data_->samples.size(); ++i) {
    if (data_->samples[i] == name) return i;
    known += data_->samples[i] + ", ";
  }
  if (name == "pooled") return -1;
  if (name.empty())
    throw Error(
        "qg_pQuark depends on the gluon fraction, and the model has one for each sample; "
        "give as the sample one of " +
        known + "or pooled for all of them together");
  throw Error("the model has no sample '" + name + "'; choose among " + known + "pooled");
}

Tag Model::tag(const Jet& jet, const std::int16_t* counts, const int* columns,
               const float* features) const {
  Tag tag;
  tag.status = jet.status;
  tag.held_out = held_out(jet.event_key, data_->recipe.seed, data_->test_fraction);
  tag.bin = find_bin(data_->bins, jet.pt, jet.abs_y);
  tag.nsd = counts[columns[tag.bin >= 0 ? tag.bin : nearest_bin(data_->bins, jet.pt)]];
  if (tag.status != kTagged) return tag;
  if (tag.bin < 0) return tag.status = kOutsideBins, tag;
  const Taggers& taggers = data_->taggers[tag.bin];
  if (!taggers.poisson) return tag.status = kNoFit, tag;

  taggers.poisson->tag(tag);
  if (taggers.lund) taggers.lund->tag(tag, jet, features);
  tag.working_point = std::count_if(taggers.cuts.begin(), taggers.cuts.end(),
                                    [&](double cut) { return tag.llr >= float(cut); });
  return tag;
}

Tag Model::tag(const Jet& jet, const std::int16_t* counts, const float* features) const {
  return tag(jet, counts, data_->own_columns.data(), features);
}

}  // namespace qg
