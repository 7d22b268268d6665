"""The reading model's impressions, which tell how a sentence comes across."""

from voice_npc.dialogue import impressions
from voice_npc.dialogue.classifier import Classes, Classifier, Label
from voice_npc.personas.coaching.brief import ready_briefs
from voice_npc.providers.local.catalog import LARGE_READER
from voice_npc.providers.local.embeddings import Embedder
from voice_npc.providers.local.reader import Reader
from voice_npc.settings import load_settings


def test_every_example_of_the_coach_has_been_read_ahead():
    moves = (move for brief in ready_briefs().values() for move in brief.rubric.values())
    examples = {example for move in moves for example in move.examples}
    shipped = impressions.shipped(LARGE_READER.name)
    assert len(shipped) == len(examples), "Run `python -m benchmarks.coach.read`."
    assert set(shipped) == set(map(impressions.key_of, examples))


async def test_they_tell_manner_where_embeddings_go_by_the_subject():
    kind = Label("kind", "", ("Your soup is wonderful.", "I adore this soup.", "Thank you for the lovely soup."))
    rude = Label("rude", "", ("Your report is rubbish.", "I loathe this report.", "What a stupid report."))
    classes, lines = Classes("manner", "", (kind, rude)), ["Your soup is revolting."]
    embedder, reader = Embedder(load_settings()), Reader(load_settings())
    await reader.open()
    classifier = Classifier(embedder, None)
    [by_subject] = await classifier.odds(classes, lines)
    [by_both] = await classifier.odds(classes, lines, impressions.Impressions(reader, lambda: True))
    await reader.close()
    await embedder.close()
    assert by_subject["rude"] < 0.5 < by_both["rude"]
