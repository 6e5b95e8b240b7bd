import subprocess
import tempfile
from pathlib import Path

from tests.frameworks import records

ROOT = Path(__file__).parents[3]


def ask(framework, calls):
    """The real framework's result for each call, from its own environment."""
    python = ROOT / f".venv-{framework.replace('keras', 'tensorflow')}" / "bin" / "python"
    with tempfile.TemporaryDirectory() as folder:
        questions, answers = Path(folder, "calls"), Path(folder, "results")
        questions.write_text("".join(records.dumps(call) + "\n" for call in calls))
        answers.touch()
        command = [python, "-m", "tests.frameworks.live.runner", framework, questions, answers]
        while len(answers.read_text().splitlines()) < len(calls):
            run = subprocess.run(
                command, cwd=ROOT, capture_output=True, text=True, errors="replace"
            )
            assert "started" in run.stdout and run.returncode <= 0, run.stderr[-2000:]
            if len(answers.read_text().splitlines()) < len(calls):
                with answers.open("a") as file:
                    print(records.dumps({"error": "The process died.", "died": True}), file=file)
        return list(map(records.loads, answers.read_text().splitlines()))
