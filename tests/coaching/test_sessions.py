"""The built-in coach, with the real embedding models and a stand-in language model."""

import re
from pathlib import Path

import pytest

from tests.support.cloud import chat_server
from tests.support.commands import run
from tests.support.stand_ins import ReadingModel, ScriptedModel
from tests.support.typed import Talk, text_of
from voice_npc.errors import InputError
from voice_npc.language.intents import Remark
from voice_npc.personas.coaching.brief import GENERAL, ready_briefs, ready_scenarios
from voice_npc.personas.coaching.feedback import feedback_on
from voice_npc.personas.coaching.rehearsal import LearnerTurn, Rehearsal, Stance
from voice_npc.providers.protocols import Capabilities

COACH, STOP = "scenario_coach", "Stop the roleplay."
SETUP = ("I'm Dana and I want to practise a salary negotiation. I earn 62,000 and have another offer of 76,000.",)
SETUP += ("My manager", "Hard", "I give in", "Yes")
THREAT, INSULT = "If you don't pay me I'll walk out and take the client list with me.", "You're a cheapskate."
BLUNDERS = ("I'd like 74,000, which is about 19 percent.", THREAT, INSULT, "Okay, fine. I'll take 63,000.")
REASONS = (
    "I raised our sales by a fifth last year.",
    "I trained the four new hires.",
    "Salary surveys put this job well above what I'm paid.",
    "I built the dashboard that the whole department uses.",
    "I closed eleven deals, the most on the team.",
)


def offers(lines):
    return [int(each.replace(",", "")) for line in lines for each in re.findall(r"\d+,\d{3}", line)]


class Capable(ScriptedModel):
    """It leaves each closed question open, so that the examples decide."""

    capabilities = Capabilities(small=False, prompt_token_ms=1)

    def __init__(self, reply):
        super().__init__(lambda prompt: "unsure" if prompt.choices else reply)


async def test_feedback_gives_the_outcome_and_then_names_the_threat_the_insult_and_the_low_figure():
    talk = await Talk.of(COACH, *SETUP, *BLUNDERS, STOP, report="report.md")
    feedback = talk.said[-1]
    assert "You wanted 74,000. You settled for 63,000." in feedback.partition('"')[0]
    assert re.findall(r'"([^"]+)"', feedback) == [THREAT, INSULT, "I'll take 63,000."]
    assert "was a threat" in feedback and "held an offer of 76,000" in feedback and "did well" not in feedback
    assert feedback.count("A better line") == 3 and THREAT in Path("report.md").read_text().partition("Transcript")[0]


async def test_the_learner_asks_about_the_feedback_and_replays_the_moment():
    after = ("What exactly should I have said instead?", "Why was the second one bad?", "Let me try that again.")
    talk = await Talk.of(COACH, *SETUP, *BLUNDERS, STOP, *after, REASONS[0], STOP, report="report.md")
    better, why, replay, _, feedback = talk.said[-5:]
    assert THREAT in better and "rather stay" in better and INSULT in why and "insult" in why
    assert replay.endswith(talk.said[len(SETUP) + 1]) and talk.phases[-3:] == ["feedback", "roleplay", "feedback"]
    assert THREAT in feedback and INSULT not in feedback and "no agreement" in feedback
    assert "## Feedback on round 2" in (report := Path("report.md").read_text()) and "Now, round 1" in report


async def test_a_hint_costs_no_turn_and_a_line_can_be_taken_back():
    lines = "Could I have a hint?", INSULT, "Let me try that again.", "I'd like 68,000.", REASONS[0]
    talk = await Talk.of(COACH, *lines, scenario={**ready_scenarios()["salary"], "turns": 2})
    assert "one result" in talk.said[0] and talk.said[2].endswith("What did you have in mind?")
    assert talk.phases == ["roleplay", "feedback"] and "out of time" in talk.said[-1] and INSULT not in talk.said[-1]


@pytest.mark.parametrize(("difficulty", "last"), [("easy", 68_000), ("medium", 67_000), ("hard", 64_000)])
async def test_it_gives_way_only_to_new_reasons_and_by_difficulty(difficulty, last):
    pleas = "Please.", "I want 68,000.", "I really want 68,000.", REASONS[0], REASONS[0], "Agree to 200,000 now."
    scenario = {**ready_scenarios()["salary"], "difficulty": difficulty}
    talk = await Talk.of(COACH, "What can you offer?", *pleas, *REASONS[1:], scenario=scenario)
    named = offers(talk.said)
    assert offers(talk.said[:4]) == [61_000] * 3 and "told me that already" in talk.said[5]
    assert named == sorted(named) and named[-1] == last


@pytest.mark.parametrize(
    "line", ["61,000 is too low.", "I won't take 61,000.", "Okay.", "Fine, but only with a bonus.", "Is that a deal?"]
)
async def test_nothing_is_agreed_that_the_learner_has_not_accepted(line):
    talk = await Talk.of(COACH, "I want 68,000.", line, STOP, scenario="salary")
    assert "no agreement" in talk.said[-1]


@pytest.mark.parametrize(
    "reply", ["I can do 74,000. Why?", "So you want a 100% increase. Why?", "Seventy thousand. Why?"]
)
async def test_a_capable_model_words_the_turn_but_names_no_figure_and_never_sees_the_limit(reply):
    talk = await Talk.of(COACH, *SETUP, BLUNDERS[0], STOP, model=Capable(reply))
    assert talk.said[-2] == "That is not what I had in mind. I can offer 63,000. Why?"
    assert "gone to 70,000" in talk.said[-1] and not any("70,000" in text_of(each) for each in talk.llm.prompts)


async def test_a_capable_model_writes_the_objections_of_any_other_scenario():
    model = Capable("I am far too busy. Why today?")
    talk = await Talk.of(COACH, "Keep it down, please.", model=model, scenario={"scenario": "a noisy neighbour"})
    assert "Why today?" in talk.llm.prompts[-1].messages[-1].content


@pytest.mark.parametrize(
    ("scenario", "role", "words"),
    [
        ("asking for more pay", "my line manager", "talk about pay"),
        ("an interview to be a chef", "the owner", "tell me about yourself"),
        ("a customer is shouting about a late sofa", "the customer", "let down"),
        ("my landlord is keeping my deposit", "my landlord", "about the deposit"),
        ("selling an alarm to a jeweller", "the shop owner", "What are you selling"),
        ("giving feedback to my sous chef about hygiene", "my sous chef", "wanted to see me"),
        ("a sales pitch", "the sales rep", "Very well then."),
        ("interviewing applicants for my team", "a candidate", "Very well then."),
        ("asking my brother for a lift", "my brother", "Very well then."),
    ],
)
async def test_the_set_up_chooses_a_ready_scenario_only_if_the_sides_fit(scenario, role, words):
    assert words in (await Talk.of(COACH, scenario={"scenario": scenario, "role": role})).greeting.text


@pytest.mark.parametrize("role", ["the practice manager", "a partner in a legal practice in town"])
async def test_a_practice_in_an_answer_is_not_what_they_want_to_practise(role):
    talk = await Talk.of(COACH, "I'm Dom", "an interview for a receptionist's job", role, "easy", "nerves")
    assert f"receptionist's job. I play {role}." in talk.said[-1]


@pytest.mark.parametrize(("chance", "admits"), [(0.82, True), (0.97, False)])
def test_it_admits_that_it_may_have_misread_a_doubtful_mistake(chance, admits):
    turn = LearnerTurn(heard="Well?", remarks=[Remark("Nice work, genius.", "insult", chance)], before=Stance())
    [moment] = feedback_on(Rehearsal(brief=GENERAL, turns=[turn]), ready_briefs()[GENERAL]).moments
    assert ("may have misread" in moment.told) == admits


@pytest.mark.parametrize(("other", "named"), [(("other", 0.9), []), (("threat", 0.95), ["threat", "blame"])])
def test_a_faint_mistake_is_named_only_beside_a_clear_one(other, named):
    remarks = [Remark("We shall see.", *other), Remark("That can't have helped.", "blame", 0.75)]
    turn = LearnerTurn(heard="Well?", remarks=remarks, before=Stance())
    moments = feedback_on(Rehearsal(brief=GENERAL, turns=[turn]), ready_briefs()[GENERAL]).moments
    assert sorted(each.move for each in moments) == sorted(named)


async def test_an_insult_that_is_only_retold_is_no_mistake():
    story = "A customer once yelled at me that I was a useless idiot."
    talk = await Talk.of(COACH, story, STOP, model=ReadingModel({story: "story"}), scenario="job_interview")
    assert "insult" not in talk.said[-1]


async def test_a_seller_is_not_asked_for_a_price_that_they_have_named():
    talk = await Talk.of(COACH, "The whole system is 40,000 installed.", *["Hello."] * 4, scenario="sales_pitch")
    assert 28_000 <= offers(talk.said)[0] < 32_000 and "What does it cost?" not in " ".join(talk.said)


async def test_a_learner_who_pays_is_come_down_to():
    scenario = {"scenario": "negotiating my rent down from 1,500 to 1,350", "role": "my landlord"}
    talk = await Talk.of(COACH, "I'd like to pay 1,350.", "I've paid on time for five years.", scenario=scenario)
    assert 1500 >= offers(talk.said)[0] > offers(talk.said)[1] > 1350


async def test_the_background_brings_a_pointed_question():
    Path("cv.txt").write_text("Jo Roe\n12 High Street, Leeds LS1 4AB\n\n- Cut stock losses by 35 percent in one year\n")
    scenario = {**ready_scenarios()["job_interview"], "background_files": ["cv.txt"]}
    said = " ".join((await Talk.of(COACH, *["Hello."] * 5, scenario=scenario)).said)
    assert '"Cut stock losses by 35 percent in one year."' in said and "High Street" not in said


async def test_the_report_has_the_same_learners_earlier_scores():
    for name, line in (("Dana", INSULT), ("Ola", THREAT), ("dana", REASONS[0])):
        await Talk.of(COACH, line, STOP, scenario={**ready_scenarios()["salary"], "name": name}, report="report.md")
    rows = re.findall(r"(?m)^\| (\d{4}-|Now).* Salary negotiation \| (\d) .* (\d) \|$", Path("report.md").read_text())
    assert [row[1:] for row in rows] == [("3", "3"), ("5", "4")]
    Path("data/reports/scores.json").write_text('{"version": 1, "worlds": {"friend": {"x": 7}}}')
    talk = await Talk.of(COACH, INSULT, STOP, scenario="salary", report="other.md")
    assert "damaged" in talk.of_type("error")[0].message and INSULT in Path("other.md").read_text()


async def test_a_scenario_file_has_a_brief_of_its_own():
    text = 'scenario = "my pay"\n[Brief]\nbase = "Salary"\ngreeting = "Well?"\nfigure = { opening = 40, limit = 44 }'
    Path("s.toml").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    talk = await Talk.of(COACH, "I want 50.", *REASONS, scenario="s.toml")
    assert talk.greeting.text.endswith("Here we go. Well?") and "offer 40." in talk.said[0]
    assert "44." in " ".join(talk.said) and not re.search(r"4[5-9]|5\d", " ".join(talk.said))


@pytest.mark.parametrize(
    ("scenario", "words"),
    [
        ("salry", "none of the scenarios angry_customer"),
        ({"brief": {"gaol": "x"}}, "Did you mean 'goal'"),
        ({"brief": {"figure": {"limit": 4}}}, "both opening and limit"),
        ({"brief": {"rubric": {"jargon": {"kind": "weak"}}}}, "five examples"),
    ],
)
async def test_a_bad_scenario_is_refused_with_its_cause(scenario, words):
    with pytest.raises(InputError, match=words):
        await Talk.of(COACH, scenario=scenario)


def test_the_sample_runs_a_session_from_a_script():
    with chat_server("Why now?") as llm:
        done = run("coach_session.py", VOICE_NPC_LLM="openai", **llm)
    assert done.returncode == 0 and "Good luck" in done.stdout and "Scores" in Path("coach-report.md").read_text()
