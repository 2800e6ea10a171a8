"""officerctl release: the item is for another instance to finish."""

from officer_operator.cli.ending import ending_command

command = ending_command("Released", "Give up a claim, and wait until its tail is at HQ.")
