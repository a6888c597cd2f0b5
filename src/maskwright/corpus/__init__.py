"""Files in and out, and runs that resume."""
