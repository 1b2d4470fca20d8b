"""What a column's name and values suggest about it."""

import re
from collections.abc import Callable, Iterable

from sentilab.data.cells import fold
from sentilab.data.labels import number, sentiment


def _words(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


TEXT_WORDS = _words(
    "text texts review reviews comment comments sentence sentences content body tweet tweets "
    "message phrase feedback response answer opinion remarks verbatim texte avis commentaire texto "
    "comentario reseña testo recensione kommentar rezension текст отзыв "
    "文本 评论 評論 内容 內容 评价 評價 正文 句子 本文 レビュー コメント 리뷰 내용 document"
)
LABEL_WORDS = _words(
    "label labels sentiment polarity étiquette polarité etiqueta sentimiento sentimento stimmung "
    "метка тональность 标签 標籤 情感 情绪 情緒 ラベル 感情 감정 라벨"
)
RATING_WORDS = _words(
    "rating ratings star stars score overall feedback liked recommend recommended satisfaction "
    "emotion note étoiles bewertung sterne estrellas puntuación nota оценка "
    "评分 評分 星级 星級 打分 評価 평점 별점"
)
CLASS_WORDS = _words("class target category y 类别 類別")  # these count only as a whole name
ASIDE_WORDS = _words(
    "id ids idx index title summary headline subject name author url date time count votes "
    "helpful helpfulness confidence predicted prediction reply owner seller developer "
    "company business merchant management translated 标题 標題 时间 時間"
)
_COLUMN_WORDS = TEXT_WORDS | LABEL_WORDS | RATING_WORDS | CLASS_WORDS
NAME_WORDS = _COLUMN_WORDS | ASIDE_WORDS | _words("customer user product description notes raw")

_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|итого|合[计計]|总计|합계)")
_FIGURE = re.compile(r"[-+−$€£(]*\d[\d\s.,:/%+)TZeE-]*")


def mentions(name: str, words: frozenset[str]) -> bool:
    """Whether a name such as reviewText, review_text or 评论内容 holds one of the words."""
    parts = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    unspaced = (word for word in words if word >= "\u3000")
    return not words.isdisjoint(parts) or any(word in name for word in unspaced)


def is_column_name(cell: str) -> bool:
    """Whether a cell is a usual name for a column of texts or labels, and hardly a text itself."""
    if len(cell) > 40:
        return False
    parts = re.split(r"[\s_.]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell).casefold().strip())
    identifier = "_" in cell and cell.isidentifier() and not cell.startswith("_")
    return not _COLUMN_WORDS.isdisjoint(parts) and (identifier or NAME_WORDS.issuperset(parts))


def is_sentence(cell: str) -> bool:
    """Whether a cell is written as a remark is, rather than as a title or a question."""
    cell = cell.strip()
    if is_question(cell) or mentions(cell, TEXT_WORDS):
        return False
    if cell.count(" ") < 2:
        return cell.endswith(("!", "。", "！"))
    return cell[0].islower() or cell.endswith((".", "!")) or ", " in cell


def is_question(cell: str) -> bool:
    return cell.rstrip().endswith(("?", "？", ":"))


def is_code(name: str) -> bool:
    """Whether a column's name, such as Q2_1 or column 3, says nothing about it."""
    return bool(re.fullmatch(r"(?i)([a-z]|qid|col|column|field|var)?[ _]?\d[\d._]*", name.strip()))


def is_heading(cell: str) -> bool:
    """Whether a cell could head a column: a question, a usual name, or a program's JSON."""
    is_caption = cell.istitle() and cell.count(" ") < 3 and mentions(cell, TEXT_WORDS)
    return is_question(cell) or is_column_name(cell) or is_caption or cell.startswith('{"')


def is_figure(cell: str) -> bool:
    """A number, a price, a date or a time."""
    return bool(_FIGURE.fullmatch(cell.strip()))


def is_value(cell: str) -> bool:
    """A figure, a rating or a word of sentiment: what rows hold, and headers seldom do."""
    return len(cell) <= 40 and (is_figure(cell) or (number(cell), sentiment(cell)) != (None, None))


def is_total(row: Iterable[str]) -> bool:
    """A word such as Total, followed by nothing but figures."""
    first, *rest = [fold(cell) for cell in row if cell.strip()] or [""]
    return bool(_TOTAL.fullmatch(first.rstrip(" :"))) and all(map(is_figure, rest))


def value_test(cells: Iterable[str]) -> Callable[[str], bool] | None:
    """A test of whether a cell belongs among these. None for free text, where anything might."""
    filled = [fold(cell) for cell in cells if cell.strip()]
    if not filled or max(map(len, filled)) > 40:
        return None
    if sum(map(is_figure, filled)) >= 0.9 * len(filled):
        return is_figure
    values = set(filled)
    if len(values) <= min(len(filled) / 2, 50) or all(map(is_value, values)):
        return lambda cell: fold(cell) in values or is_value(cell)
    return None
