"""What each language's file makes the rules read and say."""

import asyncio
import re
import shutil
from pathlib import Path

import pytest

from voice_npc.errors import InputError
from voice_npc.language import calling, claims, languages, readers, trade, turn_ends, wording
from voice_npc.language.sentences import SentenceChunker
from voice_npc.language.spoken_forms import spoken_forms
from voice_npc.language.statements import statements_in

OTHERS = "es", "fr", "de"


@pytest.fixture
def own_file():
    def write(old, new):
        Path("languages").mkdir()
        text = (languages.BUILT_IN / "es.toml").read_text("utf-8")
        assert old in text
        Path("languages/GL.toml").write_bytes(text.replace(old, new).replace("\n", "\r\n").encode("utf-8-sig"))

    yield write
    languages.load.cache_clear()


def flat(table, above=""):
    for key, value in table.items():
        yield from flat(value, f"{above}{key}.") if isinstance(value, dict) else [(above + key, value)]


@pytest.mark.parametrize("code", OTHERS)
def test_every_pattern_compiles_and_every_line_has_its_placeholders(code):
    language, english = languages.load(code), dict(flat(languages.load("en").lines))
    assert all(language.compiled(f"${name}") for name in language.patterns)
    for key, line in flat(language.lines):
        assert line != english[key] or key == "several"
        if key not in ("recalled", "shop.unsure_line"):
            assert set(re.findall(r"{\w+}", line)) == set(re.findall(r"{\w+}", english[key])), key


@pytest.mark.parametrize(
    ("code", "yes", "no", "neither"),
    [
        ("es", ["Sí.", "si", "¡Trato hecho!", "Sí, por favor"], ["No, gracias."], ["¿Sí?", "si puedo", "Yes."]),
        ("fr", ["Oui !", "D’accord.", "oui merci", "ca marche"], ["Non merci."], ["Oui ?", "oui mais non"]),
        (
            "de",
            ["Ja, bitte.", "natuerlich", "Abgemacht!"],
            ["Nein, danke."],
            ["Ja?", "Na ja...", "ja wenn es billiger ist"],
        ),
    ],
)
def test_a_plain_answer_needs_no_model(code, yes, no, neither):
    with languages.speaking(code):
        assert [line for line in yes + no + neither if readers.is_bare_yes(line)] == yes
        assert [line for line in yes + no + neither if readers.is_bare_no(line)] == no


@pytest.mark.parametrize(
    ("code", "line", "item", "currency", "quantity", "offer"),
    [
        ("es", "dos habitaciones", "habitación", "reales", 2, None),
        ("es", "Te doy 8,50 € por una habitacion", "habitación", "euros", None, 8.5),
        ("es", "tres jarras de vino por cinco monedas", "jarra de vino", "reales", 3, 5),
        ("es", "1.200 reales por el caballo", "caballo", "reales", None, 1200),
        ("fr", "vingt et un écus pour l’épée", "épée", "écus", None, 21),
        ("fr", "deux chevaux", "cheval", "écus", 2, None),
        ("de", "ein Zimmer für zehn Taler", "Zimmer", "Taler", None, 10),
        ("es", "2 espadas a 10 monedas la unidad", "espada", "reales", 2, 20),
        ("fr", "je veux un bouclier neuf", "bouclier", "écus", None, None),
        ("de", "eine Münze für das Brot", "Brot", "Taler", None, 1),
        ("de", "dreimal Brot", "Brot", "Taler", 3, None),
        ("de", "drei Äpfel für 20 Goldstücke", "Apfel", "Gold", 3, 20),
        ("de", "drei Suppen", "Suppe", "Taler", 3, None),
        ("de", "das Zimmer für 9 Dollar", "Zimmer", "Taler", None, 0),
    ],
)
def test_goods_and_sums_are_read(code, line, item, currency, quantity, offer):
    with languages.speaking(code):
        wish = trade.read_shop(line, {item: ()}, currency)
    assert (wish.items, wish.quantity, wish.offer, wish.is_vague) == ((item,), quantity, offer, offer == 0)


@pytest.mark.parametrize(
    ("code", "question", "statement", "unfinished"),
    [
        ("es", "¿Dónde está el herrero?", "Busco al herrero.", "Quiero una sopa y."),
        ("fr", "Où est le forgeron ?", "Je cherche le forgeron.", "Je voudrais une soupe et."),
        ("de", "Wo ist der Schmied?", "Ich suche den Schmied.", "Ich hätte gern einen."),
    ],
)
def test_the_end_of_a_turn_is_told_by_its_own_words(code, question, statement, unfinished):
    assert turn_ends.wait_after(unfinished) == turn_ends.AFTER_STATEMENT_S
    with languages.speaking(code):
        waits = list(map(turn_ends.wait_after, (question, statement, unfinished)))
    assert waits == [turn_ends.AFTER_QUESTION_S, turn_ends.AFTER_STATEMENT_S, turn_ends.AFTER_UNFINISHED_S]


@pytest.mark.parametrize(
    ("code", "sentences"),
    [
        ("es", ["Pregunta a la Sra. Ortiz.", "¿La conoces?", "¡Vive aquí!"]),
        ("fr", ["Demandez à M. Dupont.", "Vous le connaissez ?", "Il habite ici."]),
        ("de", ["Am 3. Mai kommt Karl IV. Von Luxemburg.", "Es gibt z. B. Suppe.", "Sie kostet 5.", "Danke."]),
    ],
)
def test_sentences_are_cut_where_they_end(code, sentences):
    with languages.speaking(code):
        chunker = SentenceChunker()
        assert [each for letter in " ".join(sentences) + "\n" for each in chunker.push(letter)] == sentences


@pytest.mark.parametrize(
    ("code", "written", "said"),
    [
        ("es", "¿A las 8:00 o a las 8:30?", "¿A las 8 o a las 8 y 30?"),
        ("es", "Carlos III pagó 12,50 € por 3 km.", "Carlos tercero pagó 12 euros con 50 por 3 kilómetros."),
        ("fr", "Louis XIV arrive à 8h30 avec 49,95€.", "Louis 14 arrive à 8 heures 30 avec 49 euros 95."),
        ("de", "Karl IV. kam um 8:30 Uhr im Jahr 1492.", "Karl der Vierte. kam um 8 Uhr 30 im Jahr 14 hundert 92."),
        ("de", "Ein X kostet 3,00 €.", "Ein X kostet 3 Euro."),
        ("it", "Carlo III costa $5.", "Carlo III costa $5."),
    ],
)
def test_written_forms_are_said_in_the_language(code, written, said):
    with languages.speaking(code):
        forms = spoken_forms(written)
    assert [" ".join(each) for each in zip(*forms, strict=True)] == [written, said]


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("es", "Hola, me llamo Ana y vivo en Soria."),
        ("fr", "Bonjour, je m’appelle Ana et j'habite à Dijon."),
        ("de", "Hallo, ich heisse Ana und ich wohne in Ulm."),
    ],
)
def test_facts_are_picked_out(code, line):
    with languages.speaking(code):
        assert [(each.kind, each.is_plain) for each in statements_in(line, "")] == [("name", True), ("home", True)]


@pytest.mark.parametrize(
    ("code", "item", "named", "unnamed"),
    [
        ("es", "té", "un té", "te lo compro"),
        ("de", "Ei", "zwei Eier", "ein Brot"),
        ("fr", "épée", "l'epee", "pas l'épée"),
    ],
)
def test_goods_are_named_only_where_they_are_meant(code, item, named, unnamed):
    with languages.speaking(code):
        assert [trade.read_shop(line, {item: ()}, "x").items for line in (named, unnamed)] == [(item,), ()]


def test_a_percentage_is_no_bid_and_a_roundabout_no_is_a_no():
    with languages.speaking("es"):
        wish = trade.read_shop("la espada con un diez por ciento menos", {"espada": ()}, "reales")
        assert (wish.offer, wish.haggles, wording.agrees("claro que no")) == (None, True, False)


@pytest.mark.parametrize(
    ("code", "line"), [("fr", "Je suis d'accord."), ("de", "Ich bin Schmied."), ("de", "Ich töte dich nicht.")]
)
def test_no_origin_name_or_insult_is_taken_from_other_words(code, line):
    with languages.speaking(code):
        assert not {each.kind for each in statements_in(line, "")} & {"origin", "name", "insult"}


def test_a_german_noun_is_not_taken_for_an_invented_name():
    with languages.speaking("de"):
        assert claims.names("Die Suppe kocht unsere Köchin, sie heißt Greta.") == {wording.stem("greta")}


def test_a_name_is_called_after_the_languages_own_greeting():
    line, names = "oye Inés dónde está Lucía", (("1", "Inés"), ("2", "Lucía"))
    assert not calling.called(line, names)
    with languages.speaking("es"):
        assert calling.called(line, names) == {"1"}


async def test_tasks_keep_their_own_language():
    async def line_in(code):
        with languages.speaking(code):
            await asyncio.sleep(0)
            return await asyncio.to_thread(languages.line, "persona.greeting")

    assert await asyncio.gather(*map(line_in, ("es-MX", "de", "en"))) == ["Hola.", "Hallo.", "Hello."]


def test_a_fifth_language_needs_only_a_file(own_file):
    own_file("plain_no = 'no|", "plain_no = 'non|")
    with languages.speaking("gl"):
        assert readers.is_bare_no("Non.") and languages.current().has_file
    shutil.rmtree("languages")
    languages.load.cache_clear()
    assert not languages.load("gl").has_file


@pytest.mark.parametrize("key", ["private", "acknowledgement"])
def test_a_language_file_without_the_optional_lines_uses_others_of_its_own(own_file, key):
    own_file(f"\n{key} = ", "\n# ")
    own = languages.load("gl")
    assert (own.lists["private"] == own.lists["unknown"]) == (key == "private")
    assert (own.lines["acknowledgement"] == own.lines["agreement"]) == (key == "acknowledgement")


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("plain_no =", "plain_non =", "unknown key 'patterns.plain_non'. Did you mean 'plain_no'"),
        ('sold_line = "', '# "', "'lines.shop.sold_line' is missing"),
        ("plain_no = 'no|", "plain_no = '(no|", "patterns.plain_no is not a valid pattern"),
    ],
)
def test_a_fault_in_a_language_file_is_named(own_file, old, new, fault):
    own_file(old, new)
    with pytest.raises(InputError, match=fault):
        languages.load("gl")


def test_goods_may_be_turned_down_by_a_no_that_follows_them():
    with languages.speaking("es"):
        assert trade.read_shop("la sopa no, el pan", {"sopa": (), "pan": ()}, "euros").items == ("pan",)
