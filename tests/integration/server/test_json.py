"""The JSON behind the pages, validated against its OpenAPI description."""

from urllib.error import HTTPError
from urllib.request import Request, urlopen

import jsonschema
import pytest
from helpers.support import (
    linux_only,
    make_learner_source,
    make_tournament_toml,
    start_server,
    wait_until,
)
from helpers.wire import connect_raw_client


@linux_only
def test_every_route_matches_its_schema_and_pagination_omits_nothing(tmp_path):
    with start_server(tmp_path, make_tournament_toml(3, '"optimal", "random", "soa"')) as server:
        server.submit(make_learner_source("print('hello'); return 0")), server.submit("oops")
        games = wait_until(lambda: (listing := server.list_games())[11:] and listing)
        wait_until(lambda: server.get_standings_row("guest/mine").get("rank"))
        openapi = server.get("/v1/openapi.json")
        for component in openapi["components"]["schemas"].values():
            if "anyOf" not in component:  # A union's keys are described by its members.
                component.setdefault("additionalProperties", False)  # Every key must be described.
        with connect_raw_client(server, by_hand=True, practice="optimal") as visitor:
            key = visitor.receive("welcome")["session"]
            visitor.receive("predict")
            assert server.get("/v1/live") == {"live": []}
            for path, methods in openapi["paths"].items():
                if "get" in methods:
                    name = "guest/mine" if "bots" in path else "line"
                    response_json = server.get(
                        path.format(id=1, name=name, key=key) + "?arena=line"
                    )
                    schema = methods["get"]["responses"]["200"]["content"]["application/json"][
                        "schema"
                    ]
                    assert "$ref" in schema
                    jsonschema.validate(
                        response_json, schema | {"components": openapi["components"]}
                    )

        def collect_pages(path, key, cursor):
            pages = [server.get(path)]
            while pages[-1]["next"] is not None:
                pages.append(server.get(f"{path}&{cursor}={pages[-1]['next']}"))
            assert len(pages) > 1
            return [item for page in pages for item in key(page)]

        assert collect_pages("/v1/games?limit=5", lambda page: page["games"], "before") == games
        assert (
            len(collect_pages("/v1/pairings?arena=line&limit=3", lambda p: p["pairings"], "offset"))
            == 4
        )
        names = collect_pages("/v1/standings?limit=1", lambda p: p["overall"]["learners"], "offset")
        assert [row["name"] for row in names] == ["soa", "guest/mine"]
        worst = server.get("/v1/bots/guest/mine")["showings"][0]
        own_games = server.list_games(f"learner=guest/mine&adversary={worst['against']}")
        assert server.get(f"/v1/games/{worst['worst_game']}")["score"] == max(
            g["score"] for g in own_games
        )

        with urlopen(f"{server.url}/enter") as response, pytest.raises(HTTPError, match="304"):
            urlopen(
                Request(f"{server.url}/enter", headers={"If-None-Match": response.headers["etag"]})
            )
        assert "&lt;b&gt;" in server.get_error_response("/bots/%3Cb%3E")[1]


def test_visitors_have_a_limit_of_their_own_and_ranked_games_go_on(tmp_path):
    with (
        start_server(tmp_path, make_tournament_toml(limits="visitors = 1")) as server,
        connect_raw_client(server, by_hand=True, practice="optimal") as first,
    ):
        first.receive("predict")
        with connect_raw_client(server, by_hand=True, practice="optimal") as second:
            assert second.receive("error")["code"] == "limit"
        with connect_raw_client(server) as bot:
            assert bot.finish_game()["forfeit"] is None
