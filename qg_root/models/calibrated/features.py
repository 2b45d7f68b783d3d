"""The part that each of the C++ library's features plays in the fit."""

from dataclasses import dataclass
from typing import Literal

from qg_root import native

Choice = Literal["all", "no_charge", "irc_safe"]

#: The `pile_up` of the score whose histogram is fitted. It is fixed so that one prior fits all.
USUAL_PILE_UP = 0.3

#: Measures of different kinds of radiation. Generators and detectors move them in other
#: proportions than flavour does, and so their means and widths help to fix the gluon fraction.
CONTROLS = (
    "sqrt_constituents",
    "sqrt_constituents_edge",
    "charged_z",
    "sqrt_charged_z2",
    "tree_sqrt_x_charged",
    "sqrt_tree_kt0.125",
    "sqrt_tree_kt1",
    "tree_sqrt_x_kt0.5",
    "ln_tree_sum_kt",
    "primary_x",
    "primary_narrow_x",
    "primary_x_sqrt_size",
    "primary_hard_size_share",
    "lund_angle0_kt2",
    "lund_angle1_kt3",
    "lund_angle2_kt0",
)


@dataclass(frozen=True)
class FeatureSet:
    """What a value of `fit.features` allows."""

    choice: Choice

    def admits(self, name: str) -> bool:
        if name in native.core.CHARGED_FEATURES:
            return self.choice == "all"
        return self.choice != "irc_safe" or name in native.core.SAFE_FEATURES

    @property
    def controls(self) -> tuple[str, ...]:
        return tuple(filter(self.admits, CONTROLS))

    def radiation(self, pt: float, pile_up: float = USUAL_PILE_UP) -> dict[str, float]:
        """Weights of the features whose sum counts a jet's radiation, which is larger for gluons.

        Its main term counts the resolved splittings near the axis. A soft jet has few of those, so
        particles and hard splittings join in. In a hard jet, a few leading tracks speak for a
        quark. As `pile_up` goes from 0 to 1, terms that reach the jet's edge give way to terms of
        its core, or of its tracks.
        """
        soft, clean = 1 / (1 + (pt / 150) ** 2), 1 - pile_up
        hard = 1 - soft
        particles = {"sqrt_constituents_inner": 0.5 * soft * clean, "sqrt_constituents_core": 0.3}
        branches = {
            "all": {
                "primary_sqrt_charged": 0.3,
                "primary_x_sqrt_charged": 0.2 * hard,
                "primary_sqrt_size": 0.1 * hard * clean,
                "sqrt_charged_z2": -4 * hard,
            },
            "no_charge": {
                "primary_sqrt_size": 0.25 * clean,
                "primary_sqrt_size_core": 0.4 * pile_up,
            },
            "irc_safe": {
                "primary_sqrt_subjets": 0.4 * clean,
                "primary_sqrt_subjets_inner": 0.4 * pile_up,
                "sqrt_tree_kt4": 1.5 * soft,
            },
        }
        terms = {"tree_sqrt_x_inner": 1.0, "sqrt_tree_kt4": 2 * soft} | particles
        return {k: w for k, w in (terms | branches[self.choice]).items() if self.admits(k)}
