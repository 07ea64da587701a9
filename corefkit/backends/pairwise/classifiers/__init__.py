"""The pair classifiers, behind one interface.

A library fits each. What is kept is plain arrays or LightGBM's text, which later versions of the
libraries can still read.
"""
