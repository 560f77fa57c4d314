"""The type of the arrays that hold data and results."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
