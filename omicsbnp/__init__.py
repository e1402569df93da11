"""Bayesian disease subtypes and survival biomarkers from multi-omics data."""

import pkgutil

import lazy_loader

# data_loaders, widgets and notebooks live beside this folder in a checkout, and inside it once installed.
__path__ = pkgutil.extend_path(__path__, __name__)
__version__ = "0.2.0"

# The public names are listed in __init__.pyi, and imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
