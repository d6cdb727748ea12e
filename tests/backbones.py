SMALL_WRITER = "HuggingFaceTB/SmolLM2-135M-Instruct"
