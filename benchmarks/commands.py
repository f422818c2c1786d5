"""The commands that a user waits for, each as a whole process."""

from tempfile import TemporaryDirectory

from benchmarks.measuring import FIRST_SEED, Run, header, process, row, spread

COMMANDS = (  # in order, since some read what others wrote
    "doctor",
    "init {folder}/course",
    "train robot --learner online --seed {seed} --out {folder}/online.npz",
    "train robot --seed {seed} --out {folder}/robot.npz",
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


def session(seed: int) -> list[Run]:
    """Every command once. A training run that fails is timed too."""
    with TemporaryDirectory() as folder:
        lines = [[word.format(folder=folder, seed=seed) for word in line.split()] for line in COMMANDS]
        return [process("-m", "memrl_edu", *words, check=words[0] != "train") for words in lines]


if __name__ == "__main__":
    header("Command", "Seconds", "Peak MB", "Succeeded")
    for command, *runs in zip(COMMANDS, *map(session, range(FIRST_SEED, FIRST_SEED + 3)), strict=True):
        shown = command.split(" --seed")[0].replace("{folder}/", "")
        cost = spread(run.seconds for run in runs), f"{max(run.megabytes for run in runs):.0f}"
        row(f"`memrl {shown}`", *cost, f"{sum(run.succeeded for run in runs)} of {len(runs)}")
