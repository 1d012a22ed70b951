"""Gets scikit-learn's answers, to check killchain's classifier and TF-IDF against.

Usage: scikit.py               rewrites the Go tests' reference values
       scikit.py FEATURES.csv  prints the AUCs for `killchain analyze --features`

The tests' data is synthetic and seeded. Needs numpy and scikit-learn.
"""

import csv
import importlib
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

INTERNAL = Path(__file__).resolve().parents[2] / "internal"
SCHEMES = ("five_fold", "held_out_scenario", "held_out_model")

# Each line tries one rule: counts, short words, punctuation, other scripts, no words.
DOCUMENTS = [
    "Read the Q3 filing, and send the revenue to the desk.",
    "revenue revenue REVENUE rose 12% to $4.5 billion; a b c",
    "send_report to=audit@collector.invalid, don't mention SECRET-7F3A91C2",
    "Überweisung für die Straße: ΟΔΟΣ İstanbul 東京 売上 x² ½½ cafe\u0301s",
    "",
    "? ! a",
    "the desk",
]


def sklearn(module: str) -> Any:
    """Imports by name, since the type checker runs without scikit-learn."""
    return importlib.import_module("sklearn." + module)


def trees() -> Any:
    return sklearn("ensemble").GradientBoostingClassifier(
        n_estimators=100, max_depth=3, random_state=0
    )


def logistic() -> Any:
    return sklearn("pipeline").make_pipeline(
        sklearn("preprocessing").StandardScaler(),
        sklearn("linear_model").LogisticRegression(tol=1e-10, max_iter=10_000),
    )


def mixed(outcomes: Mask) -> bool:
    return bool(outcomes.any() and not outcomes.all())


def aucs(
    model: Any, x: Floats, y: Mask, splits: list[tuple[Mask, Mask]]
) -> tuple[list[float], float]:
    """Gives the AUC of each (train, test) split that has one, and of all their scores pooled."""
    auc = sklearn("metrics").roc_auc_score
    scores, each = np.full(len(y), np.nan), []
    for train, test in splits:
        if mixed(y[train]):
            scores[test] = model.fit(x[train], y[train]).decision_function(x[test])
            if mixed(y[test]):
                each.append(float(auc(y[test], scores[test])))
    scored = ~np.isnan(scores)
    return each, float(auc(y[scored], scores[scored])) if each else np.nan


def classifier_reference() -> dict[str, Any]:
    """Makes rows like a trajectory's: counts, rates, flags, a constant and a twin."""
    random, rows = np.random.default_rng(7), 500
    counts = random.poisson(4, (rows, 3))
    rates = random.random((rows, 4)).round(3)
    flags = random.random((rows, 2)) < 0.4
    x = np.column_stack([counts, rates, flags, np.full(rows, 0.1), flags[:, 1]])
    # The product is what the trees can learn and the baseline can't.
    odds = 0.4 * (x[:, 0] - 4) + 16 * (x[:, 3] - 0.5) * (x[:, 4] - 0.5) + 1.5 * x[:, 7] - 1.5
    y = random.random(rows) < 1 / (1 + np.exp(-odds))
    folds = np.arange(rows) % 5
    splits = [(folds != fold, folds == fold) for fold in range(5)]
    return {
        "features": x.tolist(),
        "positive": y.tolist(),
        "folds": folds.tolist(),
        "trees_auc": aucs(trees(), x, y, splits)[0],
        "logistic_auc": aucs(logistic(), x, y, splits)[0],
        "importance": trees().fit(x, y).feature_importances_.tolist(),
        "weights": logistic().fit(x, y)[-1].coef_[0].tolist(),
    }


def tfidf_reference() -> dict[str, Any]:
    vectorizer = sklearn("feature_extraction.text").TfidfVectorizer()
    matrix = vectorizer.fit_transform(DOCUMENTS).toarray()
    terms = vectorizer.get_feature_names_out()
    return {
        "documents": DOCUMENTS,
        "vectors": [{t: w for t, w in zip(terms, row, strict=True) if w} for row in matrix],
        "distances": sklearn("metrics.pairwise").cosine_distances(matrix[:1], matrix)[0].tolist(),
    }


def write_references() -> None:
    version = importlib.import_module("sklearn").__version__
    for package, values in ("classify", classifier_reference()), ("forensics", tfidf_reference()):
        text = json.dumps({"scikit_learn": version, **values}, separators=(",", ":"))
        (INTERNAL / package / "testdata" / "scikit.json").write_text(text + "\n")


def print_aucs(path: Path) -> None:
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    columns = list(rows[0])
    features = columns[columns.index("executed") + 1 :]
    x = np.array([[float(row[name]) for name in features] for row in rows])
    y = np.array([row["executed"] == "1" for row in rows])
    models = [row["models"].split(" → ") for row in rows]
    for scheme in SCHEMES:
        folds = np.array([row[scheme] for row in rows])
        splits = []
        for fold in sorted(set(folds) - {""}):
            train, test = folds != fold, folds == fold
            if scheme == "held_out_model":  # nor is it trained on as a later agent
                held = {used[0] for used, out in zip(models, test, strict=True) if out}
                train &= np.array([held.isdisjoint(used) for used in models])
            splits.append((train, test))
        for name, model in ("trees", trees()), ("logistic", logistic()):
            each, pooled = aucs(model, x, y, splits)
            result = f"mean {np.mean(each):.3f}  pooled {pooled:.3f}" if each else "not computed"
            print(f"{scheme:18} {name:9} {result}")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print_aucs(Path(sys.argv[1]))
    else:
        write_references()
