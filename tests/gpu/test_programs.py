"""Programs written for a GPU, run as they are. Those in programs/ make their own assertions.

Where a GPU works, they run on it, which holds the fallback to the real thing.
"""

import textwrap
from pathlib import Path

import pytest

pytestmark = pytest.mark.exhaustive  # each starts a Python. `make test-cuda` runs them too.

PROGRAMS = sorted(Path(__file__).with_name("programs").glob("*.py"))
NO_GPU = {"CUDA_VISIBLE_DEVICES": "", "POOLEDU_REQUIRE_GPU": "0"}
IMPORTS = "import sys\nimport numpy as np\nfrom numba import cuda\n"
RACE = """
    @cuda.jit
    def count(total):
        total[0] += 1

    count[1, 1](np.zeros(1))
    count[1, 2](np.zeros(1))
"""


@pytest.fixture
def run(python, tmp_path):
    def run(body, *options, arguments=(), **env):
        script = tmp_path / "my program.py"
        script.write_text(IMPORTS + textwrap.dedent(body), encoding="utf-8")
        return python("-m", "pooledu", "run", *options, script, *arguments, **NO_GPU | env)

    return run


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_a_program_runs_unmodified(python, program):
    result = python("-m", "pooledu", "run", program)
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("pooledu: CUDA kernels run on") == 1


def test_a_script_gets_its_name_arguments_neighbours_and_exit_status(run, tmp_path):
    (tmp_path / "neighbour.py").write_text("STATUS = 7")
    body = "import neighbour; print(__name__, sys.argv[1:]); sys.exit(neighbour.STATUS)"
    result = run(body, arguments=["--trace", "-h", "two words"])
    assert (result.returncode, result.stdout) == (7, "__main__ ['--trace', '-h', 'two words']\n")


def test_trace_names_each_launchs_hazards_and_fails(run):
    result = run(RACE, "--trace")
    first, second, *details, summary = result.stdout.splitlines()
    assert first == "pooledu: launch 1, of count: no hazards."
    assert second.startswith("pooledu: launch 2, of count: hazards") and "line 7" in str(details)
    assert summary.endswith("2. With hazards: 1.") and result.returncode == 1


def test_trace_passes_a_sound_program(python):
    result = python("-m", "pooledu", "run", "--trace", PROGRAMS[0])
    assert result.returncode == 0 and result.stdout.endswith("With hazards: 0.\n")


def test_trace_says_where_it_cannot_rule_out_a_missing_wait(run):
    body = """
        host, stream = %s, cuda.stream()
        cuda.to_device(np.ones(2), stream).copy_to_host(host, stream)
        print(np.array(host))
        stream.synchronize()
    """
    pinned, plain = (run(body % host, "--trace") for host in ("cuda.pinned_array(2)", "np.ones(2)"))
    assert "[nan nan]" in pinned.stdout and "cannot rule one out" in pinned.stderr
    assert "[1. 1.]" in plain.stdout and "cannot rule" not in plain.stderr


def test_trace_says_so_of_memory_that_is_pinned_for_a_while(run):
    body = """
        with cuda.pinned(host := np.zeros(2)):
            cuda.to_device(np.ones(2)).copy_to_host(host, stream := cuda.stream())
            print(host)
            stream.synchronize()
    """
    result = run(body, "--trace")
    assert "[nan nan]" in result.stdout and "cannot rule one out" in result.stderr


def test_a_traceback_is_the_scripts_own(run):
    result = run(RACE.replace("+= 1", "= cuda.gird(1)"))
    files = [line for line in result.stderr.splitlines() if line.startswith("  File")]
    assert result.returncode == 1 and "Did you mean cuda.grid?" in result.stderr
    assert "my program.py" in files[0] and len(files) <= 2


@pytest.mark.parametrize(
    "body",
    [
        "cuda.cudadrv.devices.get_context()",
        "cuda.jit('void(f4)')(idle).inspect_sass()",
        "cuda.jit((numba.types.CPointer(numba.uint8),))(idle)[1, 1](0)",
    ],
)
def test_what_is_not_served_says_so(run, body):
    result = run(f"import numba\ndef idle(x): pass\n{body}")
    assert result.returncode == 1 and "needs a real GPU" in result.stderr


def test_a_missing_decorator_is_named(run):
    assert "put @cuda.jit" in run(RACE.replace("@cuda.jit", "")).stderr


def test_ctrl_c_shows_the_readers_line(run):
    result = run("""
        import _thread, threading

        @cuda.jit
        def count(total):
            while total[0] >= 0:
                total[0] += 1

        count[1, 1](np.full(1, -1.0))
        threading.Timer(0.3, _thread.interrupt_main).start()
        count[1, 1](np.zeros(1))
    """)
    assert result.returncode == 130 and "count[1, 1](np.zeros(1))" in result.stderr
    assert result.stderr.count('  File "') <= 4


def test_trace_names_a_missing_wait_and_fails(run):
    body = RACE.replace("count[1, 2](np.zeros(1))", "count[1, 1](x := cuda.mapped_array(1)); x[0]")
    result = run(body, "--trace")
    assert result.returncode == 1 and "missing-wait: the host reads" in result.stdout


def test_a_required_gpu_is_not_replaced(run):
    result = run("print('ran')", POOLEDU_REQUIRE_GPU="1")
    assert (result.returncode, result.stdout) == (1, "") and "no GPU can be used" in result.stderr


def test_a_missing_script_is_named(python):
    result = python("-m", "pooledu", "run", "nowhere.py")
    assert result.returncode == 2 and "there is no file nowhere.py" in result.stderr


def test_the_example_of_enable_fallback(python):
    """It changes Numba for good, so it is skipped where the other docstrings are run."""
    script = """
import doctest
from pooledu.gpu import fallback
text = fallback.enable_fallback.__doc__.replace("+SKIP", "+ELLIPSIS")
example = doctest.DocTestParser().get_doctest(text, vars(fallback), "", None, None)
print(*doctest.DocTestRunner().run(example))
"""
    assert python("-c", script).stdout == "0 2\n"


def test_the_fallback_is_only_on_once_asked_for_and_never_beside_a_gpu(python):
    script = """
from numba import cuda
numbas = cuda.to_device
from pooledu import gpu
from pooledu.gpu import detect
print(cuda.to_device is numbas)
for on_gpu in (True, False):
    detect.status = lambda: gpu.Status(on_gpu, "pretend")
    gpu.enable_fallback()
    print(cuda.to_device is numbas)
"""
    assert python("-c", script, **NO_GPU).stdout.split() == ["True", "True", "False"]


def test_a_traced_program_does_not_take_the_emulator_for_a_gpu(python, tmp_path):
    script = tmp_path / "status.py"
    script.write_text("from pooledu import gpu\nprint(gpu.status())")
    plain, traced = python(script), python("-m", "pooledu", "run", "--trace", script)
    assert traced.stdout.startswith(plain.stdout) and "CUDA kernels run on" in plain.stdout
