"""Quality and usefulness of rewritten text."""
