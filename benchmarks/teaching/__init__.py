"""How good a model 200 labelled rows can give: `train task`, and `synth --goal train`."""
