"""Reading and writing corpora: file formats, and the ways rows hold labels. Nothing here imports torch."""
