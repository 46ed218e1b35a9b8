"""Train the model that tells boilerplate from content on a lone page, and write it into the package.

    pip install scikit-learn lightgbm
    python scripts/train_boilerplate.py web-pages more-web-pages

The folders are those of `benchmarks/labelled_pages.py`. Held-out sites are never read. The threshold is the highest at
which cross-validation, by site, finds few enough false alarms.
"""

import argparse
import json
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy
from lightgbm import LGBMClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from syndscrapy.change.blocks import Block
from syndscrapy.change.meaning import Rules, read_meaning
from syndscrapy.change.parts import boilerplate
from syndscrapy.change.parts.features import PageMeasures, shown_text, terms_of

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "benchmarks"))
from labelled_pages import LabelledPage, labelled_pages

FOLDS = 4
#: A term is known to the model if this many sites have it.
LEAST_SITES = 15
#: The weight of a block with a labelled snippet, where others have at most 1. A page counts for at most so many blocks.
SNIPPET_WEIGHT, PAGE_WEIGHT = 15, 150
FALSE_ALARMS = 0.1
TREES = {"n_estimators": 250, "learning_rate": 0.05, "num_leaves": 20, "min_child_samples": 150, "reg_lambda": 20}
MARK = re.compile(r" ?zq(with|without)zq")


class Example(NamedTuple):
    site: str
    blocks: list[Block]
    is_boilerplate: list[bool]
    weights: list[float]
    #: Each snippet's kind, and its block unless the rules have cut it.
    snippets: list[tuple[str, int | None]]


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def triples(words: list[str]) -> list[tuple[str, ...]]:
    return list(zip(words, words[1:], words[2:], strict=False))


def example_of(page: LabelledPage) -> Example:
    """The snippets are marked in the markup, which shows the block that each ends up in."""
    body, places = page.path.read_bytes(), page.places()
    marks = [(at, kind) for kind in places for at in places[kind]]
    for at, kind in sorted(marks, reverse=True):
        body = body[:at] + f" zq{kind}zq".encode() + body[at:]
    marked = read_meaning(body, "text/html", "https://site.example/", None, Rules()).blocks
    blocks = [block._replace(text=MARK.sub("", block.text), key=MARK.sub("", block.key)) for block in marked]
    snippets: list[tuple[str, int | None]] = [
        (kind, at) for at, block in enumerate(marked) for kind in MARK.findall(block.text)
    ]
    kinds, found = {at: kind for kind, at in snippets}, Counter(kind for kind, _ in snippets)
    snippets += [(kind, None) for kind in places for _ in range(len(places[kind]) - found[kind])]

    main = words_of(page.label["main_content"])
    main_text, main_triples, labels, weights = f" {' '.join(main)} ", set(triples(main)), [], []
    for at, block in enumerate(blocks):
        words = words_of(shown_text(block))
        if at in kinds:
            is_content = kinds[at] == "with"
        elif len(words) > 4:
            is_content = 2 * sum(triple in main_triples for triple in triples(words)) >= len(words) - 2
        else:
            is_content = f" {' '.join(words)} " in main_text
        trust = 0 if not (words and block.tag) else 0.3 if len(words) == 1 else 1
        labels.append(not is_content)
        weights.append(SNIPPET_WEIGHT if at in kinds else trust * min(1, PAGE_WEIGHT / len(blocks)))
    return Example(page.site, blocks, labels, weights, snippets)


def term_matrix(examples: list[Example]):
    terms, by_site = [], defaultdict(set)
    for example in examples:
        terms += (own := list(terms_of(example.blocks)))
        by_site[example.site].update(*own)
    counts, vectorizer = Counter(term for used in by_site.values() for term in used), DictVectorizer()
    matrix = vectorizer.fit_transform({t: v for t, v in row.items() if counts[t] >= LEAST_SITES} for row in terms)
    matrix.indices, matrix.indptr = matrix.indices.astype("int32"), matrix.indptr.astype("int32")
    return matrix, vectorizer.feature_names_


def tree_of(node: dict):
    if "leaf_value" in node:
        return round(node["leaf_value"], 4)
    limit = float(f"{node['threshold']:.5g}")
    return [node["split_feature"], limit, tree_of(node["left_child"]), tree_of(node["right_child"])]


def choose_threshold(examples: list[Example], starts: list[int], scores) -> float:
    def alarm_scores(kind: str) -> list[float]:
        """A snippet raises an alarm if its score is at most the threshold."""
        found = []
        for example, start in zip(examples, starts, strict=False):
            for at in (at for each, at in example.snippets if each == kind):
                if at is None:
                    found.append(numpy.inf)
                elif len(example.blocks) >= boilerplate.LEAST_BLOCKS and boilerplate.may_be_boilerplate(
                    example.blocks[at]
                ):
                    found.append(scores[start + at])
                else:
                    found.append(-numpy.inf)
        return sorted(found)

    content, rest = numpy.array(alarm_scores("with")), numpy.array(alarm_scores("without"))
    threshold = round(float(rest[int(FALSE_ALARMS * len(rest))]), 2)
    for limit in sorted([1.0, 1.25, 1.5, 2.0, 99.0, threshold]):
        print(f"threshold {limit}: {(content <= limit).mean():.2%} noticed, {(rest <= limit).mean():.2%} false alarms")
    return threshold


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    pages = (page for page in labelled_pages(parser.parse_args().folders) if not page.is_held_out)
    examples = [example for example in map(example_of, pages) if example.blocks]
    starts = numpy.cumsum([0, *(len(example.blocks) for example in examples)]).tolist()
    labels = numpy.concatenate([example.is_boilerplate for example in examples])
    weights = numpy.concatenate([example.weights for example in examples])
    folds = numpy.array([crc32(example.site.encode()) // 5 % FOLDS for example in examples for _ in example.blocks])

    def fitted(model, rows, without_fold: int = -1):
        used = (folds != without_fold) & (weights > 0)
        return model.fit(rows[used], labels[used], sample_weight=weights[used])

    def linear() -> LogisticRegression:
        return LogisticRegression(C=0.3, max_iter=100)

    def forest() -> LGBMClassifier:
        return LGBMClassifier(**TREES, colsample_bytree=0.25, max_bin=63, verbose=-1, n_jobs=1)

    # The trees learn from scores that the words gave to sites which they had not seen, as will be so in use.
    (matrix, names), scores = term_matrix(examples), numpy.zeros(len(labels))
    for fold in range(FOLDS):
        scores[folds == fold] = fitted(linear(), matrix, fold).decision_function(matrix[folds == fold])
    rows = []
    for example, start, stop in zip(examples, starts, starts[1:], strict=False):
        rows += map(PageMeasures(example.blocks, scores[start:stop].tolist()).of, range(stop - start))
    measures = numpy.array(rows, dtype="float32")
    for fold in range(FOLDS):
        scores[folds == fold] = fitted(forest(), measures, fold).predict(measures[folds == fold], raw_score=True)

    words, trees = fitted(linear(), matrix), fitted(forest(), measures).booster_.dump_model()["tree_info"]
    model = {
        "threshold": choose_threshold(examples, starts, scores),
        "bias": round(float(words.intercept_[0]), 3),
        "weights": {name: round(float(w), 2) for name, w in zip(names, words.coef_[0], strict=True) if abs(w) >= 0.03},
        "trees": [tree_of(tree["tree_structure"]) for tree in trees],
    }
    text = json.dumps(model, ensure_ascii=False, separators=(",", ":"))
    Path(boilerplate.__file__).with_suffix(".json").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
