"""The pages, in the system's Chromium."""

import re
import shutil

import pytest
from helpers.data_arenas import format_data_arena, write_rows
from helpers.support import (
    add_accounts,
    linux_only,
    make_learner_source,
    make_tournament_toml,
    requires_program,
    run_cli,
    start_server,
)
from helpers.wire import connect_raw_client
from playwright.sync_api import expect, sync_playwright

from mistakebound import api

pytestmark = requires_program("chromium")
expect.set_options(timeout=30_000)
HOSTILE = "</script><img src=x onerror=alert(1)>/#+?&"
OFFLINE_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=OFFLINE_FLAGS
        )
        page, errors = browser.new_page(), []
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", errors.append), page.on("dialog", errors.append)
        allowed_urls = ("http://127.0.0.1:", "file:")
        page.on(
            "request",
            lambda request: request.url.startswith(allowed_urls) or errors.append(request.url),
        )
        yield page
        browser.close()
    assert not errors


def click(page, name):
    page.get_by_role("button", name=name, exact=True).or_(
        page.get_by_role("link", name=name, exact=True)
    ).first.click()


@linux_only
def test_an_upload_is_ranked_without_a_reload_and_its_worst_game_shows_the_slip(
    page, tmp_path, write
):
    (token,) = add_accounts(tmp_path, "ada")
    settings = make_tournament_toml(
        2, '"lure", "soa"', top_level_keys=f"name = '{HOSTILE}'"
    ).replace('"line"', f"'{HOSTILE}'")
    with start_server(tmp_path, settings) as server:
        front = page.context.browser.new_page()
        front.goto(server.url)
        front.get_by_role("link", name="soa").first.focus()
        page.goto(f"{server.url}/enter")
        page.get_by_label("Your token").fill(token)
        page.keyboard.press("Enter")
        page.get_by_label("A .py file").set_input_files(
            write("bad.py", make_learner_source(f"raise KeyError({HOSTILE!r})"))
        )
        click(page, "Submit")
        expect(page.locator("#details pre")).to_contain_text(f"KeyError: '{HOSTILE}'")
        page.get_by_label("A .py file").set_input_files(
            write("mine.py", make_learner_source("return 0"))
        )
        click(page, "Submit")
        expect(page.get_by_role("heading", name="ada/mine is accepted")).to_be_visible()
        expect(front.locator("#overall tr", has_text="ada/mine").locator("td").first).to_have_text(
            "2"
        )
        assert front.evaluate("document.activeElement.textContent") == "soa"
        assert token not in page.url

        click(page, "See its rank and its games")
        expect(page.locator(".curve svg")).to_be_visible()
        click(page, "Replay its worst game")
        expect(page.locator("output")).to_have_text("Round 0 of 4")
        page.keyboard.press("n")
        expect(page.locator(".slip.learner")).to_contain_text("Better: predict 1.")
        page.wait_for_url(re.compile(r"#round=\d$"))
        linked_round = page.locator("output").inner_text()
        page.reload()
        expect(page.locator("output")).to_have_text(linked_round)
        page.keyboard.press("End")
        expect(page.locator(".stats .stat").first).to_have_text("4loss")
        click(page, "lure")
        page.locator(".arena h3 a").click()
        expect(page.locator("h1")).to_have_text(HOSTILE)
        page.locator(".heat td a").first.click()
        expect(page.locator(".games tbody tr")).to_have_count(2)


def test_a_visitor_plays_either_side_by_hand_and_sees_the_slips(page, tmp_path):
    add_accounts(tmp_path, "ada")
    with start_server(tmp_path, make_tournament_toml(1, '"optimal", "soa"')) as server:
        page.goto(f"{server.url}/play")
        expect(page.get_by_label("Against")).to_have_value("optimal")
        click(page, "Start")
        for number in range(1, 5):
            expect(page.locator("#move")).to_contain_text(f"Round {number} of 4")
            page.keyboard.press("Enter")  # The first button predicts 0.
        expect(page.locator("#replay")).to_contain_text(
            "Perfect play scores 3. The learner gave away"
        )

        page.get_by_label("You are the").select_option("adversary")
        click(page, "Start")
        expect(page.locator("#move")).to_contain_text("Choose a point")
        page.locator(".line-layout").click(position={"x": 20, "y": 50})
        expect(page.locator("#move")).to_contain_text("The learner predicts 1 at 0.")
        click(page, "Label 0")
        expect(page.locator("#move")).to_contain_text("Round 2 of 4")
        click(page, "Show this point")
        expect(page.get_by_role("button", name="Label 1")).to_be_disabled()
        click(page, "Stop and review")
        expect(page.locator(".slip.adversary")).to_contain_text("Better: point 3.")
        assert {game["learner"] for game in server.list_games()} == {"soa"}


def test_a_live_game_is_watched_with_none_of_its_secrets(page, tmp_path):
    settings = make_tournament_toml(1, '"random"', "bank = 600") + 'predictions = "hidden"'
    with start_server(tmp_path, settings) as server, connect_raw_client(server) as bot:
        first = bot.receive("predict")
        page.goto(server.url), page.wait_for_timeout(600)
        bot.reply(first, p=0)
        second = bot.receive("predict")
        page.get_by_role("link", name="Live guest/raw against an adversary").click()
        expect(page.locator("output")).to_have_text("Round 1 of 4")
        (live_game,) = server.get("/v1/live")["live"]
        game = server.get(f"/v1/live/{live_game['key']}")["game"]
        assert (live_game["adversary"], game["y"], game["slips"]) == (
            None,
            [second["last_y"]],
            None,
        )
        assert "seed" not in str(game)
        bot.reply(second, p=0), bot.finish_game()
        expect(page.locator("#finished-notice")).to_be_visible()


LAYOUTS = {
    "thresholds:1000000": "line", "rectangles:4,3": "grid", "projective:2": "matrix",
    "experts:5": "bars", "stumps:2": "numbers",
}  # fmt: skip


def test_a_report_opens_from_disk_and_draws_each_class_in_its_layout_on_a_phone(
    page, write, tmp_path
):
    arenas = "".join(f'[[arenas]]\nclass = "{spec}"\nrounds = 5\n' for spec in LAYOUTS)
    options = 'house = ["ftl", "random"]\nrepetitions = 2\nmax_batches = 1'
    file = write("t.toml", f"{options}\nbest_response_steps = 100\n{arenas}")
    for _ in range(2):
        run_cli("tournament", file, "--report", tmp_path / "report")
    assert "other files" in run_cli("tournament", file, "--report", tmp_path, status=2).stderr
    page.set_viewport_size({"width": 360, "height": 700})
    for spec, kind in LAYOUTS.items():
        page.goto((tmp_path / "report" / "index.html").as_uri())
        for step in (
            page.get_by_role("link", name=spec),
            page.locator(".heat td a"),
            page.locator(".games a"),
        ):
            step.first.click()
            page.wait_for_load_state()
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.keyboard.press("ArrowRight")
        expect(page.locator("output")).to_have_text("Round 1 of 5")
        expect(page.locator(f".{kind}-layout")).to_be_visible()
    for text in (path.read_text() for path in (tmp_path / "report").glob("*.html")):
        assert all(
            (tmp_path / "report" / link).exists()
            for link in re.findall(r'(?:href|src)="([^#"]+)', text)
        )


def test_a_replay_on_data_shows_its_units_and_a_sleeping_expert(page, tmp_path, write):
    rows = [[2000, 4000, 6000, 2500], [3000, None, 9000, 3250]]
    write_rows(tmp_path / "rows.csv", rows, f"a,b,{HOSTILE},y")
    settings = write("cup.toml", f'house = ["ftl"]\n{format_data_arena(extra="range = [0, 1e4]")}')
    (row,) = api.tournament(settings, workers=1, report=tmp_path / "report").rows()
    page.goto((tmp_path / "report" / row["witness"]).as_uri())
    expect(page.locator(".round-summary")).to_have_text(
        "Predicted 3,000, and y was 3,250. The loss is 250. Asleep: 1 of 3 experts."
    )
    expect(page.get_by_role("row").filter(has_text="asleep")).to_contain_text("b")
    expect(page.get_by_role("row").filter(has_text=HOSTILE)).to_contain_text("9,000")
    page.keyboard.press("Home")
    expect(page.locator(".round-summary")).to_have_text("Before the first round.")
