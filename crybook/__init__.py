"""The ``crybook`` command: its options, the notebook runner, the site builder, the benchmark."""
