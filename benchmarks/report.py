"""Writing the report, and using it in a browser. Run: python -m benchmarks.report"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from selenium.webdriver.common.keys import Keys

from benchmarks.measure import DATA, dasknet, measure, show
from tests.report.browser import Browser
from tests.report.large import publish_large

# What a run pays: it has imported the libraries that read and write tables already.
_WRITE = """
import sys, time
import dasknet.store.tsv
from dasknet.report.file import write_report
from dasknet.store.study import Study
start, cpu = time.perf_counter(), time.process_time()
write_report(Study(sys.argv[1]))
print(time.perf_counter() - start, time.process_time() - cpu)
"""


def writing(study: Path) -> tuple[float, float]:
    done = subprocess.run([sys.executable, "-c", _WRITE, study], capture_output=True, check=True)
    seconds, cpu_seconds = map(float, done.stdout.split())
    return seconds, cpu_seconds


def write(label: str, study: Path, most_seconds: float | None = None) -> None:
    report = study / "report.html"
    report.unlink(missing_ok=True)
    seconds, cpu_seconds = writing(study)
    goal = (f"under {most_seconds} s", seconds < most_seconds) if most_seconds else ()
    show(f"{label}: added to a run", f"{seconds:.2f} s ({cpu_seconds:.2f} s of CPU)", *goal)
    show(f"{label}: added when nothing has changed", f"{writing(study)[0]:.3f} s")
    report.unlink()
    show(f"{label}: dasknet report", measure(sys.executable, "-m", "dasknet", "report", study))
    show(f"{label}: size", f"{report.stat().st_size / 1e6:.1f} MB", "under 15 MB", report.stat().st_size < 15e6)


def use(label: str, report: Path) -> None:
    browser = Browser()
    steps = {
        "opening, to the first figures": lambda: (browser.open(report), browser.show("ranking")),
        "drawing the rest": browser.show_all,
        "the next regulator": lambda: (browser.click("[title='Next regulator']"), browser.show("regulator")),
        "a key in the search of all edges": lambda: browser.find("#view-genes input").send_keys("7", Keys.NULL),
    }
    try:
        browser.open(report)  # A browser's first page also pays for starting it.
        for name, step in steps.items():
            start = time.perf_counter()
            step()
            show(f"{label}: {name}", f"{time.perf_counter() - start:.2f} s")
    finally:
        browser.driver.quit()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        yeast, large = Path(folder, "yeast"), Path(folder, "large")
        inputs = {"expression": "spellman_expression.tsv.gz", "binding": "lee_binding_pvalues.tsv.gz"}
        dasknet("modules", out=yeast, binding_scale="pvalue", **{k: DATA / "yeast" / v for k, v in inputs.items()})
        write("Yeast", yeast, 0.5)
        publish_large(large)
        write("800 regulators, 20,000 genes, 300 samples", large)
        use("800 regulators", large / "report.html")


if __name__ == "__main__":
    main()
