"""The one decode loop, its state and its policies. It knows tokens and tensors, and no text or model family.

`Step` and `Choice` are what a policy of your own needs. They are provisional.
"""

from maskwright.decode.step import Choice, Step

__all__ = ["Choice", "Step"]
