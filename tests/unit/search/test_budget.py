"""The step, time and deadline limits of a search."""

import pytest

from mistakebound.search.budget import BotTooSlowError, DeadlineExceededError, SearchBudget
from mistakebound.solver import Budget


def test_each_phase_gets_its_fraction_whatever_earlier_phases_used():
    budget = SearchBudget(1000)
    budget.start_phase(0.4)
    budget.spend_steps(450)
    assert budget.remaining_steps == -50
    budget.start_phase(0.6)
    assert budget.remaining_steps == 600


def test_the_bots_time_allowance_grows_with_the_steps_used():
    budget = SearchBudget(1000, bot_seconds=100)
    budget.spend_bot_seconds(9)
    budget.spend_steps(500)
    budget.spend_bot_seconds(50)
    with pytest.raises(BotTooSlowError):
        budget.spend_bot_seconds(2)


def test_only_a_budget_with_an_expired_timer_raises():
    SearchBudget(1000).check_deadline()
    with pytest.raises(DeadlineExceededError):
        SearchBudget(1000, timer=Budget(seconds=0)).check_deadline()
