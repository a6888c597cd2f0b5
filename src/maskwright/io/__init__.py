"""File formats and label shapes. No torch."""
