"""Train a drone-bee sound classifier, put it on an ESP32, and prove that the two agree.

The public names are listed in `__init__.pyi`. Each is imported when it is first used, so that a
quick job does not wait for torch.
"""

import lazy_loader

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
