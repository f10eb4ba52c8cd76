"""Execute the chapters, check their numbers, and store their outputs."""
