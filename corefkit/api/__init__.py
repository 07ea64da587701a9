"""The functions that corefkit exports. The commands are thin layers over these."""

from corefkit.api.comparing import bench, experiments, run_bench, score
from corefkit.api.documents import mentions, read, read_parsed, show, write
from corefkit.api.predicting import chunks, edits, load, predict_files, resolve
from corefkit.api.training import plan_training, train
