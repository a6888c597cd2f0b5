"""maskwright inside other tools. Each module needs its extra."""
