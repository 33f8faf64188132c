"""The names of an account's bots. A name keeps its role, so neither role replaces the other."""

from collections.abc import Mapping

from mistakebound.game.rules import Role

from .database import Database


def list_roles(
    database: Database, assignment: int, account: str, prefix: str = ""
) -> dict[str, Role]:
    """Returns the role of each bot of `account` in `assignment` whose name starts with `prefix`.

    These are the connected bots and accepted uploads in `database`.
    """
    query = """
        SELECT substr(connected.name, length(:account) + 2), role
        FROM connected JOIN bots ON id = bot
        WHERE assignment = :assignment AND connected.name BETWEEN :first AND :last
        UNION ALL
        SELECT name, role FROM submissions
        WHERE assignment = :assignment AND account = :account AND status = 'accepted'
            AND account || '/' || name BETWEEN :first AND :last"""
    bounds = {"first": f"{account}/{prefix}", "last": f"{account}/{prefix}\U0010ffff"}
    with database.transaction() as db:
        return dict(db.execute(query, {"assignment": assignment, "account": account} | bounds))


def resolve_name(name: str, role: Role, roles: Mapping[str, Role]) -> str:
    """Returns `name`, with `role` appended for as long as `roles` gives it to the other role."""
    while roles.get(name, role) != role:
        name += f"-{role}"
    return name
