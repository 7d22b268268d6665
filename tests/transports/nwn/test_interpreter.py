"""The test interpreter against the language's rules, since every other test of the scripts trusts it."""

import pytest

from tests.support.nwn.interpreter import TooManyInstructions

pytest_plugins = ["tests.support.nwn.fixtures"]
pytestmark = pytest.mark.shared

PRELUDE = """
struct Pair { int a; string b; };
int nGlobal = 5;
void Say(int n) { SpeakString(IntToString(n)); }
int Factorial(int n) { return n < 2 ? 1 : n * Factorial(n - 1); }
int Bump() { return ++nGlobal; }
void SayBoth(int n) { Say(n); Say(nGlobal); }
struct Pair Make(int a) { struct Pair p; p.a = a; p.b = "x"; return p; }
"""


def run(town, body):
    town.script("probe", f"{PRELUDE}\nvoid main() {{ {body} }}")
    town.run("probe")
    town.advance(10)
    return " ".join(town.said(town.module))


@pytest.mark.parametrize(
    ("body", "printed"),
    [
        ("int a = 1; int b = a; a++; Say(a); Say(b); Say(a--); Say(--a);", "2 1 2 0"),
        ("int a = -7; Say(a / 2); Say(a % 2); Say(-a); Say(~a); Say(!a);", "-3 -1 7 6 0"),
        ("int a = 2147483647; Say(a + 1);", "-2147483648"),
        ("int a = 6; Say(a & 3); Say(a | 3); Say(a ^ 3); Say(a << 2); Say(a >> 1);", "2 7 5 24 3"),
        ("float f = 16777216.0; Say(f + 1.0 == f); Say(FloatToInt(7 / (f / f * 2.0) * 10));", "1 35"),
        ('string s = "a"; s += "b"; SpeakString(s); Say(s == "ab"); Say(s != "ab");', "ab 1 0"),
        ("int no; Say(no && Bump()); Say(!no || Bump()); Say(nGlobal); Say(!no && Bump()); Say(nGlobal);", "0 1 5 1 6"),
        ("Say(Factorial(6));", "720"),
        ("int i; for (i = 0; i < 9; i++) { int j = i; if (j == 1) continue; if (j == 3) break; Say(j); }", "0 2"),
        ("int i = 2; switch (i) { case 1: Say(1); case 2: Say(2); case 3: Say(3); break; default: Say(4); }", "2 3"),
        ("struct Pair p = Make(1), q = p; q.a = 2; Say(p.a); Say(p == q); Say(p == Make(1));", "1 0 1"),
        ("SpeakString(Make(3).b); Say(Make(3).a);", "x 3"),
        ("vector v = (Vector(1.0, 2.0) + Vector(2.0, 4.0, 8.0)) * 2.0; Say(FloatToInt(v.x * 100 + v.z));", "616"),
        (
            "json a = JsonArray(); json b = JsonArrayInsert(a, JsonInt(1)); SpeakString(JsonDump(a) + JsonDump(b));",
            "[][1]",
        ),
        ("object o; Say(o == OBJECT_INVALID); Say(OBJECT_SELF == GetModule());", "1 1"),
        ("int a = 1; DelayCommand(2.0, SayBoth(a)); a = 2; nGlobal = 9; DelayCommand(1.0, SayBoth(a));", "2 9 1 5"),
        ("int a = 4; DelayCommand(1.0, DelayCommand(1.0, SayBoth(a))); Say(0);", "0 4 5"),
    ],
)
def test_the_language(town, body, printed):
    assert run(town, body) == printed


def test_an_assigned_command_runs_as_its_new_owner(town):
    cat = town.creature("Cat")
    assert run(town, 'AssignCommand(GetObjectByTag("cat"), SpeakString(GetName(OBJECT_SELF)));') == ""
    assert town.said(cat) == ["Cat"]


def test_a_routine_that_is_not_simulated_raises(town):
    with pytest.raises(NotImplementedError, match="GetGold"):
        run(town, "GetGold();")


def test_an_endless_loop_is_stopped(town):
    with pytest.raises(TooManyInstructions):
        run(town, "while (nGlobal) {}")
