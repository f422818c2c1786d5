"""The commands that no other part times, each as a whole process."""

from tempfile import TemporaryDirectory

from benchmarks.measuring import FIRST_SEED, header, process, row, spread

COMMANDS = (  # in order, since some read what others wrote
    "doctor",
    "init {folder}/course",
    "train robot --learner online --seed {seed} --out {folder}/robot.npz",
    "play {folder}/robot.npz",
    "play {folder}/robot.npz --gif {folder}/robot.gif",
    "train mountain-car --observe 0 --seed {seed} --out {folder}/car.npz",
    "train mountain-car --rounds 5 --seed {seed} --out {folder}/car.npz",
    "play {folder}/car.npz",
    "train CartPole-v1 --observe 0,2 --seed {seed} --out {folder}/pole.npz",
    "play {folder}/pole.npz",
    "play {folder}/pole.npz --gif {folder}/pole.gif",
    "train memrl_edu/TMaze-v0 --seed {seed} --out {folder}/maze.npz",
)


def session(seed: int) -> list[tuple[float, float]]:
    """The seconds and the megabytes of each command."""
    with TemporaryDirectory() as folder:
        lines = [[word.format(folder=folder, seed=seed) for word in line.split()] for line in COMMANDS]
        return [process("-m", "memrl_edu", *words)[:2] for words in lines]


if __name__ == "__main__":
    header("Command", "Seconds", "Peak MB")
    for command, *costs in zip(COMMANDS, *map(session, range(FIRST_SEED, FIRST_SEED + 3)), strict=True):
        seconds, megabytes = zip(*costs, strict=True)
        shown = command.split(" --seed")[0].replace("{folder}/", "")
        row(f"`memrl {shown}`", spread(seconds), f"{max(megabytes):.0f}")
