"""Questions that take many fits: do the subtypes survive resampling, other settings, and permutation?"""

from omicsbnp.robustness.jobs import RefitOptions
from omicsbnp.robustness.permutation import correspondence_test
from omicsbnp.robustness.refits import Refits
from omicsbnp.robustness.resampling import Stability, stability
from omicsbnp.robustness.settings import Sweep, sweep

__all__ = ["RefitOptions", "Refits", "Stability", "Sweep", "correspondence_test", "stability", "sweep"]
