"""The reading model's impressions, which tell how a sentence comes across."""

from benchmarks.impressions import shipped_examples
from voice_npc.dialogue import impressions
from voice_npc.dialogue.classifier import Classes, Classifier, Label
from voice_npc.providers.local.embeddings import Embedder
from voice_npc.providers.local.reader import Reader
from voice_npc.settings import load_settings


def test_every_example_has_been_read_ahead():
    for recipe, aspects in shipped_examples().items():
        texts = {(aspect, text) for aspect, classes in aspects.items() for each in classes for text in each.examples}
        keys = {aspect.key_of(text) for aspect, text in texts}
        assert set(impressions.shipped(recipe.name)) == keys, "Run `python -m benchmarks.impressions`."
        assert len(keys) == len(texts)


async def test_they_tell_manner_where_embeddings_go_by_the_subject():
    kind = Label("kind", "", ("Your soup is wonderful.", "I adore this soup.", "Thank you for the lovely soup."))
    rude = Label("rude", "", ("Your report is rubbish.", "I loathe this report.", "What a stupid report."))
    classes, lines = Classes("manner", "", (kind, rude)), ["Your soup is revolting."]
    embedder, reader = Embedder(load_settings()), Reader(load_settings())
    await reader.open()
    classifier = Classifier(embedder, None)
    [by_subject] = await classifier.odds(classes, lines)
    [by_both] = await classifier.odds(classes, lines, impressions.Impressions(reader, impressions.ATTITUDE))
    await reader.close()
    await embedder.close()
    assert by_subject["rude"] < 0.5 < by_both["rude"]
