"""The path at which pickled writers and older programs find the model's settings."""

from maskwright.config.model import ModelSettings

__all__ = ["ModelSettings"]
