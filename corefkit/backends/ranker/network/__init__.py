"""The pretrained encoder, and the network that is trained on its output, in torch."""

from corefkit.backends.ranker.network.devices import choose_device
from corefkit.backends.ranker.network.encoder import Encoder, pinned_spec
from corefkit.backends.ranker.network.network import Encode, Network
from corefkit.backends.ranker.network.tuned_weights import TunedWeights
from corefkit.backends.ranker.network.weights import Weights
