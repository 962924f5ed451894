"""Arrays and masks: .npy, images and NIfTI volumes."""
