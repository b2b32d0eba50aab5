"""`python -m seedbed`."""

from seedbed.cli.main import main

main(prog_name="seedbed")
