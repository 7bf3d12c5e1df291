"""What the name of a score says: whether lower is better, and whether it may be a share."""

import re
from collections.abc import Iterable

import pandas as pd

from mqsrun.comparison.table import Doubt
from mqsrun.phrases import listed


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Costs without an upper limit: one method may well have a hundred times as much as another.
_AMOUNTS = _set(
    "time times runtime runtimes walltime seconds secs sec duration elapsed latency memory nodes "
    "leaves height depth size cost loss logloss nll deviance perplexity regret rank ranks "
    "mse rmse nrmse msle rmsle mae medae mase crps squared absolute"
)
_LOWER = _AMOUNTS - {"squared", "absolute"} | _set(
    "error errors err incorrect misclassification ce mmce brier mape smape ece wer cer eer fpr fnr"
)
_HIGHER = _set(
    "accuracy acc bacc correct auc auroc aucroc rocauc auprc aupr prauc roc prc f f1 f2 fscore "
    "fmeasure precision recall sensitivity specificity tpr tnr ppv npv kappa mcc matthews g gmean "
    "r2 rsq rsquared explained jaccard dice iou miou bleu rouge ndcg mrr map ap ari nmi psnr ssim"
)
# These leave the direction as it is. Any other word, such as `drop` or `std`, may turn it round.
_NEUTRAL = _set(
    "score scores value values result results estimate performance metric metrics measure "
    "mean average avg median total overall final best root squared square absolute relative log "
    "test testing train training valid validation val dev eval tune holdout oob cv fold split run "
    "set macro micro weighted balanced binary multiclass class classification classif regr top "
    "ovr ovo area under curve pr cohen cohens statistic coefficient corrcoef variance rate "
    "percent percentage pct fit predict prediction inference cpu wall solver tree model "
    "mn n num number of in on the s ms min minutes hours mb gb"
)
_ASK = "Give --lower-is-better or --higher-is-better"


def words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", name.casefold()))


def _terms(name: str) -> set[str]:
    """The words that are not neutral. `testRMSE`, `top5_acc` and `R²` have one each."""
    name = re.sub(r"(?i)\br[ _^.-]?([2²]|squared)", "r2", name)
    parts = words(re.sub(r"(?<=[a-z]{2})(?=[A-Z\d])", " ", name))
    return {word for word in parts - _NEUTRAL if not word.isdigit()}


def names_a_score(name: str) -> bool:
    """As `rmse` or `gap` do, and `value` or `mean_test_score` do not."""
    return bool(_terms(name) or set(name) & set("↑↓"))


def is_measured(name: str) -> bool:
    """Whether this is the name of a known score."""
    return _is_lower_better(name) is not None


def is_amount(name: str) -> bool:
    return bool(words(name) & _AMOUNTS or _terms(name) & _AMOUNTS)


def _is_lower_better(name: str) -> bool | None:
    terms = _terms(name)
    if "↓" in name or "↑" in name:
        return "↓" in name
    if not terms - {"neg"} or re.search(r"\b1(00)? ?(-|−|minus)", name):  # as in 1 - AUC
        return None
    if terms - {"neg"} <= _LOWER:
        return "neg" not in terms  # scikit-learn negates its losses
    return False if terms <= _HIGHER else None


def lower_is_better(names: list[str], hints: Iterable[str], scores: pd.DataFrame) -> bool | None:
    """By the score's names, or None if it has none. Stops where the direction is in doubt.

    A hint, such as the file's name, may be about something else, and so decides nothing.
    """
    if not names:
        for hint in hints:
            terms = _terms(hint)
            if "↓" in hint or (terms & _LOWER and not terms & {*_HIGHER, "series", "neg"}):
                raise Doubt(f"{hint!r} suggests that lower is better. {_ASK}")
        return None
    found, shown = set(map(_is_lower_better, names)), listed(map(repr, names))
    if len(found) > 1 or None in found:
        raise Doubt(f"mqsrun does not know which way {shown} is better. {_ASK}")
    is_lower, is_negated = found.pop(), "neg" in _terms(names[0])
    has_positive, has_negative = (scores > 0).any(axis=None), (scores < 0).any(axis=None)
    if (is_negated and has_positive) or (is_lower and has_negative):
        raise Doubt(f"the scores' sign does not fit the name {shown}. {_ASK}")
    return is_lower
