"""The part that each of the C++ library's features plays in the fit."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from qg_root.models.lund.weighted import Floats

LUND_ANGLES = (1.0, 4.0, 16.0, 64.0)  # R0 / angle at the cells' centres
LUND_KTS = (0.125, 0.5, 2.0, 8.0)  # GeV
LUND_CELLS = tuple(
    f"lund_angle{a}_kt{k}" for a in range(len(LUND_ANGLES)) for k in range(len(LUND_KTS))
)

#: Skewed one way in quarks and the other in gluons, which tells the two pure samples apart.
WITNESS = "tree_sqrt_x_kt0.5"

_IRC_SAFE_PREFIXES = ("lund_", "tree_", "sqrt_tree_", "ln_tree_")
_IRC_SAFE_NAMES = (
    "ln_les_houches",
    "ln_width",
    "primary_hard_z",
    "primary_x",
    "primary_narrow_x",
    "primary_sqrt_subjets",
)


@dataclass(frozen=True)
class Multiplicity:
    """A feature that counts radiation, and the way to the square root of that count.

    A count's variance grows with its mean, so its root is about as wide for quarks as for gluons.
    """

    name: str
    stored_as: Literal["count", "root", "log"]

    def root(self, stored: Floats) -> Floats:
        if self.stored_as == "log":
            return np.exp(stored / 2)
        return np.sqrt(np.abs(stored)) if self.stored_as == "count" else stored


def too_coarse(means: Mapping[str, float]) -> bool:
    """Whether emissions vanish at an angle, although those of the same pT abound at four times it.

    In jets of particles, the narrower cell holds a fifth to two thirds as many.
    """
    pairs = (("lund_angle1_kt1", "lund_angle2_kt0"), ("lund_angle2_kt1", "lund_angle3_kt0"))
    return any(
        means.get(wide, 0) > 0.5 and means.get(narrow, 1) < 0.05 * means[wide]
        for wide, narrow in pairs
    )


def haze(means: Mapping[str, float]) -> float:
    """How far emissions of kT = 2 GeV crowd towards the jet's edge, beyond what a shower gives.

    A shower fills the Lund plane evenly, and the edge cuts the widest cell nearly in half. Pile-up
    adds to that cell, and a jet below about 80 GeV is too soft to fill the next one.
    """
    edge, inside = means.get("lund_angle0_kt2", 0), means.get("lund_angle1_kt2", 0)
    return max(edge / max(inside, 0.01) - 0.6, 0.0)


def symmetrised(roots: Floats, ln_pt: float) -> Floats:
    """Turn square roots of counts into the power of the counts that has no skew at this pT.

    For a negative binomial of variance n (1 + x), that power is (2 + x) / (3 + 3x). It runs from
    2/3 for a Poisson to 1/3 under KNO scaling. x grows as the multiplicity does, about as the cube
    root of pT, and is near 1 at 500 GeV.
    """
    x = np.cbrt(np.exp(ln_pt) / 500)
    return np.asarray(np.abs(roots) ** (2 * (2 + x) / (3 + 3 * x)))


@dataclass(frozen=True)
class FeatureSet:
    seed: tuple[str, ...]  # their standardised sum is the one-sample score
    multiplicities: tuple[Multiplicity, ...]  # their shapes give the gluon fraction
    shape_error: float  # in that fraction, for taking the roots to be Gaussian
    irc_safe: bool

    def admits(self, name: str) -> bool:
        return not self.irc_safe or name.startswith(_IRC_SAFE_PREFIXES) or name in _IRC_SAFE_NAMES

    @property
    def required(self) -> set[str]:
        return {WITNESS, *self.seed, *(multiplicity.name for multiplicity in self.multiplicities)}


FEATURE_SETS = {
    "all": FeatureSet(
        seed=("tree_sqrt_x_kt0.5", "primary_sqrt_size"),
        multiplicities=(
            Multiplicity("ln_sum_fourth_root_z", "log"),
            Multiplicity("sqrt_constituents", "root"),
            Multiplicity("sqrt_constituents_1gev", "root"),
            Multiplicity("primary_sqrt_size", "root"),
            Multiplicity("primary_wide_sqrt_core", "count"),
        ),
        shape_error=0.04,
        irc_safe=False,
    ),
    "irc_safe": FeatureSet(
        seed=("tree_sqrt_x_kt0.5", "primary_sqrt_subjets"),
        multiplicities=(
            Multiplicity("sqrt_tree_kt0.125", "root"),
            Multiplicity("primary_sqrt_subjets", "root"),
        ),
        shape_error=0.15,  # both counts use angles, and so depend on the angular resolution
        irc_safe=True,
    ),
}
