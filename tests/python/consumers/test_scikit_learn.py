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
        discriminant_analysis,
        linear_model,
        metrics,
        mixture,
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
        discriminant_analysis,
        linear_model,
        metrics,
        metrics.pairwise,
        mixture,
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


@expressions("""
    abs(PCA(2, svd_solver="full").fit_transform(X)); PCA(3, svd_solver="covariance_eigh").fit(X).components_
    PCA(2, svd_solver="randomized", power_iteration_normalizer="QR", random_state=0).fit(X).singular_values_
    PCA(2, svd_solver="full").fit(X).score_samples(X); Ridge(solver="svd").fit(X, r).predict(X)
    Ridge().fit(X, r).coef_; LinearDiscriminantAnalysis().fit(X, k).predict_proba(X)
    GaussianMixture(2, init_params="random", random_state=0).fit(X).predict_proba(X)
    GaussianMixture(2, covariance_type="tied", init_params="random", random_state=0).fit(X).means_
""")
@pytest.mark.filterwarnings("ignore:.*solver")
def test_so_do_the_estimators_that_need_linalg(code):
    assert_same_outcome(code, names, rtol=1e-7)


@expressions("""
    StandardScaler().fit_transform(X); PCA(2).fit_transform(X); Ridge().fit(X, r).predict(X)
    LogisticRegression().fit(X, k).predict_proba(X); GaussianNB().fit(X, k).predict(X)
    accuracy_score(y, guess); r2_score(r, X[:, 0]); rbf_kernel(X); train_test_split(X, random_state=0)[0]
    GridSearchCV(Ridge(), {"alpha": [0.1, 9]}, error_score="raise").fit(X, r).best_score_
    confusion_matrix(y, guess); LabelEncoder().fit_transform(k)
""")
def test_without_dispatch_shared_memory_is_like_any_array(code):
    with sklearn.config_context(array_api_dispatch=False):
        got = eval(code, names(lambda a: xp.asarray(a, usm_type="shared")))
        np.testing.assert_allclose(got, eval(code, names(np.copy)), 1e-7)
