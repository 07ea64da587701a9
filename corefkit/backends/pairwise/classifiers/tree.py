"""One decision tree."""

import numpy as np

from corefkit._util.arrays import Floats
from corefkit.backends.pairwise.classifiers.base import Classifier, Examples
from corefkit.backends.pairwise.features.columns import scaled
from corefkit.backends.pairwise.options import TreeOptions

_PARENT_WEIGHT = 30  # a small leaf's estimate leans on its parent's, as if it had this many pairs


class DecisionTree(Classifier[TreeOptions]):
    def fit(self, examples: Examples, seed: int) -> None:
        from sklearn.tree import DecisionTreeClassifier

        learner = DecisionTreeClassifier(
            criterion="entropy", min_samples_leaf=self.options.leaf_pairs, random_state=seed
        )
        points = scaled(examples.features, self.kinds)
        tree = learner.fit(points, examples.corefer, examples.weights).tree_
        children = np.stack([tree.children_left, tree.children_right], axis=1)
        shares, sizes = tree.value[:, 0, 1].copy(), tree.n_node_samples
        for parent in np.flatnonzero(children[:, 0] >= 0):  # each comes before its children
            both = children[parent]
            own = sizes[both] / (sizes[both] + _PARENT_WEIGHT)
            shares[both] = own * shares[both] + (1 - own) * shares[parent]
        self.arrays = {
            "children": children.astype(np.int32),
            "columns": tree.feature.astype(np.int32),
            "limits": tree.threshold.copy(),
            "odds": np.log(shares / (1 - shares)).astype(np.float32),
        }

    def scores(self, features: Floats) -> Floats:
        points, arrays = scaled(features, self.kinds), self.arrays
        children, nodes = arrays["children"], np.zeros(len(points), dtype=np.int64)
        rows = np.arange(len(points))
        for _ in children:  # no path is longer
            if not len(rows := rows[children[nodes[rows], 0] >= 0]):
                break
            at = nodes[rows]
            right = points[rows, arrays["columns"][at]] > arrays["limits"][at]
            nodes[rows] = children[at, right.astype(np.int64)]
        return np.asarray(arrays["odds"][nodes])
