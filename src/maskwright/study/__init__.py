"""Reports and studies: they train, rewrite and measure."""
