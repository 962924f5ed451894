"""Metrics that glyphaudit knows only by name. They give a column of scores its direction and range."""

import math
from typing import Any

from glyphaudit.core import FRACTION, NON_NEGATIVE, Metric

_ANY = (-math.inf, math.inf)


def _each(names: str, higher: bool, limits: tuple[float, float], **shared: Any) -> list[Metric]:
    """A Metric for each word of `names`, written as name=alias=alias."""
    spellings = (entry.split("=") for entry in names.split())
    return [
        Metric(name=name, aliases=tuple(aliases), higher_is_better=higher, range=limits, **shared)
        for name, *aliases in spellings
    ]


METRICS = [
    *_each(
        """
        acc_norm top5_accuracy=top5=top_5=top5_acc=acc5=accuracy_top5
        rouge1=rouge_1 rouge2=rouge_2 rougel=rouge_l rougelsum=rouge_lsum rouge meteor
        cldice hit=hits=hit_rate
        win_rate=winrate=win=won faithfulness answer_relevancy answer_correctness context_precision
        context_recall stoi pck oks
        """,
        True,
        FRACTION,
    ),
    *_each(
        """
        c_index=concordance
        pq
        """,
        True,
        FRACTION,
        is_mean=False,
    ),
    *_each("ssim ms_ssim bertscore=bertscore_f1=bert_score cosine_similarity", True, (-1.0, 1.0)),
    *_each("kendall=kendall_tau", True, (-1.0, 1.0), is_mean=False),
    *_each("score", True, _ANY, percent=True),
    *_each(
        """
        reward=rewards=return=returns=episode_reward=episode_return=episodic_return=ep_rew_mean
        psnr snr sdr si_sdr si_snr pesq mos comet bleurt cider clip_score log_likelihood=loglikelihood elo
        """,
        True,
        _ANY,
    ),
    *_each("error_rate=top1_error=classif_ce", False, FRACTION),
    *_each("eer fpr fnr", False, FRACTION, is_mean=False),
    *_each("ter der mape smape", False, NON_NEGATIVE, percent=True),
    *_each(
        """
        msle mase wql crps lpips epe absrel=abs_rel mpjpe ade fde rmsd
        hd=hausdorff=hausdorff_distance
        distance edit_distance=levenshtein chamfer=chamfer_distance toxicity hallucination=hallucination_rate
        """,
        False,
        NON_NEGATIVE,
    ),
    *_each(
        "word_perplexity byte_perplexity bits_per_byte=bpb rmsle fid fvd max_error",
        False,
        NON_NEGATIVE,
        is_mean=False,
    ),
    *_each(
        """
        loss=losses nll=nll_loss dice_loss focal_loss box_loss cls_loss dfl_loss seg_loss mse_loss l1_loss
        l2_loss recon_loss=reconstruction_loss lm_loss error=err=errors word_errors char_errors regret kid
        """,
        False,
        _ANY,
    ),
    *_each(
        """
        latency time=runtime=seconds=wall_time=elapsed=elapsed_time=inference_time=response_time
        cost memory=peak_memory
        """,
        False,
        NON_NEGATIVE,
        is_cost=True,
    ),
    *_each(
        "throughput fps tokens_per_second samples_per_second steps_per_second",
        True,
        NON_NEGATIVE,
        is_cost=True,
    ),
]
