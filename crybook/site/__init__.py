"""Turn the executed chapters and the appendices into a web site."""
