from tests.support.cloud import Cloud
from tests.support.cloud.common import KEY
from tests.support.commands import run
from voice_npc.util.threads import run_in_thread


def findings(done):
    assert KEY not in done.stdout + done.stderr
    return {line[8:].partition(": ")[0]: line for line in done.stdout.splitlines()}


def test_it_says_where_local_models_run():
    done = run("doctor", VOICE_NPC_THREADS="3")
    assert "local models run on the CPU, with 3 threads" in findings(done)["device"]


def test_a_fresh_machine_is_told_what_will_be_fetched(tmp_path):
    done = run("doctor", VOICE_NPC_MODELS_DIR=str(tmp_path / "models"), OPENAI_API_KEY=KEY)
    assert done.returncode == 0 and not (tmp_path / "models").exists()
    assert "will be fetched" in findings(done)["llm local"] and "--llm openai" in findings(done)["keys"]


def test_a_model_that_only_reasons_is_a_problem():
    with run_in_thread(cloud := Cloud(reply="<think>Let me see. Well, now")):
        done = run("doctor", "--llm", "openai:llama3.2", **cloud.environment)
    assert done.returncode == 1 and "whole reply on reasoning" in findings(done)["llm openai:llama3.2"]


def test_each_provider_is_tried_and_each_problem_has_its_remedy():
    with run_in_thread(cloud := Cloud()):
        options = ("--stt", "deepgram", "--tts", "deepgram", "--llm", "openai,claude,ollama:missing,nim")
        done = run("doctor", *options, **cloud.environment | {"ANTHROPIC_API_KEY": "wrong", "NVIDIA_NIM_API_KEY": ""})
        realtime = run("doctor", "--mode", "realtime", **cloud.environment)
    found = findings(done)
    assert done.returncode == 1 and all(
        found[name].startswith("ok") for name in ("stt deepgram", "llm openai", "tts deepgram")
    )
    assert "Check ANTHROPIC_API_KEY" in found["llm claude"] and "needs NVIDIA_NIM_API_KEY" in found["llm nim"]
    assert "ollama pull missing" in found["llm ollama:missing"]
    assert realtime.returncode == 0 and findings(realtime)["realtime"].startswith("ok")
