"""Files and frames to columns of numbers or codes."""
