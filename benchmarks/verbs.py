"""Every other public function beside its nearest peer, and each step of a survey analysis."""

import tempfile
import warnings
from pathlib import Path

import pandas as pd
from matplotlib import pyplot
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import calinski_harabasz_score
from sklearn.preprocessing import StandardScaler

import pcakm
from benchmarks import peers, tables
from benchmarks.measure import peak_megabytes, seconds, show, timed, times, wcss


def functions(_):
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, table in (
            ("Iris", pcakm.datasets.iris().iloc[:, :4]),
            ("diamonds", tables.diamonds()),
        ):
            rows += [{"Table": name} | row for row in _functions_on(table, Path(folder) / "t.csv")]
    show("Other functions", rows)


def _functions_on(table, path):
    from sklearnex.cluster import KMeans as IntelKMeans

    table.to_csv(path, index=False)
    fit, theirs = pcakm.kmeans(table, 5), KMeans(5, random_state=0).fit(table)
    labels = fit.labels.to_numpy(int)

    def single_runs():
        inits = ["random", "k-means++"] * 30
        return [KMeans(5, init=init, n_init=1, tol=0).fit(table) for init in inits]

    contests = {
        "scale": (
            lambda: pcakm.scale(table),
            "pandas",
            lambda: (table - table.mean()) / table.std(),
        ),
        "pca": (
            lambda: pcakm.pca(table).scores,
            "scikit-learn",
            lambda: PCA().fit_transform(StandardScaler().fit_transform(table)),
        ),
        "sums_of_squares": (
            lambda: pcakm.sums_of_squares(table, labels),
            "scikit-learn",
            lambda: calinski_harabasz_score(table, labels),
        ),
        "kmeans, k = 5": (
            lambda: pcakm.kmeans(table, 5).labels,
            "intelex",
            lambda: IntelKMeans(5, n_init=10, random_state=0).fit(table).labels_,
        ),
        "predict": (lambda: fit.predict(table), "scikit-learn", lambda: theirs.predict(table)),
        "compare_inits, 60 runs": (
            lambda: pcakm.compare_inits(table, 5, 10),
            "scikit-learn",
            single_runs,
        ),
        "read": (lambda: pcakm.read(path), "pandas", lambda: pd.read_csv(path)),
    }
    for name, (job, peer, rival) in contests.items():
        (ours, outcome), (other, rival_outcome) = timed(job, 20, 1), timed(rival, 20, 1)
        ratio = wcss(table, outcome) / wcss(table, rival_outcome) if "kmeans" in name else None
        yield _row(name, job, ours, peer, other, ratio)
    job = lambda: pcakm.paper.search(table)  # noqa: E731
    yield {
        "Function": "paper.search",
        "pcakm": seconds(timed(job)[0]),
        "Peak MB": peak_megabytes(job),
    }
    for nstart in 1, 25:
        yield _beside_r(table, nstart)


def _beside_r(table, nstart):
    def job():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pcakm.ConvergenceWarning)  # R's own
            return pcakm.r.kmeans(table, 5, nstart=nstart, seed=1)

    ours, fit = timed(job, 200, 1)
    peers.send(table)
    peers.r_seconds("x <<- as.data.frame(x); 0")
    call, repeats = f"set.seed(1); kmeans(x, 5, nstart = {nstart})$cluster", 1 + int(0.02 / ours)
    other, labels = min((peers.r_seconds(call, repeats) for _ in range(5)), key=lambda run: run[0])
    ratio = wcss(table, fit.labels) / wcss(table, labels)
    return _row(f"r.kmeans, k = 5, nstart = {nstart}", job, ours, "R", other, ratio)


def _row(name, job, ours, peer, other, ratio):
    return {
        "Function": name,
        "pcakm": seconds(ours),
        "Peer": f"{peer}, {seconds(other)}",
        "Times as fast": times(other / ours),
        "WCSS ratio": ratio and f"{ratio:.4f}",
        "Peak MB": peak_megabytes(job),
    }


def survey(_):
    steps = {}
    for count in 2_400, 1_000_000:
        with tempfile.TemporaryDirectory() as folder:
            for name, job in _survey_steps(count, Path(folder)).items():
                row = steps.setdefault(name, {"Step": name})
                row[f"{count:,} rows"] = seconds(timed(job, repeats=2)[0])
                row[f"Peak MB at {count:,}"] = peak_megabytes(job)
    show("A survey, from file to report", list(steps.values()))


def _survey_steps(count, folder):
    tables.survey(count).to_csv(folder / "wave.csv", index=False)
    wave = pcakm.read(folder / "wave.csv")
    found = pcakm.search(wave, weights="weight")

    def fresh():  # a result remembers its profile, and a renamed copy does not
        return found.rename(range(found.k))

    def plot():
        figure = fresh().plot("clusters")
        figure.savefig(folder / "plot.png")
        pyplot.close(figure)

    return {
        "read": lambda: pcakm.read(folder / "wave.csv"),
        "search": lambda: pcakm.search(wave, weights="weight"),
        "summary": found.summary,
        "profile": lambda: fresh().profile(),
        "stability": found.stability,
        "plot": plot,
        "to_html": lambda: fresh().to_html(folder / "report.html"),
        "save": lambda: found.save(folder / "model.json"),
        "load and augment": lambda: pcakm.load(folder / "model.json").augment(wave),
    }
