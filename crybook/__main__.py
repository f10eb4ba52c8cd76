"""``python -m crybook``."""

from crybook.commands import main

if __name__ == "__main__":
    main()
