"""How often `check` agrees with the installed onnxruntime. It shares no code with what `probe` draws."""
