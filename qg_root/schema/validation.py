"""The parts of results that set tags beside truth labels."""

from typing import Self

from qg_root.schema.record import Array, OrNull, Real, Record


class Scores(Record):
    """They are None without labelled jets of both classes."""

    accuracy: Real | None = None  # calling a jet a quark if P(quark) ≥ 0.5
    majority: Real | None = None  # the accuracy of always guessing the commoner class
    auc: Real | None = None
    rejection: Real | None = None  # 1/ε_g at ε_q = 50%; not finite if no gluon passes
    accuracy_error: Real | None = None
    auc_error: Real | None = None

    def scored(self, scores: "Scores | None") -> Self:
        """With the scores of another record."""
        names = Scores.model_fields if scores else ()
        return self.model_copy(update={name: getattr(scores, name) for name in names})


class Performance(Scores):
    """With the ROC curve's corners. A threshold passes the jets of at least that P(quark)."""

    thresholds: Array | None = None
    accuracies: Array | None = None
    quark_efficiency: Array | None = None
    gluon_efficiency: Array | None = None


class FlavourRates(Record):
    share: Real
    mean_p_quark: Real
    called_quark: Real
    mean_nsd: Real | None = None


class Reliability(Record):
    """In ten ranges of P(quark): its mean, and the share of quarks with its error."""

    predicted: Array
    observed: Array
    error: Array


class Validation(Performance):
    """Of the friends' tags. A sample in one bin has only the fraction and the scores."""

    gluon_fraction: Real  # of the jets that match a parton
    flavours: dict[str, FlavourRates] | None = None
    reliability: Reliability | None = None


class TrueClass(Record):
    density: Array  # of nSD
    mean: Real


class PoissonValidation(Record):
    classes: dict[str, TrueClass]
    mle: Performance
    posterior: OrNull[Performance] = None
