"""The parts of the goal `train`: a teacher, new mentions and words, and the check of their labels."""
