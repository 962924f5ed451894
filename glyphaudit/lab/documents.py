"""The package's written parts. They depend on the seed and the settings, and never on a result."""

from glyphaudit.lab.repeats import HIGHER_RATE, WEIGHT_DECAY
from glyphaudit.lab.settings import DEFAULT_SEED, Settings
from glyphaudit.lab.train import BATCH, LEARNING_RATE
from glyphaudit.networks import CNN

TITLE = "GlyphLab: finding and naming bars in clean and corrupted images"


def command(seed: int) -> str:
    return "glyphaudit lab" if seed == DEFAULT_SEED else f"glyphaudit lab --seed {seed}"


def source_note(seed: int) -> str:
    return f"""\
# Source

The module `glyphaudit.lab.build` made this package and its data, with this command:

    {command(seed)}

The networks are in `glyphaudit.networks`. The code ships with glyphaudit, so it is not copied here.
`../source_trace.json` gives the version and the SHA-256 of each module that ran.
"""


def report(seed: int, settings: Settings) -> str:
    train, val, test = settings.scenes
    seeds = settings.repeat_seeds(seed)
    return f"""\
# {TITLE}

## Question

How much of a small U-Net's segmentation quality is lost when its input is noisier and less evenly lit
than anything it was trained on? And does a CNN name a bar's direction better than a linear classifier?

- **R1.** The median over test scenes of mask_iou(clean) − mask_iou(corrupt) is at least 0.05.
  A positive difference means that the corruption does harm.
- **R2.** On the clean test images, the CNN's mean accuracy is higher than the linear classifier's.

The effect of the corruption on accuracy and the seed experiments are reported with no claim.

## Protocol

**Data.** The data is this project's own generation to the textbook's GlyphLab contract. The textbook's
files are not available, so results here cannot be compared with those it prints. A scene is one vertical,
horizontal or diagonal bar on {settings.size}×{settings.size} pixels. Its views share a mask and differ in
brightness and noise. Scenes are split whole, with the classes balanced: {train} for training, {val} for
validation and {test} for the test. The corrupted test set is the test views with more noise and a
brightness gradient.

**Training and selection.** The U-Net, the CNN and the linear classifier are each trained once, with Adam,
on clean training images. For each, the epoch with the lowest validation loss is kept.

**Final test.** After all three were chosen, each ran once on the clean and the corrupted test set. Each
saved checkpoint was then loaded afresh, only to confirm that it gives the delivered files.

**Scoring.** Each scene counts once, and its score is the mean over its views. Differences are paired by
scene. mask_iou compares pixels; bbox_iou compares the boxes derived from the masks.

**Seed experiments.** Here each training run of the CNN counts once. A and B differ only in one setting.
They share the seeds {seeds[0]} to {seeds[-1]}, fixed beforehand, so the runs of a pair start from the same
weights and see the same batches. The difference is B − A in validation accuracy after
epoch {settings.repeat_epochs}. Each experiment has this one comparison, every run is in its table, and the
test split plays no part.

```text
every run:     Adam, batch size {BATCH}
unless varied: learning rate {LEARNING_RATE[CNN]:g} and no weight decay
weight_decay:  A {WEIGHT_DECAY.a:g}, B {WEIGHT_DECAY.b:g}
learning_rate: A {HIGHER_RATE.a:g}, B {HIGHER_RATE.b:g}
```

## Limitations

- The images are synthetic and hold exactly one bar. They say nothing about real images, empty scenes or
  scenes with several objects.
- There is one corruption at one strength, and it was designed to do harm. R1 says nothing about others.
- Intervals over scenes hold for these checkpoints. They leave out the variation between training runs.
- The seed experiments have few, short runs on one validation split. An interval that includes zero does not
  show that a setting has no effect, and a gain after so few epochs may not last.
- A bar can lie anywhere in the image, so single pixels say little about its direction. That makes the
  linear classifier a weak baseline, and R2 an easy claim.
- No model's hyperparameters were searched, so R2 compares these two classifiers and not the best of
  their kinds.
- Another processor or another version of torch may round differently and give other weights.

## Extensions not run

- Noise and gradient apart, and each at several strengths.
- Training with corrupted images as augmentation.
- Seed repeats of the U-Net and of the final classifiers.
- A mask threshold chosen on the validation split.
- Any test on real images.
"""


def plan(seed: int, settings: Settings) -> str:
    classifiers = "".join(
        f"""
[[variants]]
name = "{model}_{variant}"
path = "artifacts/{model}_{variant}_labels.npy"
logits = "artifacts/{model}_{variant}_logits.npy"
index = "artifacts/test_index.npy"
inputs = "data:{images}"
checkpoint = "models/{model}_best.pt"
"""
        for model in ("cnn", "linear")
        for variant, images in (("clean", "images.npy"), ("corrupt", "corrupted_test.npy"))
    )
    return f"""\
# The plan tells glyphaudit what this package holds and what it claims.
# A path is relative to the package. With the prefix "data:" it is relative to the reference data.
version = 1
title = "{TITLE}"

# A sample is one image. Views of the same scene are not independent, so the statistics count scenes.
[samples]
metadata = "data:metadata.csv"  # one row for each sample
id = "index"  # the column that names a sample
group = "scene_id"  # the column that names each sample's scene
strata = "label"  # resampling keeps the classes balanced
view = "view_id"
views = {list(range(settings.views))}  # every scene must have all of these
split = "split"  # only the test rows are scored
weight = "group"  # average a scene's views first, so that each scene counts once

# The true class, for the classifiers: a column of the metadata.
[results]
label = "label"

# The true masks, for the U-Net, and the metadata's columns that hold their boxes.
[truth]
path = "data:masks.npy"
boxes = ["xmin", "ymin", "xmax", "ymax"]

# A variant is one set of predictions: one checkpoint run on one set of inputs.
# First the U-Net. Each JSON file names the array that holds its masks.
[[variants]]
name = "clean"
path = "artifacts/clean_predictions.json"
inputs = "data:images.npy"
checkpoint = "models/seg_best.pt"

[[variants]]
name = "corrupt"
path = "artifacts/corrupt_predictions.json"
inputs = "data:corrupted_test.npy"
checkpoint = "models/seg_best.pt"

# Then the two classifiers. Their arrays carry no ids, so `index` says which sample each row is.\
{classifiers}
# A comparison is candidate − baseline, paired by scene. It is reported whether or not a claim uses it.
[[comparisons]]  # clean − corrupt: what the corruption costs the U-Net
baseline = "corrupt"
candidate = "clean"

[[comparisons]]  # what it costs the CNN
baseline = "cnn_corrupt"
candidate = "cnn_clean"

[[comparisons]]  # what it costs the linear classifier
baseline = "linear_corrupt"
candidate = "linear_clean"

[[comparisons]]  # what the CNN gains over the linear classifier
baseline = "linear_clean"
candidate = "cnn_clean"

# Repeated training runs of the CNN, without weight decay (A) and with it (B). Each run counts once.
[[seeds]]
name = "weight_decay"
path = "{WEIGHT_DECAY.path}"
family = 1  # how many comparisons were tried; more would widen the interval
# Fixed before the runs, so that a dropped run shows.
expect_seeds = {list(settings.repeat_seeds(seed))}

# The same runs with the usual learning rate (A) and with ten times that (B).
[[seeds]]
name = "learning_rate"
path = "{HIGHER_RATE.path}"
family = 1
expect_seeds = {list(settings.repeat_seeds(seed))}

# A claim is a statement about candidate − baseline. The audit decides whether the files support it.
[[claims]]  # the corruption costs the median scene at least 0.05 of mask IoU
id = "R1"
claim = "median >= 0.05"
metric = "mask_iou"
baseline = "corrupt"
candidate = "clean"

[[claims]]  # on clean images the CNN is more accurate than the linear classifier
id = "R2"
claim = "mean better"
metric = "accuracy"
baseline = "linear_clean"
candidate = "cnn_clean"
"""
