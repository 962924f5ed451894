"""Annotated and detected objects, in the COCO and YOLO formats."""
