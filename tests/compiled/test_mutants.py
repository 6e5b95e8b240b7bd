"""A kernel's mutants pass the real compiler too. Most of them run elsewhere only without it."""

import pytest

from pooledu import exercises
from tests.exercises.test_catalogue import TASKS, assert_each_mutant_gets_its_own_advice


@pytest.mark.parametrize("name", [task.name for task in TASKS if task.cuda])
def test_a_mutant_is_rejected_with_its_own_advice(name):
    assert_each_mutant_gets_its_own_advice(exercises.get(name))
