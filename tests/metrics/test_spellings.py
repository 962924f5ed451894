"""Other spellings of a metric keep its direction and range, and an unknown word keeps neither."""

import pytest

from glyphaudit.metrics import registry


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("ndcg_at_k", "ndcg@K"),
        ("ndcg_at_10", "ndcg@10"),
        ("test/NDCG @ 10", "ndcg@10"),
        ("HR@10", "hit@10"),
        ("P@5", "precision@5"),
        ("val_dice_coef", "dice"),
        ("metrics/mAP50-95(B)", "ap"),
        ("test_metrics.macro_f1", "macro_f1"),
        ("rocAuc", "auroc"),
        ("val_auc_macro", "macro_auroc"),
        ("accuracy_balanced", "macro_accuracy"),
        ("top_3_accuracy", "accuracy_top_3"),
        ("eval_rougeL_fmeasure", "rougel"),
    ],
)
def test_a_share_keeps_its_direction_and_range(title, name):
    metric = registry.of_column(title)
    assert (metric.name, metric.higher_is_better, metric.range) == (name, True, (0, 1))


@pytest.mark.parametrize(
    ("title", "higher"),
    [("eval/mean_reward", True), ("meanReward", True), ("spearman_corr", True), ("valLoss", False)],
)
def test_other_metrics_keep_their_direction(title, higher):
    assert registry.of_column(title).higher_is_better is higher


@pytest.mark.parametrize(
    "title",
    ["weight_loss", "weightLoss", "loss_coef", "time_index", "hr", "p_10", "top_k", "reward_std", "a_p"],
)
def test_an_unknown_word_leaves_the_title_unknown(title):
    assert registry.of_column(title) is None
