"""Logins and lost links, as the local world plays them."""

import asyncio
import json
import stat
from pathlib import Path

import pytest

from tests.support.plaza import until
from tests.support.stand_ins import ScriptedModel
from tests.support.typed import text_of
from voice_npc.doctor import examine_login
from voice_npc.errors import InputError, TransportError
from voice_npc.settings import load_settings
from voice_npc.transports.rp1.geography import EARTH_RADIUS_M, START, head_of
from voice_npc.transports.rp1.places import PLACES, destinations_in
from voice_npc.world.accounts import Member, Rules

LOGIN = {"email": "ada@example.com", "password": "hunter2"}
MEMBERS = Rules(members=(Member(**LOGIN, code="4711", avatars=("Ada", "Old.Tom")),))


def answering(*codes):
    left = list(codes)

    async def ask(question):
        return left.pop(0)

    return ask


def names(plaza):
    return [each.name for each in plaza.world.space.present.values()]


def test_a_second_factor_is_asked_for_once_and_tokens_are_private(in_plaza):
    async def body(plaza):
        with pytest.raises(TransportError, match="needs a second factor"):
            await plaza.npc("Ada", login=LOGIN)
        npc = await plaza.npc("Ada", login=LOGIN | {"ask_code": answering("1234", " 4711\n")})
        assert names(plaza) == ["Ada"]
        await npc.despawn()
        await plaza.npc("Ada", login=LOGIN | {"avatar": "old tom"})
        assert names(plaza) == ["Old.Tom"]
        file = Path("data/rp1-tokens.json")
        assert stat.S_IMODE(file.stat().st_mode) == 0o600 and "hunter2" not in file.read_text()
        (kept,) = json.loads(file.read_text())["worlds"].values()
        assert all(kept[LOGIN["email"]].values()) and kept[LOGIN["email"]]["trust"] not in str(plaza.events)

    in_plaza(body, MEMBERS)


@pytest.mark.parametrize(
    ("login", "cause"),
    [
        (LOGIN | {"password": "wrong"}, "bad user"),
        (LOGIN | {"ask_code": answering("1", "2", "3")}, "refused 3 codes"),
        (LOGIN | {"ask_code": answering("4711"), "avatar": "Bo"}, "It has: Ada, Old.Tom"),
        ({"email": "guest"}, "may not take guests"),
    ],
)
def test_a_refusal_names_its_cause(in_plaza, login, cause):
    async def body(plaza):
        with pytest.raises(TransportError, match=cause):
            await plaza.npc("Ada", login=login)
        assert not names(plaza)

    in_plaza(body, MEMBERS.model_copy(update={"guests": False}))


def test_guests_take_their_personas_names_but_an_account_serves_one_avatar(in_plaza):
    @in_plaza
    async def _(plaza):
        for name in ("Ada", "Wren"):
            await plaza.npc(name, login={"email": "guest"})
        assert names(plaza) == ["Ada", "Wren"]
        await plaza.npc("Bo", login=LOGIN)
        with pytest.raises(TransportError, match="own account"):
            await plaza.npc("Cy", login=LOGIN)


def test_after_a_restart_of_the_world_it_is_on_the_same_spot_with_the_conversation_intact(in_plaza):
    @in_plaza
    async def _(plaza):
        ada = await plaza.npc("Ada", "Lounge", llm=(llm := ScriptedModel()))
        await ada.teleport(START)
        brin = await plaza.person("Brin", START.moved(2), facing=START)
        await plaza.turn(brin, "seen my goat?")
        await plaza.restart_world(after_s=3)
        await until(lambda: len(names(plaza)) == 2)
        await asyncio.sleep(0.5)
        assert await plaza.turn(brin, "any news?") == ["Ada"]
        assert "goat" in text_of(llm.prompts[-1])
        assert [each.connected for each in plaza.of_type("presence")] == [False, True]
        assert START.head in [head_of(each.state) for each in plaza.world.space.present.values()]


def test_a_dead_link_is_noticed_and_error_3200_is_waited_out(in_plaza):
    async def body(plaza):
        await plaza.npc("Ada", login=LOGIN)
        plaza.world.unreachable = True
        await until(lambda: plaza.of_type("presence"), deadline_s=12)
        plaza.world.unreachable = False
        await until(lambda: len(plaza.of_type("presence")) == 2)
        errors = " ".join(each.message for each in plaza.of_type("error"))
        assert "did not answer" in errors and "already in the world" in errors

    in_plaza(body, Rules(linger_s=15))


def test_being_logged_out_twice_ends_the_stay(in_plaza):
    @in_plaza
    async def _(plaza):
        ada = await plaza.npc("Ada", login=LOGIN)
        plaza.world.log_everyone_out()
        await until(lambda: names(plaza))
        await asyncio.sleep(0.2)
        plaza.world.log_everyone_out()
        with pytest.raises(TransportError, match="in use elsewhere"):
            await ada.wait()


@pytest.mark.parametrize(("code", "last"), [("4711", ("ok", "names")), ("0", ("problem", "login"))])
def test_the_doctor_shows_how_far_a_login_got(in_plaza, monkeypatch, code, last):
    monkeypatch.setenv("RP1_EMAIL", LOGIN["email"])
    monkeypatch.setenv("RP1_PASSWORD", LOGIN["password"])

    async def body(plaza):
        found = []
        await examine_login(load_settings(), plaza.world.msf_url, None, None, answering(*[code] * 3), found.append)
        assert [each.subject for each in found[:3]] == ["world address", "connection", "login"]
        assert (found[-1].level, found[-1].subject) == last and not names(plaza)

    in_plaza(body, MEMBERS)


def test_destinations_that_cannot_be_placed_are_left_out():
    def at(*position, body=104):
        return {"type": "terrestrial", "celestialID": body, "geoPos": list(position)}

    listed = {
        "Pier": at(2, 3, EARTH_RADIUS_M),
        "Bar": {"type": "object", "objectID": 1000223173},
        "Moon": at(2, 3, EARTH_RADIUS_M, body=105),
        "Broken": at("x"),
    }
    places = destinations_in([*({"name": name, "location": where} for name, where in listed.items()), 7])
    assert list(places) == ["Pier", "Bar"] and places["Pier"].longitude == 3 and places["Bar"] == PLACES["Lounge"]


def test_an_accounts_file_as_people_save_it():
    file = Path("accounts.toml")
    file.write_bytes(b'\xef\xbb\xbf\r\n[[Members]]\r\nEMAIL = "a@b.c"\r\npassword = "x"\r\n\r\ncode = 4711\r\n')
    assert Rules.read(file).members == (Member(email="a@b.c", password="x", code="4711"),)
    file.write_text("guest = false")
    with pytest.raises(InputError, match="Did you mean 'guests'"):
        Rules.read(file)
