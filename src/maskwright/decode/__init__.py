"""The decode loop, its policies and its searches. They work on tokens and tensors, for any model family.

`Step` and `Choice` are what a policy of your own needs. They are provisional.
"""

from maskwright.decode.step import Choice, Step

__all__ = ["Choice", "Step"]
