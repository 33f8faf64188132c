"""The fast path for two in-process bots: a loop that calls their hooks, with no messages.

It calls the hooks in the same order as the wire protocol, so the record is the same.
"""

from mistakebound.bots import Adversary, Game, Learner
from mistakebound.bots.isolation.copies import BotCopy
from mistakebound.bots.loading.factory import BOT_EXCEPTIONS, BotFactory
from mistakebound.game.arena import Arena
from mistakebound.game.record import Participant, Record
from mistakebound.game.referee import ROLE_BY_MOVE_TYPE, HypothesisClassError, Referee

# In each pair, the learner's comes first.
_Factories = tuple[BotFactory, BotFactory]
_Participants = tuple[Participant, Participant]
_Copies = tuple[BotCopy | None, BotCopy | None]


def can_play_in_process(arena: Arena, factories: _Factories) -> bool:
    """Returns whether this loop implements the rules of `arena`, and can isolate `factories`."""
    needs_two_scopes = all(factory.copies for factory in factories)  # Only one can be active.
    rules = arena.rules
    return rules.has_open_predictions and rules.announce == "none" and not needs_two_scopes


def play_in_process(arena: Arena, factories: _Factories, participants: _Participants) -> Record:
    """Plays one game in `arena` between new bots from `factories`, seeded as `participants`."""
    if not (factories[0].copies or factories[1].copies):
        return _play_game(arena, factories, participants, (None, None))
    isolate_learner = factories[0].isolate_game(participants[0].seed)
    isolate_adversary = factories[1].isolate_game(participants[1].seed)
    with isolate_learner as learner_copy, isolate_adversary as adversary_copy:
        return _play_game(arena, factories, participants, (learner_copy, adversary_copy))


def _play_game(
    arena: Arena, factories: _Factories, participants: _Participants, copies: _Copies
) -> Record:
    """A bot's hooks run only while its own move is due, so the referee knows who forfeits."""
    referee, arena = Referee(arena), arena.without_data
    try:
        game = Game(arena, referee.points, referee.labels)
        adversary = factories[1].create_bot(game, participants[1].seed, copies[1])
        x = referee.pick(adversary.pick())
        game = Game(arena, referee.points, referee.labels)
        learner = factories[0].create_bot(game, participants[0].seed, copies[0])
        # Most bots leave one of these hooks empty, and a call costs a tenth of a round.
        learner_updates = type(learner).update is not Learner.update
        adversary_updates = type(adversary).update is not Adversary.update
        while True:
            p = referee.predict(learner.predict(x))
            y = referee.label(adversary.label(x, p))
            if referee.next_move is None:
                break
            if adversary_updates:
                adversary.update(x, p, y)
            next_x = referee.pick(adversary.pick())
            if learner_updates:
                learner.update(x, y)
            x = next_x
    except HypothesisClassError:
        raise
    except BOT_EXCEPTIONS as error:
        offender = ROLE_BY_MOVE_TYPE[referee.next_move]
        referee.forfeit(factories[0 if offender == "learner" else 1].create_failure(error))
    else:
        if learner_updates:
            factories[0].call_final_hook(learner.update, x, y)
        if adversary_updates:
            factories[1].call_final_hook(adversary.update, x, p, y)
    return referee.create_record(*participants)
