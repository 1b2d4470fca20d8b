"""Chinese lessons: blends of the reviews' clauses, and negations."""

import random

import numpy as np
import regex

import sentilab
from scripts.teaching import LABELS, both_ways, intensified, labelled

ABOUT = """\
It was trained on four fifths of the ChnSentiCorp hotel reviews (collected by Tan Songbo). To these
were added blends of their clauses, model-labelled by an NB-SVM and three SA-KCNNs that learnt from
the same reviews, and short verdicts made by rule from the reviews' adjectives and from a
model-written list of others: plain, negated, and joined by "but". It has read no whole review of
anything but a hotel.

Its word vectors were distilled from paraphrase-multilingual-MiniLM-L12-v2 (Apache-2.0).
"""
_CLAUSE = regex.compile(r"[^，。！？,.!?；;]+[，。！？,.!?；;]*")
_AFFIRMED, _NEGATED = (
    ("{}", "很{}", "非常{}", "太{}了", "真{}"),
    ("不{}", "不太{}", "不是很{}", "一点也不{}", "并不{}"),
)


_SUBJECTS = (
    "",
    "这个",
    "东西",
    "质量",
    "服务",
    "菜",
    "味道",
    "电影",
    "这本书",
    "手机",
    "环境",
    "物流",
)
# Model-written, for what hotel reviews seldom say.
_ADJECTIVES = {
    "negative": "难吃 难喝 难看 难听 难用 无聊 垃圾 糟糕 失望 后悔 讨厌 差劲 恶心 粗糙 油腻 敷衍 "
    "乏味 劣质 拖沓 难受 离谱 坑人 麻烦 伤心 生气 幼稚 尴尬 卡顿",
    "positive": "好吃 好喝 好看 好听 好用 好玩 精彩 有趣 美味 感人 喜欢 满意 推荐 优秀 新鲜 耐用 "
    "流畅 划算 惊喜 幸福 快乐 开心 可爱 出色 经典 实用 结实 靠谱",
}


def lessons(reviews, validation):
    by_word = {"tokens": "words", "dimensions": 96, "word_dropout": 0.3}
    teachers = [sentilab.train("nbsvm", reviews, validation=validation)] + [
        sentilab.train("sakcnn", reviews, validation=validation, seed=seed, **by_word)
        for seed in range(3)
    ]

    def ask(texts):
        log_odds = [np.log(teacher.predict_proba(texts) + 1e-9) @ [-1, 1] for teacher in teachers]
        return 1 / (1 + np.exp(-np.mean(log_odds, axis=0)))

    texts = blends(reviews)
    taught, doubted = labelled(texts, ask(texts), sure=0.6)
    return taught + both_ways(doubted) + verdicts(adjectives_of(reviews))


def blends(reviews, count=80_000):
    """Some of the clauses of one or two reviews."""
    draw, clauses = random.Random(0), [_CLAUSE.findall(text)[:30] for text in reviews.texts]

    def blend():
        kept, sources = draw.uniform(0.1, 0.9), draw.sample(clauses, draw.randint(1, 2))
        return "".join(clause for own in sources for clause in own if draw.random() < kept)

    return [
        text for text in dict.fromkeys(blend() for _ in range(count)) if regex.search(r"\w", text)
    ]


def adjectives_of(reviews):
    """For each class: the listed adjectives, and those that mostly its own reviews stress."""
    pattern = r"(?V1)(?<!不|不是)(?:很|非常)([\p{Han}--[不]]\p{Han}?)(?!\p{Han})"
    parts = {label: reviews.select([y == label for y in reviews.labels]) for label in LABELS}
    counts = {label: intensified(part, pattern) for label, part in parts.items()}
    found = {}
    for own, other in LABELS, LABELS[::-1]:
        odds = 3 * len(parts[own]) / len(parts[other])
        stressed = [
            w for w, n in counts[own].items() if n >= max(4, odds * (counts[other][w] + 0.5))
        ]
        listed = _ADJECTIVES[own].split()
        found[own] = listed + [w for w in stressed if w not in _ADJECTIVES[other].split()]
    return found


def verdicts(adjectives, count=3000):
    draw, rows = random.Random(0), []

    def verdict(label, forms):
        return draw.choice(_SUBJECTS) + draw.choice(forms).format(draw.choice(adjectives[label]))

    for own, other in [LABELS, LABELS[::-1]] * count:
        rows += [(verdict(own, _AFFIRMED), own), (verdict(own, _NEGATED), other)]
        if draw.random() < 0.5:
            rows.append((f"{verdict(other, _AFFIRMED)}，但是{verdict(own, _AFFIRMED)}", own))
    return rows
