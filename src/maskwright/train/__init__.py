"""Objectives, and the training that they share."""
