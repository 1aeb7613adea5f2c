"""Peptide mass fingerprinting with learned peak intensities.

The public names are listed in __init__.pyi. Each is imported at first use, because
scikit-learn, pandas and pyopenms together take over a second to load.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
