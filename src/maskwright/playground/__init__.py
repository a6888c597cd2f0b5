"""The playground: a Gradio page, with a file for each tab."""
