"""The parts of the goal `train`: a teacher, bold variants, and the check of their labels."""
