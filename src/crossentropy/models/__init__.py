"""The fitted model: its encoder, the logistic fit, the network ensemble, and model files."""
