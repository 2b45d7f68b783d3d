"""The detectors of the ensemble, as cards for Delphes.

None is the CMS card at 35 collisions, which made the files on which the prior is judged.
"""

from dataclasses import dataclass

CARD = """\
source delphes_card_{experiment}_PileUp.tcl
set ExecutionPath {{
  PileUpMerger ParticlePropagator
  ChargedHadronTrackingEfficiency ElectronTrackingEfficiency MuonTrackingEfficiency
  ChargedHadronMomentumSmearing ElectronMomentumSmearing MuonMomentumSmearing TrackMerger
  {calorimeters} ElectronFilter TrackPileUpSubtractor NeutralTowerMerger EFlowMerger Rho Puppi
}}
set PileUpMerger::PileUpFile {pile_up}
set PileUpMerger::MeanPileUp {collisions}
set Rho::InputArray EFlowMerger/eflow
module RunPUPPI Puppi {{
  set TrackInputArray {tracks}/eflowTracks
  set NeutralInputArray NeutralTowerMerger/{towers}
  set PVInputArray PileUpMerger/vertices
  set OutputArray particles
  set MinPuppiWeight 0.05
  set UseExp false
  set UseNoLep false
  foreach {{key central forward}} {{
    EtaMinBin 0 2.5  EtaMaxBin 2.5 10  PtMinBin 0 0  ConeSizeBin 0.4 0.4  RMSPtMinBin 0.1 0.5
    RMSScaleFactorBin 1 1  NeutralMinEBin 0.2 1  NeutralPtSlope 0.015 0.07  ApplyCHS true true
    UseCharged true false  ApplyLowPUCorr true true  MetricId 5 5  CombId 0 0
  }} {{ set $key [list $central $forward] }}
}}
{changes}
"""

EXPERIMENTS = {
    "CMS": {"calorimeters": "ECal HCal", "tracks": "HCal", "towers": "towers"},
    "ATLAS": {"calorimeters": "Calorimeter", "tracks": "Calorimeter", "towers": "eflowTowers"},
}


@dataclass(frozen=True)
class Detector:
    experiment: str
    changes: tuple[str, ...] = ()

    def card(self, pile_up: str, collisions: int) -> str:
        return CARD.format(
            pile_up=pile_up,
            collisions=collisions,
            experiment=self.experiment,
            changes="\n".join(f"set {change}" for change in self.changes),
            **EXPERIMENTS[self.experiment],
        )


DETECTORS = {
    "cms": Detector("CMS"),
    "atlas": Detector(
        "ATLAS",
        (
            "Calorimeter::TrackInputArray TrackMerger/tracks",
            "TrackPileUpSubtractor::VertexInputArray PileUpMerger/vertices",
        ),
    ),
    # Nearer to full particle flow: good tracks, low thresholds, and some tracks of pile-up.
    "fine": Detector(
        "CMS",
        (
            "ChargedHadronTrackingEfficiency::EfficiencyFormula "
            "{(abs(eta) <= 2.5) * (pt > 0.2) * (0.93 - 0.04 * abs(eta)) "
            "* (1 - 0.3 * pt / (pt + 300))}",
            "ChargedHadronMomentumSmearing::ResolutionFormula {sqrt(0.015^2 + (pt * 2e-4)^2)}",
            "ECal::ResolutionFormula "
            "{sqrt((0.01 * energy)^2 + 0.05^2 * energy + 0.04 * cosh(eta))}",
            "ECal::EnergyMin 0.25",
            "ECal::EnergySignificanceMin 1",
            "HCal::EnergySignificanceMin 1",
            "TrackPileUpSubtractor::ZVertexResolution {0.001}",
        ),
    ),
    "coarse": Detector(
        "CMS",
        (
            "ChargedHadronTrackingEfficiency::EfficiencyFormula "
            "{(abs(eta) <= 2.5) * (pt > 0.5) * (0.86 - 0.05 * abs(eta))}",
            "ECal::EnergyMin 1",
            "ECal::EnergySignificanceMin 3",
        ),
    ),
}
