"""The values of `Estimate.method` and `Estimate.guard` that code tells apart."""

FOLDS = "Nadeau–Bengio t"
MCNEMAR = "exact McNemar"
NORMAL = "normal"
ORDER_STATISTIC = "order-statistic"
PERCENTILE_BOOTSTRAP = "percentile bootstrap"
SKEW = "skew-adjusted t"
WILSON = "Wilson"
