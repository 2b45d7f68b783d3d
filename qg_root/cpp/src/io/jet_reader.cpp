#include "io/jet_reader.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "qg/analyser.hpp"
#include "qg/anti_kt.hpp"
#include "qg/error.hpp"
#include "qg/random.hpp"

namespace qg {
namespace {

void expect(const Handle& column, Shape shape) {
  constexpr const char* kWords[] = {"one number", "a flat array", "an array for each jet"};
  if (column && column.shape != shape)
    throw BadSetting("'" + column.name + "' holds " + kWords[int(column.shape)] + " where " +
                     kWords[int(shape)] + " is needed; check the columns and their link");
}

[[noreturn]] void unequal(const Handle& column, std::size_t found, std::size_t expected) {
  throw Error("'" + column.name + "' has " + std::to_string(found) + " values where " +
              std::to_string(expected) + " are needed; name a column of the same collection");
}

bool tells_charge(const Layout& layout) {
  return std::all_of(layout.constituents.begin(), layout.constituents.end(), [](const auto& c) {
    return c.neutral || !c.charge.empty() || !c.pdg_id.empty();
  });
}

/// The charged particles that live long enough to be in a jet.
bool has_charge(int pdg_id) {
  constexpr int kCharged[] = {11, 13, 15, 211, 321, 411, 431, 521, 2212, 3112, 3222, 3312, 3334};
  const int id = std::abs(pdg_id);
  return id > 1000000000 || std::binary_search(std::begin(kCharged), std::end(kCharged), id);
}

}  // namespace

JetReader::JetReader(Columns& columns, const Layout& layout, const ConstituentRecipe& recipe)
    : layout_(layout),
      radius_(recipe.radius),
      min_pt_(recipe.min_constituent_pt),
      charged_only_(recipe.charged_only),
      reads_charge_(recipe.charged_only || (recipe.charges && tells_charge(layout))),
      pt_(columns.read(layout.jets.pt)),
      eta_(columns.read(layout.jets.eta)),
      y_(columns.read(layout.jets.y)),
      mass_(columns.read(layout.jets.mass)),
      raw_factor_(columns.read(layout.jets.raw_factor)),
      flavour_(columns.read(layout.jets.flavour)),
      flavour_index_(columns.read(layout.jets.flavour_index)),
      n_constituents_(columns.read(layout.jets.n_constituents)),
      jet_index_(columns.read(layout.jet_index)),
      constituent_index_(columns.read(layout.constituent_index)),
      references_(columns.read(layout.references)) {
  for (const ParticleColumns& names : layout.constituents)
    sources_.push_back(attach(columns, names));
  for (const std::string& name : layout.event) event_.push_back(columns.read(name));

  const Link link = layout.link;
  if (link == Link::None && pt_ && (eta_ || y_)) return;
  const bool indexed = link == Link::Table || link == Link::Index;
  if (sources_.empty() || (indexed && !(pt_ && jet_index_)) ||
      (link == Link::Table && !constituent_index_) ||
      (link == Link::References && !(references_ && sources_[0].id)))
    throw Error("the layout lacks a column that its link needs: constituents, jet pT or an index");
  expect(pt_, link == Link::Single ? Shape::Scalar : Shape::Array);
  expect(jet_index_, Shape::Array);
  expect(constituent_index_, Shape::Array);
  expect(references_, Shape::Nested);
}

JetReader::Source JetReader::attach(Columns& columns, const ParticleColumns& c) const {
  Source source{};
  std::array<std::string, 4> names{c.pt, c.eta, c.phi, c.mass};
  if (!c.px.empty()) {
    source.coordinates = Coordinates::PxPyPzE, names = {c.px, c.py, c.pz, c.energy};
  } else if (!c.y.empty()) {
    source.coordinates = Coordinates::PtYPhiM, names[1] = c.y;
  } else if (c.mass.empty() && !c.energy.empty()) {
    source.coordinates = Coordinates::PtEtaPhiE, names[3] = c.energy;
  }
  if (names[0].empty() || names[1].empty() || names[2].empty() ||
      (!c.px.empty() && c.energy.empty()))
    throw Error("constituents need pt, phi and eta or y, or else px, py, pz and energy");
  for (int i = 0; i < 4; ++i) source.momentum[i] = columns.read(names[i]);
  source.weight = columns.read(c.weight);
  source.id = columns.read(c.id);
  source.neutral = c.neutral;
  if (reads_charge_ && !c.neutral) {
    source.charge = columns.read(c.charge);
    if (!source.charge) source.pdg_id = columns.read(c.pdg_id);
    if (!source.charge && !source.pdg_id)
      throw BadSetting("charged_only needs the constituents' charge or PDG id; name that column");
  }
  for (const Handle& column : source.momentum)
    expect(column, layout_.link == Link::Nested ? Shape::Nested : Shape::Array);
  return source;
}

void JetReader::check_lengths() const {
  for (const Source& s : sources_) {
    const Column& first = (*row_)[s.momentum[0]];
    for (const Handle* handle :
         {&s.momentum[1], &s.momentum[2], &s.momentum[3], &s.weight, &s.charge, &s.pdg_id, &s.id}) {
      if (!*handle) continue;
      const Column& column = (*row_)[*handle];
      if (column.size() != first.size()) unequal(*handle, column.size(), first.size());
      if (column.offsets != first.offsets)
        throw Error("'" + handle->name + "' is not split into jets as '" + s.momentum[0].name +
                    "' is; name a column of the same collection");
    }
  }
}

std::size_t JetReader::open(const Row& row) {
  row_ = &row;
  check_lengths();
  members_.clear();
  switch (layout_.link) {
    case Link::Single:
      offsets_ = {0, size(sources_[0])};
      break;
    case Link::Nested:
      offsets_ = row[sources_[0].momentum[0]].offsets;
      break;
    case Link::Table:
    case Link::Index:
      link_by_index();
      break;
    case Link::References:
      link_by_reference();
      break;
    case Link::Cluster:
      link_by_clustering();
      break;
    case Link::None:
      offsets_.assign(row[pt_].size() + 1, 0);
      break;
  }
  const std::size_t jets = offsets_.size() - 1;
  if (pt_ && row[pt_].size() != jets) unequal(pt_, row[pt_].size(), jets);
  return jets;
}

// A counting sort by jet, which keeps each jet's constituents in their stored order.
void JetReader::link_by_index() {
  const Column& jet_of = (*row_)[jet_index_];
  const Column* table = constituent_index_ ? &(*row_)[constituent_index_] : nullptr;
  const std::size_t jets = (*row_)[pt_].size(), particles = size(sources_[0]);
  if (const std::size_t rows = table ? table->size() : particles; jet_of.size() != rows)
    unequal(jet_index_, jet_of.size(), rows);

  offsets_.assign(jets + 1, 0);
  for (const double jet : jet_of.values) {
    if (!(jet < jets))
      throw Error("'" + jet_index_.name + "' has an index out of range, in an entry of " +
                  std::to_string(jets) + " jets; if jets were skimmed away, renew the indices");
    if (jet >= 0) ++offsets_[std::size_t(jet) + 1];
  }
  std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
  members_.resize(offsets_.back());
  cursor_ = offsets_;
  for (std::size_t i = 0; i < jet_of.size(); ++i) {
    if (jet_of[i] < 0) continue;
    const double index = table ? (*table)[i] : i;
    members_[cursor_[std::size_t(jet_of[i])]++] = {
        0, index >= 0 && index < particles ? int(index) : -1};
  }
}

void JetReader::link_by_reference() {
  // The top byte of a unique id numbers the process that wrote it.
  const auto key = [](double id) { return static_cast<std::uint32_t>(id) & 0xFFFFFF; };
  by_id_.clear();
  for (std::size_t s = 0; s < sources_.size(); ++s) {
    const Column& ids = (*row_)[sources_[s].id];
    for (std::size_t i = 0; i < ids.size(); ++i)
      by_id_.emplace(key(ids[i]), Member{int(s), int(i)});
  }
  offsets_ = (*row_)[references_].offsets;
  for (const double id : (*row_)[references_].values) {
    const auto found = by_id_.find(key(id));
    members_.push_back(found == by_id_.end() ? Member{0, -1} : found->second);
  }
}

void JetReader::link_by_clustering() {
  const Source& source = sources_[0];
  std::vector<Momentum> particles;
  std::vector<int> origin;
  for (std::size_t i = 0; i < size(source); ++i) {
    scratch_.reset(source.coordinates);
    try {
      scratch_.add(momentum(source, i),
                   layout_.unit * (source.weight ? (*row_)[source.weight][i] : 1));
    } catch (const BadJet&) {
      // No jet of the event can be trusted, so one bad jet of this particle stands for them all.
      offsets_ = {0, 1}, members_ = {{0, int(i)}};
      return;
    }
    if (scratch_.size() == 0) continue;
    particles.push_back(scratch_.momenta()[0]);
    origin.push_back(i);
  }
  offsets_ = {0};
  for (const auto& jet : anti_kt(particles, source.coordinates, radius_, layout_.min_jet_pt)) {
    for (const int particle : jet) members_.push_back({0, origin[particle]});
    offsets_.push_back(members_.size());
  }
}

inline Momentum JetReader::momentum(const Source& source, int i) const {
  const Row& row = *row_;
  const auto& m = source.momentum;
  return {row[m[0]][i], row[m[1]][i], row[m[2]][i], m[3] ? row[m[3]][i] : 0};
}

bool JetReader::charged(const Source& source, int i) const {
  if (source.neutral) return false;
  return source.charge ? (*row_)[source.charge][i] != 0 : has_charge((*row_)[source.pdg_id][i]);
}

void JetReader::gather(std::size_t jet, Constituents& out, bool cuts) const {
  out.reset(sources_[0].coordinates, reads_charge_);
  for (std::size_t at = offsets_[jet]; at < offsets_[jet + 1]; ++at) {
    const auto [s, i] = members_.empty() ? Member{0, int(at)} : members_[at];
    if (i < 0 && references_) continue;  // see lacks_constituents()
    if (i < 0)
      throw BadJet("'" + constituent_index_.name +
                   "' has an index out of range: it points to a constituent that is not stored");
    const Source& source = sources_[s];
    const bool is_charged = reads_charge_ && charged(source, i);
    if (cuts && charged_only_ && !is_charged) continue;
    const double weight = source.weight ? (*row_)[source.weight][i] : 1;
    out.add(momentum(source, i), layout_.unit * weight, cuts ? min_pt_ : 0, is_charged);
  }
}

bool JetReader::lacks_constituents(std::size_t jet) const {
  if (!references_ && !n_constituents_) return false;
  std::size_t found = 0;
  for (std::size_t at = offsets_[jet]; at < offsets_[jet + 1]; ++at) {
    const auto [s, i] = members_.empty() ? Member{0, int(at)} : members_[at];
    if (i < 0) return true;
    const auto& columns = sources_[s].momentum;  // padding has neither pT, nor px and py
    found += (*row_)[columns[0]][i] != 0 ||
             (sources_[s].coordinates == Coordinates::PxPyPzE && (*row_)[columns[1]][i] != 0);
  }
  return n_constituents_ && found < value(n_constituents_, jet);
}

Momentum JetReader::summed(std::size_t jet) const {
  if (sources_.empty()) return {};
  gather(jet, scratch_, false);
  return scratch_.size() ? to_pt_eta_phi_m(scratch_.total(), Coordinates::PxPyPzE) : Momentum{};
}

double JetReader::value(const Handle& handle, std::size_t jet) const {
  const Column& column = (*row_)[handle];
  if (handle.shape == Shape::Scalar) return column[0];
  expect(handle, Shape::Array);
  if (column.size() != offsets_.size() - 1) unequal(handle, column.size(), offsets_.size() - 1);
  return column[jet];
}

Kinematics JetReader::kinematics(std::size_t jet) const {
  const Momentum sum = pt_ && (eta_ || y_) && mass_ ? Momentum{} : summed(jet);
  const double pt = pt_ ? value(pt_, jet) * layout_.jet_unit : sum[0];
  const double mass = mass_ ? value(mass_, jet) * layout_.jet_unit : sum[3];
  const double eta = eta_ ? value(eta_, jet)
                     : y_ ? to_pt_eta_phi_m({pt, value(y_, jet), 0, mass}, Coordinates::PtYPhiM)[1]
                          : sum[1];
  if (!(pt >= 0 && std::isfinite(pt + eta + mass)))
    throw BadJet("a jet's pT, eta or mass is NaN or infinite, or its pT is negative");
  return {pt, eta, y_ ? value(y_, jet) : rapidity(pt, eta, mass)};
}

double JetReader::raw_pt(std::size_t jet) const {
  if (!pt_) return NAN;
  return value(pt_, jet) * layout_.jet_unit * (raw_factor_ ? 1 - value(raw_factor_, jet) : 1);
}

int JetReader::flavour(std::size_t jet) const {
  if (!flavour_) return 0;
  double code = 0;
  if (!flavour_index_) {
    code = value(flavour_, jet);
  } else if (const double i = value(flavour_index_, jet); i >= 0 && i < (*row_)[flavour_].size()) {
    code = (*row_)[flavour_][i];
  }
  if (layout_.jets.signed_flavour) code = std::abs(code);
  return code > 0 && code < 100 ? code : 0;
}

std::uint64_t JetReader::event_number() const {
  if (event_.empty()) return 0;
  const Column& column = (*row_)[event_.back()];
  return column.size() ? column.integer(0) : 0;
}

std::uint64_t JetReader::event_key() const {
  std::uint64_t key = mix(0, event_number());
  for (std::size_t i = 0; i + 1 < event_.size(); ++i)
    if (const Column& id = (*row_)[event_[i]]; id.size()) key = mix(key, id.integer(0));
  // Without an id, the content tells events apart however they are split into files.
  if (event_.empty() && !sources_.empty() && size(sources_[0]) > 0)
    for (const double value : momentum(sources_[0], 0)) key = mix_number(key, value);
  return key;
}

}  // namespace qg
