"""`train fewshot`: self-supervised training for learning in context (Chen et al. 2022)."""
