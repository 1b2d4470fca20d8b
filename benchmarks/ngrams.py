"""NB-SVM against scikit-learn's n-gram pipelines, and the ensemble, on IMDb from raw text."""

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import sentilab
from benchmarks import common


class NaiveBayesRatios(TransformerMixin, BaseEstimator):
    def fit(self, features, labels):
        positive = np.array(labels) == "positive"
        own, rest = (1 + features[rows].sum(axis=0).A1 for rows in (positive, ~positive))
        self.ratios_ = np.log(own / own.sum() / (rest / rest.sum()))
        return self

    def transform(self, features):
        return features.multiply(self.ratios_).tocsr()


def tfidf(data):
    return common.tfidf(solver="liblinear").fit(data.texts, data.labels)


def their_nbsvm(data):
    words = CountVectorizer(ngram_range=(1, 3), min_df=2, binary=True, token_pattern=r"\w+|[^\w\s]")
    pipeline = make_pipeline(words, NaiveBayesRatios(), LinearSVC(C=0.003))
    return pipeline.fit(data.texts, data.labels)


def ours(name):
    def fit(data):
        # A new Dataset, so that no work done for an earlier model is reused.
        return sentilab.train(name, sentilab.Dataset(data.texts, data.labels), device="cpu")

    return fit


MODELS = {
    "sklearn-tfidf": tfidf,
    "sklearn-nbsvm": their_nbsvm,
    "nbsvm": ours("nbsvm"),
    "ensemble": ours("ensemble"),
}


def main():
    parser = common.parser(__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--rows", type=int, help="use only so many rows of each split")
    options = parser.parse_args()
    train, test = (common.load(options.data, f"imdb/{split}") for split in ("train", "test"))
    if options.rows:
        train, test = (common.shuffled(data, options.rows) for data in (train, test))

    rows, few = [], common.shuffled(train, 200)
    for name in options.models:
        MODELS[name](few).predict(few.texts)  # imports and compiled code load outside the timing
        model, training = common.timed(MODELS[name], train)
        predicted, scoring = common.timed(model.predict, test.texts)
        accuracy = np.mean(np.array(predicted) == test.labels)
        rows.append((name, f"{accuracy:.2%}", f"{training:.1f}", f"{len(test) / scoring:,.0f}"))
    print(common.machine(), end="\n\n")
    print(common.table(["Model", "Accuracy", "Training, s", "Reviews scored a second"], rows))


if __name__ == "__main__":
    main()
