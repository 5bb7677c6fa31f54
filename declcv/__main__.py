"""`python -m declcv`."""

from declcv.cli import main

main()
