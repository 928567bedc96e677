"""Runs CMake, the compilers and what they make, as a user of the project would."""
import os
import pathlib
import subprocess

SOURCE = pathlib.Path(__file__).resolve().parents[2]
PROGRAMS = pathlib.Path(os.environ["LOCKSTEPD"]).parent
CMAKE = os.environ["CMAKE"]
SANITIZE = os.environ["SANITIZE"].split()


def run(*arguments, **environment):
    """Returns standard output. Any status but 0 fails the test."""
    words = [str(argument) for argument in arguments]
    variables = {**os.environ, "DESTDIR": "", **{key: str(value) for key, value in environment.items()}}
    result = subprocess.run(words, env=variables, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert result.returncode == 0, f"status {result.returncode} from {words}:\n{result.stdout}{result.stderr}"
    return result.stdout


def packages(list_name):
    return run("bash", "-c", f'source "$0" && echo "${{{list_name}[@]}}"', SOURCE / ".ci/packages.sh").split()


def install(prefix, *components, **environment):
    """By component, so that the install_manifest.txt of a real installation is left alone."""
    for component in components:
        run(CMAKE, "--install", os.environ["BUILD_DIR"], "--prefix", prefix, "--component", component,
            **environment)


def build(source, folder, *options, **environment):
    flags = " ".join(SANITIZE)
    run(CMAKE, "-S", source, "-B", folder, *options, CFLAGS=flags, CXXFLAGS=flags, **environment)
    run(CMAKE, "--build", folder, **environment)
    return folder
