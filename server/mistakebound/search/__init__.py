"""Best response: searches for the opponent against which a bot scores worst.

Two terms recur. An *ordinary game* is played under the referee from its first round, so the bot
cannot distinguish it from a scored game. A *script* is a `Moves` value that a policy follows.
"""
