import pytest

import dasknet
from dasknet.simulate.time_course import simulate_time_course


@pytest.fixture(scope="session")
def course(tmp_path_factory):
    """The folder of a simulated time course, and the options that analyse it."""
    folder = tmp_path_factory.mktemp("course")
    return folder, simulate_time_course(folder)


@pytest.fixture(scope="session")
def study(course, tmp_path_factory):
    return dasknet.infer_network(**course[1], out=tmp_path_factory.mktemp("study"), min_probability=0, quiet=True)
