"""What a heading says of its column, a first cell of its row, and a name of its score."""

import re
from collections.abc import Iterable


def words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))


# Of two columns with such names, the earlier name counts.
DATASET = ("dataset", "datasets", "data", "problem", "task", "corpus", "benchmark")
METHOD = ("method", "algorithm", "classifier", "learner", "learnerid", "model", "system")
SCORE = ("score", "accuracy")
METRIC = words("metric metrics evalmetric measure scorer scoring variable")
REPEAT = words("seed fold run repeat repetition rep split trial iteration resample replicate")
AMBIGUOUS = words("split fold rep")  # in capitals, these are learners too
PARTS = words("train training test valid validation val tune holdout")
BASELINES = words("baseline chance dummy majority random zeror")
_MERITS = words("accuracy acc auc f1 precision recall kappa mcc")
_NO_REPEAT = _MERITS | words("score min max n param criterion rule strategy")
# The scores that no method is named after
METRICS = _MERITS | words(
    "nodes leaves height size seconds time runtime error errors loss logloss ce mmce rmse mse mae "
    "brier"
)
_COUNTS = words(
    "n rows instances inst samples examples cases objects year features attributes attr attrs "
    "columns classes"
)
_SUMMARIES = words(
    "mean means average avg median geomean total sum overall rank ranks ranking win wins ties "
    "losses wtl best worst min max sd std stdev deviation count pvalue"
)
_FILLERS = words("of no num number s score geometric standard dev tie")

# Costs without an upper limit: one method may well have a hundred times as much as another.
_AMOUNTS = words(
    "time times runtime runtimes walltime seconds secs sec duration elapsed latency memory nodes "
    "leaves height depth size cost loss logloss nll deviance perplexity regret rank ranks "
    "mse rmse nrmse msle rmsle mae medae mase crps"
)
_LOWER = _AMOUNTS | words(
    "error errors err incorrect misclassification ce mmce brier mape smape ece wer cer eer fpr fnr"
)
_HIGHER = _MERITS | words(
    "bacc correct auroc aucroc rocauc auprc aupr prauc roc prc f f2 fscore fmeasure sensitivity "
    "specificity tpr tnr ppv npv matthews g gmean r2 rsq rsquared explained jaccard dice iou miou "
    "bleu rouge ndcg mrr map ap ari nmi psnr ssim"
)
# These leave the direction as it is. Any other word, such as `drop` or `std`, may turn it round.
_NEUTRAL = PARTS | words(
    "score scores value values result results estimate performance metric metrics measure "
    "mean average avg median total overall final best root squared square absolute relative log "
    "testing dev eval oob cv fold split run set macro micro weighted balanced binary multiclass "
    "class classification classif regr top ovr ovo area under curve pr cohen cohens statistic "
    "coefficient corrcoef variance rate percent percentage pct fit predict prediction inference "
    "cpu wall solver tree model mn n num number of in on the s ms min minutes hours mb gb"
)

ID = re.compile(r"(?i)(.*[ _.-])?(id|no|nr|number|index|instance)\.?|(task|data.*|d)id")
_MEAN = re.compile(r"[ _.-]+\(?mean\)?$")
_ABOUT_METHOD = re.compile(r"(.+?)[ _.-]+\(?(?:sd|std|stdev|time|runtime|seconds)\)?")
# Such as `fold0`, `cv2` or `Fold01.Rep1`
NUMBERED_REPEAT = re.compile(rf"(?i)((cv|bootstrap|{'|'.join(sorted(REPEAT))})[ _-]?\d+[ _.-]?)+")


def squeezed(name: str) -> str:
    """So that `Data set`, `data_set`, `dataset_name` and `params.dataset` are the same."""
    name = re.sub(r"^(params|metrics|tags)\.", "", name)
    return re.sub(r"[\W_]", "", name.casefold()).removesuffix("name")


def called(columns: list[str], names: tuple[str, ...]) -> list[str]:
    return [column for name in names for column in columns if squeezed(column) == name]


def is_repeat(name: str) -> bool:
    """Such as `cv_fold` or `random_state`, but not `min_samples_split` or `fold_score`."""
    has_word = bool(words(name) & REPEAT) and not words(name) & _NO_REPEAT
    return has_word or squeezed(name) in ("randomstate", "cv", "iter")


def is_count(name: str) -> bool:
    """Such as `n_samples`, `#Classes` or `openml_id`."""
    return _consists_of(name, _COUNTS) or bool(ID.fullmatch(name))


def is_fact(name: str) -> bool:
    facts = words("diff difference prevalence imbalance minority")
    return _consists_of(name, facts, "ratio", "class")


def is_metric(name: str) -> bool:
    """Such as `Time (s)` or `train accuracy`."""
    return _consists_of(name, METRICS, *PARTS)


def is_summary(name: str) -> bool:
    """Such as `Average_Rank`, `Mean accuracy` or `W/T/L`.

    `All` is pandas', and ALL a data set. The marks head the last row of a study's own table.
    """
    return (
        name in ("All", "○/●")
        or squeezed(name) in _SUMMARIES
        or _consists_of(name, _SUMMARIES, *METRICS)
    )


def is_odd(name: str) -> bool:
    """Whether a method is unlikely to be called so."""
    odd = REPEAT | _COUNTS | _SUMMARIES | METRICS | {"ir"}  # the imbalance ratio
    return _consists_of(name, odd, *PARTS) or (len(name) > 3 and is_known_score(name))


def is_about_another(name: str, columns: Iterable[str]) -> bool:
    """As `cart sd` is, beside `cart` or `cart mean`."""
    about = _ABOUT_METHOD.fullmatch(name.casefold())
    return about is not None and about[1] in {_MEAN.sub("", other.casefold()) for other in columns}


def terms(name: str) -> set[str]:
    """The words and arrows that are not neutral. `testRMSE`, `top5_acc` and `R²` have one each."""
    name = re.sub(r"(?i)\br[ _^.-]?([2²]|squared)", "r2", name)
    parts = words(re.sub(r"(?<=[a-z]{2})(?=[A-Z\d])", " ", name))
    return {word for word in parts - _NEUTRAL if not word.isdigit()} | (set(name) & set("↑↓"))


def is_lower_better(name: str) -> bool | None:
    """None if the name does not say."""
    found = terms(name) - {"neg"}
    if found & set("↑↓"):
        return "↓" in found
    if not found or re.search(r"\b1(00)? ?(-|−|minus)", name):  # as in 1 - AUC
        return None
    if found <= _LOWER:
        return "neg" not in terms(name)  # scikit-learn negates its losses
    return False if found <= _HIGHER else None


def is_known_score(name: str) -> bool:
    return is_lower_better(name) is not None


def is_amount(name: str) -> bool:
    return bool((words(name) | terms(name)) & {*_AMOUNTS, "squared", "absolute"})


def suggests_a_cost(text: str) -> bool:
    found = terms(text)
    return "↓" in found or bool(found & _LOWER and not found & {*_HIGHER, "series", "neg"})


def _consists_of(name: str, needed: set[str], *allowed: str) -> bool:
    return bool(words(name) & needed) and words(name) <= {*needed, *allowed, *_FILLERS}
