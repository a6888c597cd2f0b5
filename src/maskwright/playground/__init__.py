"""The playground: a Gradio page and its server."""
