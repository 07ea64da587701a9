"""Speed benchmarks. Their process is set up as a command's is."""

from corefkit.cli import set_up_process

set_up_process()
