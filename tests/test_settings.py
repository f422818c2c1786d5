import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated

import numpy as np
import pytest

from memrl_edu.errors import BadInput
from memrl_edu.learners.batched import Settings
from memrl_edu.settings import Checked, Count, Fraction, Gradient, choose, describe


@dataclass(frozen=True)
class Model(Checked):
    units: Annotated[int, 1, 100] = 4
    weight_decay: Fraction = 0.1
    gradient: Gradient = "fast"
    loss: Callable = abs


@dataclass(frozen=True)
class Policy(Checked):
    units: Count = 8
    bounded: bool = False
    gradient: Gradient = "fast"


@dataclass(frozen=True)
class Whole(Checked):
    steps: Count = 10
    model: Model = field(default_factory=Model)
    policy: Policy = field(default_factory=Policy)


def test_a_range_includes_its_ends_and_takes_numpys_numbers():
    assert Model(units=1, weight_decay=0).units == 1
    assert Model(units=np.int64(100), weight_decay=np.float32(1)).units == 100


@pytest.mark.parametrize(
    ("kind", "name", "value", "cause"),
    [
        (Model, "units", 0, "must be a whole number from 1 to 100, not 0"),
        (Model, "units", 101, "must be a whole number"),
        (Model, "units", 2.0, "must be a whole number"),
        (Model, "units", True, "must be a whole number"),
        (Model, "weight_decay", 1.01, "must be a number from 0 to 1"),
        (Model, "weight_decay", np.nan, "must be a number"),
        (Model, "weight_decay", "0.5", "must be a number"),
        (Model, "gradient", "magic", "must be one of 'fast', 'autograd'"),
        (Model, "loss", "abs", "cannot be 'abs'"),
        (Policy, "bounded", "no", "must be one of False, True"),
        (Whole, "model", Policy(), "cannot be Policy"),
    ],
)
def test_a_value_that_its_type_does_not_allow_is_refused_however_it_is_set(kind, name, value, cause):
    with pytest.raises(BadInput, match=name):
        choose(kind(), {name: value})
    with pytest.raises(BadInput, match=f"{name} {cause}"):
        kind(**{name: value})


def test_changes_reach_nested_settings_and_keep_the_rest():
    default = Whole(7, Model(units=5))
    assert choose(default) == choose(default, {}) == default
    chosen = choose(default, {"weight_decay": 0, "policy.units": 2}, bounded=True)
    assert chosen == Whole(7, Model(units=5, weight_decay=0), Policy(units=2, bounded=True))
    assert default == Whole(7, Model(units=5))


def test_whole_settings_replace_the_default_and_an_option_beats_both():
    default = Whole(7, Model(units=5))
    assert choose(default, Whole(steps=3)) == Whole(steps=3)
    assert choose(default, Whole(steps=3), steps=2) == Whole(steps=2)
    assert choose(default, {"steps": 3}, steps=2).steps == 2


def test_an_option_of_none_changes_nothing_but_one_of_zero_does():
    assert choose(Whole(), {"steps": 3}, steps=None, weight_decay=0) == Whole(3, Model(weight_decay=0))


def test_gradient_means_every_part_unless_it_has_a_prefix():
    both, one = (choose(Whole(), {name: "autograd"}) for name in ("gradient", "policy.gradient"))
    assert (both.model.gradient, both.policy.gradient) == ("autograd", "autograd")
    assert (one.model.gradient, one.policy.gradient) == ("fast", "autograd")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"units": 3}, r"units could be model\.units or policy\.units"),
        ({"size": 3}, r"no setting 'size'\. The settings are steps, model\.units, "),
        ({"decay": 0}, "no setting 'decay'"),  # only the end of a name
        ({"policy.weight_decay": 0}, r"no setting 'policy\.weight_decay'"),
        ({"steps": None}, "steps must be a whole number"),
        (Model(), r"a dict of changes, or a .*Whole"),
        ("steps=3", "a dict of changes"),
    ],
)
def test_what_names_no_one_setting_is_refused(given, cause):
    with pytest.raises(BadInput, match=cause):
        choose(Whole(), given)


def test_changes_that_only_fit_together_are_made_together():
    assert choose(Settings(), minibatches=32, num_envs=32).minibatches == 32
    with pytest.raises(BadInput, match="minibatches"):
        choose(Settings(), minibatches=32)


def test_a_description_is_plain_data_that_names_its_functions():
    assert json.loads(json.dumps(describe(Whole()))) == {
        "steps": 10,
        "model": {"units": 4, "weight_decay": 0.1, "gradient": "fast", "loss": "abs"},
        "policy": {"units": 8, "bounded": False, "gradient": "fast"},
    }
    assert describe(Model(loss=partial(abs)))["loss"] == "abs"
