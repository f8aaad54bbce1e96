"""Studies that hold given results, for testing what reads them."""

from dasknet.results import Results
from dasknet.store.results import Result, publish
from dasknet.store.study import Study


def publish_tables(folder, analysis, details=None, matrices=None, **tables):
    study = Study(str(folder))
    result = Result(tables=tables, details=details or {}, matrices=matrices or {}, findings=["=Found."])
    with study.writing():
        publish(study, analysis, result, {"reads": {}, "notes": [], "settings": {}, "inputs": {}, "versions": {}})
    return Results(study)
