// Fit the paper's mixture of two Poissons to a histogram of nSD with RooFit, and draw it.
//
//   root -l -b -q 'fit_mixture.C("out/pythia/histograms.root")'
R__LOAD_LIBRARY(libqg_root)

#include <RooAbsData.h>
#include <RooAbsPdf.h>
#include <RooPlot.h>
#include <RooRealVar.h>
#include <RooWorkspace.h>
#include <TCanvas.h>
#include <TFile.h>
#include <TH1.h>

#include <cmath>
#include <iostream>
#include <qg/qg.hpp>

void fit_mixture(const char* input, const char* name = "nSD_bin0_train",
                 const char* output = "mixture.pdf") {
  TFile file(input);
  const TH1* nsd = file.Get<TH1>(name);
  if (!nsd) throw qg::Error(std::string(input) + ": has no histogram " + name + "; try rootls");

  const qg::MixtureFit fit = qg::fit_mixture(*nsd);
  if (!fit.converged) throw qg::Error("the fit collapsed or found no minimum; try another z_cut");
  std::cout << "pi_g " << fit.pi_g << " +- " << std::sqrt(fit.covariance[0][0]) << ", lambda_q "
            << fit.lambda_q << ", lambda_g " << fit.lambda_g << "\n";

  RooWorkspace& workspace = *fit.workspace;
  const std::unique_ptr<RooPlot> plot(workspace.var("nSD")->frame());
  workspace.data("data")->plotOn(plot.get());
  workspace.pdf("mixture")->plotOn(plot.get());
  plot->SetAxisRange(0, nsd->GetNbinsX());
  plot->SetTitle("");
  TCanvas canvas;
  plot->Draw();
  canvas.SaveAs(output);
}
