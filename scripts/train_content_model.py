"""Train the main-content model on folders with `pages/` and `labels.json`. It needs lightgbm and numpy.

A third of the sites are held out, by a hash of their names, and `benchmarks/main_content.py` scores those.
"""

import argparse
import json
import re
import runpy
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from zlib import crc32

import lightgbm
import numpy

from syndscrapy.extract.content.boilerplate import cut_declared, cut_unseen
from syndscrapy.extract.content.boxes import Box, measure
from syndscrapy.extract.content.markup import simplify
from syndscrapy.extract.content.model.features import Context, PageFeatures, name_words, text_of, text_words
from syndscrapy.extract.html.charset import find_encoding
from syndscrapy.extract.html.document import Document

ROOT = Path(__file__).resolve().parent.parent
BENCHMARK = runpy.run_path(str(ROOT / "benchmarks/main_content.py"))
FOLDS, SHINGLE = 5, 4
#: A word gets a score if this many sites use it. The score shrinks towards 0 as if that many more had it for nothing.
LEAST_SITES, PRIOR_SITES = 6, 8
TREES = 110
PARAMETERS = {
    "objective": "cross_entropy",
    "learning_rate": 0.1,
    "num_leaves": 24,
    "max_depth": 7,
    "lambda_l2": 20,
    "min_data_in_leaf": 100,
    "min_sum_hessian_in_leaf": 30,
    "feature_fraction": 0.5,
    "max_bin": 63,
    "seed": 1,
    "deterministic": True,
    "num_threads": 1,
    "verbose": -1,
}


@dataclass
class Example:
    """A labelled page: its blocks, the words that stand directly in each, and the share of each that is content."""

    site: str
    kind: str
    wanted: Counter[str]
    boxes: list[Box]
    own_words: dict[Box, list[str]]
    shares: dict[Box, float]
    #: A block's words as a part of the page's content, which is what it can add to the page's F1 or take from it.
    weights: dict[Box, float]

    @property
    def fold(self) -> int:
        return crc32(f"fold {self.site}".encode()) % FOLDS


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def shingles(words: list[str]) -> list[tuple[str, ...]]:
    return [tuple(words[at : at + SHINGLE]) for at in range(len(words) - SHINGLE + 1)]


def owned_words(boxes: list[Box]) -> list[tuple[Box, str]]:
    by_id, owned = {box.node.mem_id: box for box in boxes}, []
    for node in boxes[0].node.traverse(include_text=True):
        if node.is_text_node and (words := words_of(node.text_content or "")):
            while node.mem_id not in by_id:
                node = node.parent
            owned += [(by_id[node.mem_id], word) for word in words]
    return owned


def example(body: bytes, label: dict) -> Example | None:
    """A word is content if a run of words around it is in the label, or if its whole block is a line there."""
    if not (root := Document(body, "https://example.com/", find_encoding(body)).tree.body):
        return None
    simplify(root)
    cut_unseen(root)
    cut_declared(root)
    boxes, wanted = measure(root), words_of(label["main_content"])
    owned, own_words = owned_words(boxes), defaultdict(list)
    runs, wanted_runs = shingles([word for _, word in owned]), Counter(shingles(wanted))
    run_counts, marks = Counter(runs), [0.0] * len(owned)
    for at, run in enumerate(runs):
        if share := min(wanted_runs[run] / run_counts[run], 1):  # of a text that is there twice, half is wanted
            marks[at : at + SHINGLE] = [max(mark, share) for mark in marks[at : at + SHINGLE]]
    good, total = Counter(), Counter()
    for (box, word), mark in zip(owned, marks, strict=True):
        own_words[box].append(word)
        good[box] += mark
        total[box] += 1
    lines = Counter(tuple(words_of(line)) for line in label["main_content"].splitlines())
    blocks = Counter(map(tuple, own_words.values()))
    for box, words in own_words.items():
        good[box] = max(good[box], len(words) * min(lines[tuple(words)] / blocks[tuple(words)], 1))
    for box in reversed(boxes[1:]):
        good[box.parent] += good[box]
        total[box.parent] += total[box]
    shares = {box: good[box] / total[box] for box in boxes if total[box] and not box.is_rigid}
    weights = {box: min(total[box] / (len(wanted) + 100), 0.3) for box in shares}
    return Example(BENCHMARK["site_of"](label), label["type"], Counter(wanted), boxes, own_words, shares, weights)


def site_votes(examples: list[Example], words_in) -> dict[str, dict[str, float]]:
    """For each word and site, the mean share of content in the blocks that have the word."""
    shares = defaultdict(lambda: defaultdict(list))
    for each in examples:
        for box, share in each.shares.items():
            for word in set(words_in(box)):
                shares[word][each.site].append(share)
    return {
        word: {site: fmean(values) for site, values in sites.items()}
        for word, sites in sorted(shares.items())
        if len(sites) >= LEAST_SITES
    }


def word_scores(votes: dict[str, dict[str, float]], sites: set[str]) -> dict[str, float]:
    """How far each word's votes, from these sites, lie above the usual vote."""
    cast = {word: [vote for site, vote in by_site.items() if site in sites] for word, by_site in votes.items()}
    usual = fmean(vote for values in cast.values() for vote in values)
    return {
        word: round((sum(values) - usual * len(values)) / (len(values) + PRIOR_SITES), 2)
        for word, values in cast.items()
        if len(values) >= LEAST_SITES
    }


def all_votes(examples: list[Example]) -> list[dict[str, dict[str, float]]]:
    return [site_votes(examples, name_words), site_votes(examples, lambda box: text_words(text_of(box)))]


def rows_of(each: Example, names: dict[str, float], words: dict[str, float]):
    features, contexts = PageFeatures(each.boxes, names, words), {None: Context()}
    for box in each.shares:
        if len(box.children) == 1 and box.children[0].size == box.size and not box.children[0].is_rigid:
            contexts[box] = features.context(box, contexts[box.parent])
        else:
            values, contexts[box] = features.of(box, contexts[box.parent])
            yield box, values


def compact(node: dict):
    if "leaf_value" in node:
        return round(node["leaf_value"], 3)
    threshold = float(f"{node['threshold']:.4g}")
    return [node["split_feature"], threshold, compact(node["left_child"]), compact(node["right_child"])]


def train(examples: list[Example]) -> dict:
    """The trees learn from word scores made without the page's own site, as those of a new site will be."""
    rows, shares, weights, votes = [], [], [], all_votes(examples)
    for fold in range(FOLDS):
        names, words = (word_scores(each, {other.site for other in examples if other.fold != fold}) for each in votes)
        for each in (each for each in examples if each.fold == fold):
            for box, values in rows_of(each, names, words):
                rows.append(values)
                shares.append(each.shares[box])
                weights.append(each.weights[box])
    data = lightgbm.Dataset(numpy.array(rows, "float32"), shares, weight=numpy.array(weights) / fmean(weights))
    trees = lightgbm.train(PARAMETERS, data, TREES).dump_model()["tree_info"]
    names, words = (word_scores(each, {other.site for other in examples}) for each in votes)
    return {"names": names, "words": words, "trees": [compact(tree["tree_structure"]) for tree in trees]}


def read_examples(folders: list[Path]) -> list[Example]:
    examples = []
    for folder in folders:
        for name, label in sorted(json.loads((folder / "labels.json").read_text(encoding="utf-8")).items()):
            if not (label["needs_javascript"] or BENCHMARK["is_held_out"](label)):
                examples.append(example((folder / "pages" / name).read_bytes(), label))
    return [each for each in examples if each and each.shares]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    model = train(read_examples(parser.parse_args().folders))
    (ROOT / "syndscrapy/extract/content/model/model.json").write_text(json.dumps(model, separators=(",", ":")) + "\n")
