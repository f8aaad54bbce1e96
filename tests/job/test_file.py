import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dasknet import InputError
from dasknet.job.file import read_job
from dasknet.job.steps import steps_of

MODULES = '[modules]\nexpression = "a.tsv"\nbinding = "a.tsv"\n'
SURVIVAL = '[[survival]]\ncohort = "a.tsv"\nclinical = "a.tsv"\n'
NETWORK = '[network]\nexpression = "a.tsv"\nsamples = "a.tsv"\nroot = "ER"\nannotation = "a.tsv"\n'
JOB = f'out = "résultats"  # C:\\mine\nseed = 3\n{MODULES}min-probability = 0.5\nmax_set_size = 2\n'


def steps(folder, text, encoding="utf-8", **overrides):
    (folder / "a.tsv").write_text("unread")
    (folder / "job.toml").write_bytes(text.encode(encoding))
    job = read_job(folder / "job.toml", overrides)
    return job, {step.name: step for step in steps_of(job, job.data)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_keys_and_paths_as_any_editor_saves_them(tmp_path, encoding, newline):
    job, found = steps(tmp_path, JOB.replace("\n", newline), encoding)
    settings = found["modules"].settings
    assert job.settings.out == str(tmp_path / "résultats")
    assert (settings.seed, settings.min_probability, settings.max_set_size) == (3, 0.5, 2)
    assert settings.expression.location == str(tmp_path / "a.tsv")


def test_options_replace_top_level_keys_and_start_from_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "here/inputs").mkdir(parents=True)
    (tmp_path / "here/inputs/a.tsv").write_text("unread")
    monkeypatch.chdir(tmp_path / "here")
    job, found = steps(tmp_path, f"{JOB}{SURVIVAL}name = 'x'\nseed = 9", out="other", seed=0, data="inputs")
    assert job.settings.out == str(tmp_path / "here/other")
    assert [step.settings.seed for step in found.values()] == [0, 9]
    assert found["modules"].settings.binding[0].location == str(tmp_path / "here/inputs/a.tsv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MODULES + "permutation = 5", r"\[modules\]: there is no key called permutation. Did you mean permutations"),
        (MODULES + "binding-scal = 'x'", "Did you mean binding-scale"),
        (MODULES + "workers = 2", "belongs above the first table"),
        (MODULES + "min_targets = 3\nmin-targets = 4", "set twice"),
        (MODULES + "permutations = 'many'", r"\[modules\]: `permutations`: should be a valid integer"),
        (MODULES.replace("modules", "Module"), r"no table called \[Module\]. Did you mean modules"),
        ("worker = 2\n" + MODULES, "Did you mean workers"),
        (MODULES + 'samples = "data\\table.tsv"', "line 5: write paths with /"),
        (MODULES + "samples = 'data\\table.tsv'", "is a Windows path"),
        (MODULES + 'samples = "C:\\\\data\\\\table.tsv"', "is a Windows path"),
        (MODULES + "samples = b.tsv", "straight quotes"),
        (MODULES + "samples = 'b.tsv'", r"\[modules\]: b.tsv: no such file"),
        (MODULES + "samples =\u00a0'a.tsv'", "non-breaking spaces"),
        (MODULES + MODULES, "double brackets"),
        (SURVIVAL + SURVIVAL, "number 2: its result.*would replace"),
        ("[peaks]\nreads = 'a.tsv'\n" + NETWORK, "chip sheet in place of reads"),
        ("[modules]\nexpression = 'a.tsv'", "binding"),
        ("data = '.'\n[simulate]\n" + MODULES, "set neither"),
        ("", "no analysis"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=f"job.toml.*{message}"):
        steps(tmp_path, f"out = 'study'\n{text}")


def test_sections_wait_only_for_what_they_do_not_name_themselves(tmp_path):
    feeders = "out = 's'\n[binding]\npromoters = 'a.tsv'\nmotifs = 'a.tsv'\n[peaks]\nchip = 'a.tsv'\n"
    fed = f"[modules]\nexpression = 'a.tsv'\n{NETWORK}{SURVIVAL}name = 'a'\n"
    own = f"{MODULES}{NETWORK}peak-matrix = 'a.tsv'\n{SURVIVAL}name = 'a'\nsignatures = 'a.tsv'"
    after = {name: step.after for name, step in steps(tmp_path, feeders + fed)[1].items() if step.after}
    assert after == {"modules": ("binding",), "network": ("peaks",), "survival.a": ("modules", "network")}
    assert not any(step.after for step in steps(tmp_path, feeders + own)[1].values())


VALUES = st.recursive(
    st.booleans() | st.integers(-5, 5000) | st.text("a.tsv/\\ ~\0", max_size=6), st.lists, max_leaves=3
)


@given(
    st.sampled_from(["out", "data", "scheduler", "seed", "modules", "simulate"]),
    st.sampled_from(["samples", "seed", "method", "level_thresholds"]),
    VALUES,
    VALUES,
)
def test_any_value_is_read_or_refused_in_plain_words(tmp_path_factory, top, key, first, second):
    for text in (f"{top} = {json.dumps(first)}\n{MODULES}", f"out = 's'\n{MODULES}{key} = {json.dumps(second)}"):
        with suppress(InputError):
            assert "modules" in steps(tmp_path_factory.mktemp("job"), text, **({} if top == "out" else {"out": "s"}))[1]
