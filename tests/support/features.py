"""The tagger's features from their definitions in docs/features.md, slowly and in plain Python."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np


@dataclass(frozen=True, eq=False)
class Branch:
    momentum: np.ndarray  # px, py, pz, E
    size: int
    charged: int
    harder: "Branch | None" = None
    softer: "Branch | None" = None

    @property
    def pt(self):
        return math.hypot(*self.momentum[:2])

    def distance(self, other):
        (ax, ay, az, ae), (bx, by, bz, be) = self.momentum, other.momentum
        phi = math.remainder(math.atan2(ay, ax) - math.atan2(by, bx), math.tau)
        return math.hypot(math.atanh(az / ae) - math.atanh(bz / be), phi)

    @property
    def angle(self):
        return self.harder.distance(self.softer)

    @property
    def kt(self):
        return self.softer.pt * self.angle

    @property
    def subjets(self):
        if not self.harder:
            return 1
        return self.harder.subjets + step(self.kt, 0.125) * self.softer.subjets

    def merges(self):
        return [self, *self.harder.merges(), *self.softer.merges()] if self.harder else []

    def primaries(self):
        return [self, *self.harder.primaries()] if self.harder else []


def step(value, threshold):
    return value**2 / (value**2 + threshold**2)


def particle(pt, eta, phi, mass, charged):
    momentum = pt * np.array([math.cos(phi), math.sin(phi), math.sinh(eta)])
    return Branch(np.append(momentum, math.hypot(*momentum, mass)), 1, int(charged))


def cluster(branches):
    while len(branches) > 1:
        pair = min(combinations(branches, 2), key=lambda pair: pair[0].distance(pair[1]))
        a, b = sorted(pair, key=lambda branch: -branch.pt)
        merged = Branch(a.momentum + b.momentum, a.size + b.size, a.charged + b.charged, a, b)
        branches = [other for other in branches if other not in pair] + [merged]
    return branches[0]


def ln(values):
    return math.log(np.sum(values) + 0.001)


def root(values):
    return math.sqrt(np.sum(values))


def of_constituents(particles, jet, radius):
    pt, track, angle = np.transpose([(p.pt, p.charged, p.distance(jet)) for p in particles])
    z, core = pt / pt.sum(), 1 - step(angle, 0.15)
    return {
        "sqrt_constituents": math.sqrt(len(pt)),
        "sqrt_constituents_1gev": root(step(pt, 1)),
        "sqrt_constituents_inner": root(1 - step(angle, 0.4)),
        "sqrt_constituents_core": root(core),
        "sqrt_constituents_edge": root(step((angle / radius) ** 3, 0.75**3)),
        "ln_sum_z2": ln(z**2),
        "ln_sum_sqrt_z": ln(z**0.5),
        "ln_sum_fourth_root_z": ln(z**0.25),
        "ln_les_houches": ln(z * np.sqrt(angle / radius)),
        "ln_width": ln(z * angle / radius),
        "sqrt_charged": root(track),
        "sqrt_charged_1gev": root(track * step(pt, 1)),
        "sqrt_charged_core": root(track * core),
        "charged_z": track @ z,
        "charged_sqrt_z": track @ np.sqrt(z),
        "sqrt_charged_z2": root(track * z**2),
        "sqrt_charged_width": root(track * z * angle / radius),
    }


def of_merges(merges, total, radius):
    rows = [
        (m.kt, m.angle, m.harder.pt + m.softer.pt, m.softer.charged / m.softer.size) for m in merges
    ]
    kt, angle, pt, tracks = np.reshape(rows, (-1, 4)).T
    x = pt / total
    resolved = step(kt, 0.5) * np.sqrt(x)
    return {
        **{f"sqrt_tree_kt{c}": root(step(kt, c)) for c in (0.125, 1, 2, 4)},
        **{f"tree_sqrt_x_kt{c}": step(kt, c) @ np.sqrt(x) for c in (0.125, 0.25, 0.5, 1)},
        **{f"tree_x_kt{c}": step(kt, c) @ x for c in (0.25, 1)},
        "tree_wide": step(kt, 1 / 16) @ step(angle, radius / 4),
        "ln_tree_sum_kt": ln(kt / total / radius),
        "ln_tree_sum_sqrt_kt": ln(np.sqrt(kt / total / radius)),
        "tree_sqrt_x_inner": resolved @ (1 - step(angle, 0.4)),
        "tree_sqrt_x_core": resolved @ (1 - step(angle, 0.15)),
        "tree_sqrt_x_charged": resolved @ tracks,
    }


def of_primaries(merges, total, radius):
    rows = [
        (m.kt, m.angle, a.pt / total, b.pt / total, b.size, b.charged, b.subjets, a.size, a.charged)
        for m in merges
        for a, b in [(m.harder, m.softer)]
    ]
    kt, angle, harder, z, n, tracks, subjets, m, core_tracks = np.reshape(rows, (-1, 9)).T
    x, wide, narrow = harder + z, step(angle, 0.375 * radius), 1 - step(angle, 0.1 * radius)
    terms = {
        "sqrt_size": step(kt, 0.25) * n**0.5,
        "x_sqrt_size": step(kt, 0.5) * x * n**0.5,
        "narrow_x_sqrt_size": narrow * step(kt, 1) * x * n**0.5,
        "sqrt_size_core": step(kt, 0.25) * n**0.5 * (1 - step(angle, 0.15)),
        "wide_sqrt_core": wide * step(kt, 0.25) * m**0.5,
        "narrow_sqrt_core": narrow * step(kt, 1) * m**0.5,
        "hard_size_share": wide * step(kt, 4) * n / (n + m),
        "hard_per_core": wide * step(kt, 16) / m,
        "hard_z": wide * step(kt, 16) * z,
        "x": step(kt, 1) * x,
        "narrow_x": narrow * step(kt, 1) * x,
        "sqrt_subjets": step(kt, 0.25) * subjets**0.5,
        "sqrt_subjets_inner": step(kt, 0.25) * subjets**0.5 * (1 - step(angle, 0.4)),
        "sqrt_charged": step(kt, 0.25) * tracks**0.5,
        "x_sqrt_charged": step(kt, 0.5) * x * tracks**0.5,
        "wide_sqrt_charged_core": wide * step(kt, 0.25) * core_tracks**0.5,
    }
    across, up = np.log(radius / angle) / np.log(4), np.log(kt * 8) / np.log(4)
    cells = {
        f"lund_angle{a}_kt{k}": np.interp(across, range(4), np.eye(4)[a])
        @ np.interp(up, range(-1, 4), np.eye(5)[k + 1])
        for a in range(4)
        for k in range(4)
    }
    return {f"primary_{name}": values.sum() for name, values in terms.items()} | cells


def features(rows, radius):
    """For rows of (pT, η, φ, mass, charged)."""
    particles = [particle(*row) for row in rows]
    jet, total = cluster(particles), sum(p.pt for p in particles)
    return (
        of_constituents(particles, jet, radius)
        | of_merges(jet.merges(), total, radius)
        | of_primaries(jet.primaries(), total, radius)
    )
