"""Interprets a roster's columns by the headings that course platforms use."""

import re
from collections.abc import Mapping

ID_HEADINGS = (
    *("account", "username", "user", "login", "loginid", "sisloginid", "netid", "userid"),
    *("id", "studentid", "idnumber", "studentnumber", "email", "emailaddress"),
    *("sid", "sisuserid", "identifier", "githubusername", "githubid"),
)
"""Normalized, in order of preference."""
NAME_HEADINGS = "name", "fullname", "student", "studentname"
NAME_PART_HEADINGS = "firstname", "lastname", "surname"
IDENTIFYING_HEADINGS = {*ID_HEADINGS, *NAME_HEADINGS, *NAME_PART_HEADINGS}
_ROLE_HEADINGS = "role", "roles", "courserole", "enrollmenttype"

_STAFF_ROLE = re.compile(
    r"(?i)\bta(?:enrollment)?\b|instructor|teacher|assistant|reader|grader|tutor|lecturer"
    r"|professor|designer|observer|manager|builder|facilitator|admin|staff|guest"
)
_SUMMARY = re.compile(r"(?i)(?:points possible|total|sum|average|mean|count)\b")
_MISSING = re.compile(r"(?i:#?n/a)|#[A-Z/0]+[!?]")
_FORMATTED_NUMBER = re.compile(r"([0-9]{1,3}(?:[,.\s][0-9]{3})+|[0-9]+)(?:[,.]0)?")

RosterRow = Mapping[str, str]
"""The cells of a row, by heading."""


def normalize_text(text: str) -> str:
    """Returns the letters and digits of `text`, case-folded."""
    return re.sub(r"[\W_]", "", text).casefold()


def select_cells(row: RosterRow, headings: tuple[str, ...]) -> dict[str, str]:
    """Returns the non-blank cells of `row` under the normalized `headings`, in their order."""
    cells = {normalize_text(heading): cell for heading, cell in reversed([*row.items()])}
    return {key: _normalize_id(cells[key]) for key in headings if not _is_blank(cells.get(key, ""))}


def _normalize_id(cell: str) -> str:
    """A spreadsheet may have saved the id 900001 as 900,001 or 900001.0."""
    return normalize_text(match[1]) if (match := _FORMATTED_NUMBER.fullmatch(cell)) else cell


def _is_blank(cell: str) -> bool:
    return not normalize_text(cell) or bool(_MISSING.fullmatch(cell))


def describe_staff(row: RosterRow) -> str | None:
    """Returns the reason to skip `row` if it has a staff role, and otherwise None."""
    roles = select_cells(row, _ROLE_HEADINGS).values()
    return next((f"has the role {role}" for role in roles if _STAFF_ROLE.search(role)), None)


def describe_non_person(row: RosterRow) -> str | None:
    """Returns the reason to skip `row` if it is a test user, a summary or a note; else None."""
    ids = select_cells(row, ID_HEADINGS)
    names = select_cells(row, NAME_HEADINGS + NAME_PART_HEADINGS)
    words = set(re.findall(r"\w+", " ".join(names.values()).casefold()))
    is_canvas = "sisloginid" in map(normalize_text, row)
    # Canvas translates the name of its test student, but always gives it a hash as its login.
    has_hash = re.fullmatch(r"[0-9a-f]{40}", ids.get("sisloginid", ""))
    if is_canvas and "sisuserid" not in ids and (has_hash or words == {"test", "student"}):
        return "is Canvas's test student"
    if ids.get("username", "").casefold().endswith("_previewuser"):
        return "is Blackboard's preview user"
    first_cell = next(iter(row.values()), "")
    text_cells = [cell for cell in (ids | names).values() if any(map(str.isalpha, cell))]
    if _SUMMARY.fullmatch(first_cell.rstrip(": ")) and len(text_cells) <= 1:
        return "is a summary row"
    has_id_column = any(normalize_text(heading) in ID_HEADINGS for heading in row)
    if has_id_column and not ids and (is_canvas or sum(map(bool, row.values())) == 1):
        return "has no username, id or email address"
    return None


def is_same_person(old: RosterRow, new: RosterRow) -> bool:
    """Whether the rows `old` and `new` share an id, and agree on every id that both have."""
    old_ids, new_ids = extract_ids(old), extract_ids(new)
    shared_keys = old_ids.keys() & new_ids.keys()
    return bool(shared_keys) and all(old_ids[key] == new_ids[key] for key in shared_keys)


def extract_ids(row: RosterRow) -> dict[str, str]:
    """Returns the case-folded ids of `row` by heading. Any email address has the key "email"."""
    ids = select_cells(row, ID_HEADINGS)
    return {"email" if "@" in cell else key: cell.casefold() for key, cell in ids.items()}
