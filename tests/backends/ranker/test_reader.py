"""The BiLSTM on a CPU."""

import pytest
import torch

from corefkit.backends.ranker.network.reader import Reader
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.paper import WordFeatures


@pytest.fixture
def two_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


@pytest.mark.usefixtures("two_threads")
@pytest.mark.parametrize("lengths", [(), (4, 6)])
def test_only_the_lstm_runs_on_one_thread_both_ways(lengths):
    options, seen = RankerOptions(width=8), []
    reader = Reader(2, 6, WordFeatures(options, None), 1, options)

    def watch(module, _, output):
        seen.append((module, torch.get_num_threads()))
        first = output[0] if module is reader.lstm else output
        first.register_hook(lambda _: seen.append((module, torch.get_num_threads())))

    for part in reader.project, reader.lstm, reader.output_dropout:
        part.register_forward_hook(watch)
    zeros = torch.zeros(10, dtype=torch.long)
    reader(torch.randn(10, 2, 6), zeros, zeros, lengths=lengths).sum().backward()
    assert len(seen) == 2 * (2 + max(1, len(lengths)))
    assert set(seen) == {(reader.project, 2), (reader.lstm, 1), (reader.output_dropout, 2)}
    assert torch.get_num_threads() == 2
