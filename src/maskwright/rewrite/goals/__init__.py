"""One file for each goal. Its `build(context)` chooses the parts of the pipeline's stages."""
