"""The replace stage: a surrogate for each entity, drawn from a secret key."""
