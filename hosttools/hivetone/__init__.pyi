from .audio.download import download as download
from .classifying.classify import classify as classify
from .codegen.project import generate as generate
from .demonstration import demo as demo
from .device.calibrating import calibrate as calibrate
from .device.configuring import configure as configure
from .device.flashing import flash as flash
from .device.microphone import mic_test as mic_test
from .device.platformio import build as build
from .device.pulling import pull as pull
from .device.recording import record as record
from .device.status import read_status as read_status
from .device.verifying import verify as verify
from .errors import Cancelled as Cancelled
from .errors import HivetoneError as HivetoneError
from .errors import InputError as InputError
from .progress import Progress as Progress
from .reports.season import report as report
from .season.battery import battery_life as battery_life
from .season.logs import read_log as read_log
from .simulator.server import simulate as simulate
from .training.corpus import extract as extract
from .training.estimator import BeeClassifier as BeeClassifier
from .training.evaluate import evaluate as evaluate
from .training.study import study as study
from .training.train import train as train

__version__: str
