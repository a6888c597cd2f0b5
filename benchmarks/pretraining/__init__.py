"""Pretraining objectives, and fine-tuning on downstream tasks."""
