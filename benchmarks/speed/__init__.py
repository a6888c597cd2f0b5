"""Speed and memory of `fill` and `synth`."""
