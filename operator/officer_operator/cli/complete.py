"""officerctl complete: the item is done."""

from officer_operator.cli.ending import ending_command

command = ending_command("Completed", "End a claim, and wait until its tail is at HQ.")
