"""Honest predictions of scikit-learn models, good and poor, on the data sets that it bundles."""

import warnings

import numpy as np
from predictors import Pair
from sklearn import datasets, dummy, ensemble, linear_model, naive_bayes, neighbors, neural_network, svm, tree
from sklearn.base import clone
from sklearn.model_selection import train_test_split

# The features are left unscaled, which suits some of these badly.
CLASSIFIERS = [
    dummy.DummyClassifier(strategy="prior"),
    dummy.DummyClassifier(strategy="stratified"),
    linear_model.LogisticRegression(max_iter=30),
    linear_model.LogisticRegression(C=1e-4, max_iter=30, class_weight="balanced"),
    naive_bayes.GaussianNB(),
    neighbors.KNeighborsClassifier(),
    tree.DecisionTreeClassifier(max_depth=1),
    tree.DecisionTreeClassifier(min_samples_leaf=5),
    ensemble.RandomForestClassifier(10),
    neural_network.MLPClassifier((16,), max_iter=60),
]
REGRESSORS = [
    dummy.DummyRegressor(),
    linear_model.LinearRegression(),
    linear_model.Ridge(),
    linear_model.Lasso(),
    neighbors.KNeighborsRegressor(),
    svm.SVR(),
    tree.DecisionTreeRegressor(),
    ensemble.RandomForestRegressor(10),
    ensemble.GradientBoostingRegressor(n_estimators=20),
]
DATA = {
    name: getattr(datasets, f"load_{name}")(return_X_y=True)
    for name in ("iris", "wine", "breast_cancer", "digits", "diabetes")
}


def fitted(rng: np.random.Generator) -> tuple[str, Pair]:
    """Two models on one split, with all the features or only a few, and a description of them."""
    name = str(rng.choice(list(DATA)))
    features, target = DATA[name]
    if rng.random() < 0.5:
        features = features[:, rng.permutation(features.shape[1])[:3]]
    if name == "digits" and rng.random() < 0.5:
        target = (target == rng.integers(10)).astype(int)
    is_regression, seed = name == "diabetes", int(rng.integers(1 << 30))
    train, test, known, true = train_test_split(
        features,
        target,
        test_size=rng.uniform(0.1, 0.5),
        random_state=seed,
        stratify=None if is_regression else target,
    )
    offered = REGRESSORS if is_regression else CLASSIFIERS
    models = [clone(offered[one]) for one in rng.permutation(len(offered))[:2]]
    as_scores, sides = not is_regression and rng.random() < 0.6, []
    for model in models:
        if "random_state" in model.get_params():
            model.set_params(random_state=seed)
        with warnings.catch_warnings(action="ignore"):
            model.fit(train, known)
            output = model.predict_proba(test) if as_scores else model.predict(test)
        columns = (
            {f"p_{one}": column for one, column in enumerate(output.T)} if as_scores else {"pred": output}
        )
        sides.append({"label": true} | columns)
    options = {"metric": "mae" if is_regression else "accuracy"}
    if as_scores:
        options = {"prediction": "p_*", "metric": str(rng.choice(["accuracy", "auroc"]))}
    # A baseline that is meant to guess says so by its name, as the audit asks.
    baseline = "dummy" if "Dummy" in type(models[0]).__name__ else "a"
    return f"{name}, {models[0]} and {models[1]}", Pair(*sides, options, baseline)
