// Attach friends, and draw a jet column weighted by P(quark) and by P(gluon).
//
//   root -l -b -q 'draw_weighted.C("qg_root/data/pythia.root", "out/pythia/friends", "jet_mass")'
R__LOAD_LIBRARY(libqg_root)

#include <TCanvas.h>
#include <TROOT.h>

#include <iostream>
#include <qg/qg.hpp>

void draw_weighted(const char* input, const char* friends, const char* column,
                   const char* event_weight = "1", const char* output = "weighted.pdf") {
  using ROOT::RVecD;
  ROOT::EnableImplicitMT();
  // The braces make an array of a scalar, so this serves one jet an entry as well as many.
  auto jets = qg::open_with_friends({input}, friends)
                  .Alias("column", column)
                  .Define("event_w", std::string("double(") + event_weight + ")")
                  .Define("tagged", "ROOT::RVecI{qg_status} == 0")
                  .Define("x", "ROOT::RVecD(ROOT::VecOps::RVec{column}[tagged])")
                  .Define("quark", "event_w * ROOT::RVecF{qg_pQuark}[tagged]")
                  .Define("gluon", "event_w - quark");

  const ROOT::RDF::TH1DModel axis("", "", 50, *jets.Min<RVecD>("x"),
                                  *jets.Max<RVecD>("x") * 1.0001);
  auto quark = jets.Histo1D<RVecD, RVecD>(axis, "x", "quark");
  auto gluon = jets.Histo1D<RVecD, RVecD>(axis, "x", "gluon");
  std::cout << "mean for quarks " << quark->GetMean() << ", for gluons " << gluon->GetMean()
            << "\n";

  TCanvas canvas;
  quark->SetNameTitle("quark", "Quark-weighted");
  gluon->SetNameTitle("gluon", "Gluon-weighted");
  quark->GetXaxis()->SetTitle(column);
  quark->SetMaximum(1.1 * std::max(quark->GetMaximum(), gluon->GetMaximum()));
  quark->SetStats(false);
  gluon->SetLineColor(kRed + 1);
  quark->Draw("hist");
  gluon->Draw("hist same");
  canvas.BuildLegend(0.6, 0.75, 0.88, 0.88);
  quark->SetTitle("");
  canvas.SaveAs(output);
}
