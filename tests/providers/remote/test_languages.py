"""A persona's language reaches the services that listen and speak."""

import pytest

from voice_npc.personas.persona import Persona

SPANISH = Persona(name="Inés", description="-", language="es-MX", grounding="free", remembers=False)


@pytest.mark.parametrize(
    ("stt", "service", "expected"),
    [
        ("deepgram", "flux", {"model": "flux-general-multi", "language_hint": "es"}),
        ("deepgram:nova-3", "nova", {"model": "nova-3", "language": "es"}),
    ],
)
def test_deepgram_is_told_the_language_even_after_a_change_of_persona(on_cloud, stt, service, expected):
    @on_cloud
    async def _(rig):
        await rig.join(stt=stt, tts="deepgram")
        await rig.turn("who goes there?")
        await rig.npc.set_persona(SPANISH)
        assert await rig.turn("donde estoy?")
        first, second = rig.cloud.requests[service]
        assert expected.items() <= dict(second).items() and not {"language", "language_hint"} & set(first)
        assert rig.cloud.requests["aura"][-1]["model"] == "aura-2-celeste-es" and not rig.errors


def test_realtime_is_told_the_language(on_cloud):
    @on_cloud
    async def _(rig):
        await rig.join(mode="realtime")
        await rig.npc.set_persona(SPANISH)
        assert await rig.turn("donde estoy?")
        settings = rig.cloud.sessions[-1].settings
        assert settings["audio"]["input"]["transcription"]["languages"] == ["es"]
        assert "Habla siempre en español" in settings["instructions"]
