"""The study's report: one page that needs no other file and no network."""

import base64
import io
import os
import warnings
from collections.abc import Callable, Mapping
from importlib.resources import files
from typing import Any

import jinja2
import matplotlib.style
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from helpers import plots
from helpers.evaluation.metrics import ONE_SIDED
from helpers.evaluation.result import Evaluation
from helpers.study.verdict import listing, score, title

#: The page lists this many skipped files; ``metrics.json`` lists them all.
LISTED = 200

_FUSED = "a ridge classifier for each family of features, and a weighted sum of their scores"
_RECIPES = {
    "auto": _FUSED,
    "encoder": _FUSED,
    "cca-svm": "CCA fusion and an RBF SVM, after Khalilzad and Tadj (2023)",
    "cca-lstm": "CCA fusion and an LSTM, after Khalilzad and Tadj (2023)",
    "pca-svm": "principal components and an RBF SVM, after Sahak et al. (2018)",
    "ols-svm": "orthogonal least squares selection and an RBF SVM, after Sahak et al. (2018)",
    "grouped-svm": "VSURF selection and an ensemble of SVMs, after Chang et al. (2021)",
    "lightgbm": "robust scaling and LightGBM, after Dash et al. (2022)",
}
_MEASURES = {
    "auc": ("AUC", "How well the scores rank the classes; chance is 0.50"),
    "balanced_accuracy": ("Balanced accuracy", "The mean of the classes’ recalls"),
    "accuracy": ("Accuracy", "Right answers"),
    "recall": ("Recall (sensitivity)", "Cases that are found"),
    "specificity": ("Specificity", "Others that are cleared"),
    "precision": ("Precision", "Alarms that are right, at this sample’s prevalence"),
    "npv": ("Negative predictive value", "Clearances that are right, at this sample’s prevalence"),
    "f1": ("F1", "Precision and recall together"),
    "f2": ("F2", "The same, with more weight on recall"),
    "mcc": ("MCC", "Correlation of answer and truth; chance is 0"),
}


def _picture(size: tuple[float, float], draw: Callable[[Axes], Any]) -> str:
    """A figure as an SVG data address. The browser sets its text, so any script shows."""
    style = {"svg.fonttype": "none", "svg.hashsalt": "report", "text.parse_math": False}
    with matplotlib.style.context(["default", plots.STYLE, style]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|constrained_layout|Matplotlib currently")
        figure, svg = Figure(size), io.BytesIO()
        draw(figure.subplots())
        figure.savefig(svg, format="svg", bbox_inches="tight", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"


def _calibration(points: pd.DataFrame, ax: Axes) -> None:
    curves = points.groupby("label")
    lines = [ax.plot(c["predicted"], c["observed"], "o-", clip_on=False)[0] for _, c in curves]
    lines += ax.plot([0, 1], [0, 1], ":", color=plots.COLOURS["grey"])
    ax.set(xlabel="Predicted probability", ylabel="Observed share", xlim=(0, 1), ylim=(0, 1))
    ax.set_aspect("equal")
    ax.legend(lines, [*curves.groups, "Perfect"], loc="upper left")


def _overview(metrics: Mapping[str, Any], ax: Axes) -> None:
    rows = {metrics["system"]: score(metrics["scores"]["auc"])}
    rows |= {name: score(other["auc"]) for name, other in metrics["other_systems"].items()}
    if metrics["no_audio"]["columns"]:
        rows["no audio"] = score(metrics["no_audio"]["auc"])
    rows["equipment"] = score(metrics["equipment"]["auc"])
    plots.scores(rows, baselines={"Chance": 0.5}, label="AUC, with its 95% interval", ax=ax)
    ax.set_xlim(min(0.4, *(row.low - 0.02 for row in rows.values())), 1)


def render(
    name: str,
    metrics: Mapping[str, Any],
    settings: Mapping[str, Any],
    result: Evaluation,
) -> str:
    """The HTML of the report. Everything that a user typed is escaped."""
    curves = {str(label): (c["fpr"], c["tpr"]) for label, c in result.roc().groupby("label")}
    side = max(3.1, 1.5 + 0.4 * len(result.classes))
    height = 1.8 + 0.3 * len(metrics["other_systems"])
    pictures = {
        "overview": _picture((10, height), lambda ax: _overview(metrics, ax)),
        "roc": _picture((3.1, 3.1), lambda ax: plots.roc(curves, ax=ax)),
        "confusion": _picture((side, side), lambda ax: plots.confusion(result.confusion(), ax=ax)),
        "calibration": _picture((3.1, 3.1), lambda ax: _calibration(result.calibration(), ax)),
    }
    # The page may be shown to others, so it leaves out the folders that all the files share.
    paths = [*result.rows["path"], *(entry["path"] for entry in metrics["skipped"])]
    shared = len(os.path.dirname(os.path.commonprefix(paths)))  # noqa: RUF071 (drives may differ)

    def short(path: str) -> str:
        return path[shared:].lstrip("/\\")

    skipped = [(short(e["path"]), e["reason"]) for e in metrics["skipped"][:LISTED]]
    pairs = metrics["near_copies"][:LISTED]
    twins = [(short(e["path"]), short(e["twin_path"]), e["similarity"]) for e in pairs]

    pages = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    pages.filters |= {
        "score": lambda entry: str(score(entry)),
        "words": title,
        "count": "{:,}".format,
    }
    pages.filters["listing"] = lambda words: listing(list(words))
    template = files("helpers.study").joinpath("report.html").read_text(encoding="utf-8")
    return pages.from_string(template).render(
        name=name,
        m=metrics,
        settings=settings,
        recipe=_RECIPES.get(metrics["system"], "the system’s own classifier"),
        measures=_MEASURES,
        pictures=pictures,
        skipped=skipped,
        twins=twins,
        counting=result.counting,
        one_sided=ONE_SIDED,
    )
