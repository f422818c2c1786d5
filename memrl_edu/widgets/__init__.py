"""Controls around `plots`, the playable scenes and the live view of training."""

from memrl_edu.plots.curves import Trace
from memrl_edu.widgets.car_scene import CarScene
from memrl_edu.widgets.controls import choice, log_slider, slider, toggle
from memrl_edu.widgets.explorer import Explorer
from memrl_edu.widgets.robot_scene import RobotScene
from memrl_edu.widgets.training_view import TrainingView, watch
from memrl_edu.widgets.yours import Yours

__all__ = [
    "CarScene",
    "Explorer",
    "RobotScene",
    "Trace",
    "TrainingView",
    "Yours",
    "choice",
    "log_slider",
    "slider",
    "toggle",
    "watch",
]
