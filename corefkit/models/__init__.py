"""A back-end with what it has learned: training it, storing it, and using it."""

from corefkit.models.card import read_card
from corefkit.models.choice import ModelChoice
from corefkit.models.folder import check_place, holds_run
from corefkit.models.saved import SavedModel
from corefkit.models.trained import TrainedModel, answers, description, in_scheme
from corefkit.models.training import Training
from corefkit.models.training_data import Data, official_singletons, record_of
