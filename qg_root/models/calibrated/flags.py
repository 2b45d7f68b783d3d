"""How well the fit describes each sample, and the named doubts about it."""

import numpy as np
from scipy.special import chdtrc

from qg_root.models.calibrated.bin_fit import BinSolution
from qg_root.models.calibrated.likelihood import Likelihood
from qg_root.models.calibrated.observed import OWN
from qg_root.models.calibrated.prior import PT_RANGE, RADII
from qg_root.models.calibrated.sources import clear_outliers
from qg_root.schema.tagger import Flag, SampleFit

#: Each test flags one sound sample in a thousand.
FALSE_ALARMS, SIGMAS = 1e-3, 3.3
MANY_OUTLIERS = 0.005
#: That samples differ. Those of one generator and detector stay near 1 or far below.
ODDS = 5


def _goodness(found: Likelihood, sample: int) -> tuple[float, float]:
    """The χ² of a sample's histogram, and its degrees of freedom less those that the fit spent."""
    own, cells = found.samples[sample], slice(found.samples[sample].counts.size)
    miss = (own.predict(found.points[sample]) - own.values)[cells]
    chi2 = np.sum(miss**2 / (0.25 + own.shape_variance(found.shape_jets)[cells]))
    size = found.common.size
    unknowns = np.r_[:size, size + OWN * sample : size + OWN * (sample + 1)]
    spent = np.trace(found.slopes[sample][cells] @ found.responses[sample][unknowns, cells])
    # A cell that expects no jets can hardly miss.
    live = np.minimum(own.components(found.points[sample]).sum(0).clip(0), 1).sum()
    return float(chi2), float(max(live - 1 - spent, 1))


def judge(
    solution: BinSolution, final: Likelihood, sample: int, more: dict[Flag, bool]
) -> SampleFit:
    """`final` has the fractions that are reported. `more` are flags that only the caller knows."""
    own, point, alone = final.samples[sample], final.points[sample], solution.alone[sample]
    chi2, ndf = _goodness(final, sample)
    p_value = float(chdtrc(ndf, chi2))
    free = solution.likelihood
    gluons = free.unknowns[free.fractions][sample]
    error = solution.errors[sample]
    apart = np.linalg.norm((free.points[:, :-OWN] - free.common) / free.prior.floor, axis=1)
    pt, radius = solution.jets.pt, solution.jets.radius
    raised: dict[Flag, bool] = {
        **more,
        "not_converged": not (final.converged and free.converged),
        "poor_fit": p_value < FALSE_ALARMS,
        "unlike_prior": alone.p_value < FALSE_ALARMS or abs(gluons - 0.5) > 0.5 + SIGMAS * error,
        "samples_differ": solution.unlike > np.log(ODDS) and apart[sample] > apart.max() / 2,
        "outliers": clear_outliers(own, point).sum() > MANY_OUTLIERS * own.counts.sum(),
        "pile_up": alone.pile_up > 0.5,
        "extrapolated": not (PT_RANGE[0] <= pt <= PT_RANGE[1] and RADII[0] <= radius <= RADII[1]),
    }
    quarks, gluon_jets, outliers = own.components(point)
    flags = [name for name, applies in raised.items() if applies]
    return SampleFit(
        edges=own.edges,
        data=own.counts,
        quarks=quarks,
        gluons=gluon_jets,
        outliers=outliers,
        chi2=chi2,
        ndf=ndf,
        p_value=p_value,
        flags=flags,
    )
