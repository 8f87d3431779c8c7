"""scikit-learn with array API dispatch."""

import pickle

import numpy as np
import pytest
from helpers import assert_same_outcome, expressions

import usmarray as xp

sklearn = pytest.importorskip("sklearn")


@pytest.fixture(autouse=True)
def dispatch():
    with sklearn.config_context(array_api_dispatch=True):
        yield


def names(place):
    from sklearn import (
        decomposition,
        linear_model,
        metrics,
        model_selection,
        naive_bayes,
        pipeline,
        preprocessing,
    )

    rng = np.random.default_rng(0)
    X = rng.normal(size=(90, 4))
    score = X[:, 0] + X[:, 1] + rng.normal(size=90)
    data = {
        "X": X,
        "r": score,
        "y": (score > 0) * 1,
        "guess": (X[:, 0] > 0) * 1,
        "k": np.digitize(score, [-1, 1]),
    }
    modules = (
        decomposition,
        linear_model,
        metrics,
        metrics.pairwise,
        model_selection,
        naive_bayes,
        pipeline,
        preprocessing,
    )
    scope = {name: member for module in modules for name, member in vars(module).items()}
    return scope | {name: place(values) for name, values in data.items()} | {"pickle": pickle}


@expressions("""
    StandardScaler().fit_transform(X); MinMaxScaler().fit_transform(X); MaxAbsScaler().fit_transform(X)
    StandardScaler().partial_fit(X[:9]).partial_fit(X[9:]).inverse_transform(X); Normalizer().fit_transform(X)
    PolynomialFeatures().fit_transform(X); LabelEncoder().fit_transform(k)
    train_test_split(X, y, random_state=0); GaussianNB().fit(X, k).predict_proba(X)
    GaussianNB().fit(X, k).score(X, k); pickle.loads(pickle.dumps(GaussianNB().fit(X, k))).predict(X)
    accuracy_score(y, guess); f1_score(y, guess); confusion_matrix(y, guess); roc_curve(y, r)
    r2_score(r, X[:, 0]); mean_squared_error(X, X**2, multioutput="raw_values")
    median_absolute_error(r, r * 2); log_loss(y, guess * 0.8 + 0.1); linear_kernel(X); polynomial_kernel(X)
    rbf_kernel(X); sigmoid_kernel(X); laplacian_kernel(X); chi2_kernel(abs(X)); cosine_similarity(X)
    euclidean_distances(X, X[:5] + 1)
""")
def test_the_outcome_is_numpys(code):
    assert_same_outcome(code, names)


@expressions("""
    LogisticRegression().fit(X, y).predict_proba(X); LogisticRegression().fit(X, k).coef_
    pickle.loads(pickle.dumps(make_pipeline(StandardScaler(), LogisticRegression()).fit(X, k))).predict(X)
    GridSearchCV(LogisticRegression(), {"C": [0.001, 1]}, error_score="raise").fit(X, k).predict_proba(X)
""")
def test_an_optimiser_takes_the_same_path(code):
    assert_same_outcome(code, names, rtol=1e-7)


@expressions('PCA(2, svd_solver="full").fit(X); Ridge(solver="svd").fit(X, r)')
def test_what_needs_linalg_says_so(code):
    with pytest.raises(AttributeError, match="linalg"):
        eval(code, names(xp.asarray))
