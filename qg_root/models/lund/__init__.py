"""The calibrated quark/gluon tagger, fitted without labels. docs/tagger.md gives the method."""

from qg_root.models.lund.demixing import class_weights
from qg_root.models.lund.fit import fit_lund
from qg_root.models.lund.plane import LundPlane, lund_plane_weights
from qg_root.models.lund.types import Fraction, LundTagger, TrainingJets, WorkingPoint

__all__ = [
    "Fraction",
    "LundPlane",
    "LundTagger",
    "TrainingJets",
    "WorkingPoint",
    "class_weights",
    "fit_lund",
    "lund_plane_weights",
]
