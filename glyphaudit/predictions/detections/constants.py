"""The constants of the COCO evaluation, and the mark for an unknown id."""

import numpy as np

THRESHOLDS = np.linspace(0.5, 0.95, 10)
"""The IoUs at which a detection may count as a hit."""
MOST_DETECTIONS = 100
"""The most detections of one class in one image. Those with lower scores are dropped."""
AREAS = {"all": (0, 1e10), "small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, 1e10)}
"""The range of areas of each size of object, in square pixels, with both ends included."""
COCO_POINTS = 101
"""The evenly spaced recalls at which precision is read."""
UNKNOWN = -1
"""Stands for an image or a category that the truth does not have."""
