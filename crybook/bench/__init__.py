"""Speed beside the peers: ``crybook bench``."""
