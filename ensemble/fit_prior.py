"""Fits the tagger's prior to the ensemble, and writes qg_root/data/prior.npz.

    python ensemble/fit_prior.py FOLDER

FOLDER is where make.py has worked. This takes a quarter of an hour, and prints each fitted number
and the errors on generators that were left out.
"""

import argparse
import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import get_args

import numpy as np
import tuning
from curves import Curve, Points, every_curve, smoothed
from generators import GENERATORS

from qg_root.models.calibrated.features import Choice, FeatureSet
from qg_root.models.calibrated.prior import SETTING, Ensemble, Tuning

TABLE = Path(__file__).parents[1] / "qg_root" / "data" / "prior.npz"
REACH = 1.3  # the factor in pT by which a curve is used beyond its outer points
PLAIN_VIEW = "none_particles_0.4_central"


def tabulate(curves: list[Curve], features: FeatureSet) -> Ensemble:
    points = [Points.of(curve.windows(), features) for curve in curves]
    rows = [
        (
            GENERATORS[curve.setting.generator].family,
            curve.setting.generator,
            curve.view,
            own.pt[0] / REACH,
            own.pt[-1] * REACH,
            "chs" in curve.view or "pile_up" in curve.view,
        )
        for curve, own in zip(curves, points, strict=True)
    ]
    trend, own = smoothed(points)
    stored = own.astype(np.float16).astype(float)
    found = Ensemble(np.array(rows, SETTING), trend, stored, np.ones(0), tuning.START)
    plain = found.settings["view"] == PLAIN_VIEW
    variances = [found.at(pt).parameters[plain].var(0) for pt in np.geomspace(40, 1000, 5)]
    return replace(found, unit=np.sqrt(np.mean(variances, axis=0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    curves = list(every_curve(parser.parse_args().folder))
    table = {}
    for choice in get_args(Choice):
        features = FeatureSet(choice)
        ensemble = tabulate(curves, features)
        fitted: Tuning = tuning.fit(curves, features, ensemble)
        print(f"features: {choice}, {len(curves)} settings, {fitted}\n", flush=True)
        table |= {
            "settings": ensemble.settings,
            f"{choice}_trend": ensemble.trend,
            f"{choice}_curves": ensemble.curves.astype(np.float16),
            f"{choice}_unit": ensemble.unit,
            f"{choice}_tuning": np.array(json.dumps(asdict(fitted))),
        }
    np.savez_compressed(TABLE, **table)


if __name__ == "__main__":
    main()
