"""Access control: who is calling (authentication), and what they may submit (quotas).

Every check reads the store, so an organiser's change applies immediately. The calls block.
"""
