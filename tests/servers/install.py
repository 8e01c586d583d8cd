"""Finds the servers' programs, and installs those that are missing."""

import fcntl
import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

CACHE = Path(__file__).parents[2] / ".cache"
KAFKA_VERSION = "4.4.0"

_POM = f"""<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>starcast</groupId><artifactId>broker</artifactId><version>0</version>
  <dependencies><dependency>
    <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId>
    <version>{KAFKA_VERSION}</version>
  </dependency></dependencies>
</project>"""


class NoServer(Exception):
    pass


def _one_at_a_time(find):
    """Test processes that run side by side share the cache."""

    @functools.wraps(find)
    def locked():
        CACHE.mkdir(exist_ok=True)
        with (CACHE / "install.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            return find()

    return locked


@_one_at_a_time
def redis_server():
    return _program("redis-server", conda=["redis-server>=7"], debian=["redis-server"])


@_one_at_a_time
def java():
    return _program("java", conda=["openjdk=25"], debian=["default-jre-headless"])


@_one_at_a_time
def kafka_classpath():
    folder = CACHE / f"kafka-{KAFKA_VERSION}"
    if not (folder / "complete").exists():
        mvn = _program("mvn", conda=["maven", "openjdk=25"], debian=["maven"])
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "pom.xml").write_text(_POM)
        fetch = [mvn, "-q", "-B", "-f", folder / "pom.xml", "dependency:copy-dependencies"]
        _install(f"Kafka {KAFKA_VERSION}", fetch, PATH=f"{Path(mvn).parent}:{os.environ['PATH']}")
        (folder / "complete").touch()
    return str(folder / "target" / "dependency" / "*")


@_one_at_a_time
def prometheus():
    """The server, and promtool, which conda-forge's build lacks.

    Debian's package is only unpacked: installing it would start a service.
    """
    folder, names = CACHE / "prometheus", ["prometheus", "promtool"]
    if all(found := list(map(shutil.which, names))):
        return found
    if not (folder / "complete").exists():
        if not shutil.which("apt-get"):
            raise NoServer("prometheus or promtool is missing: install both")
        if os.geteuid() == 0:
            _update_package_lists()
        folder.mkdir(exist_ok=True)
        unpack = 'cd "$0" && apt-get download -qq prometheus && dpkg -x *.deb . && rm *.deb'
        _install("prometheus", ["sh", "-c", unpack, folder])
        (folder / "complete").touch()
    return [folder / "usr" / "bin" / name for name in names]


@_one_at_a_time
def chromium():
    found = map(shutil.which, ["chromium-browser", "google-chrome"])
    return next(filter(None, found), None) or _program("chromium", None, debian=["chromium"])


def _program(name, conda, debian):
    prefix = CACHE / name
    if found := shutil.which(name) or shutil.which(name, path=prefix / "bin"):
        return found
    manager = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
    if manager and conda:
        channel = ["--override-channels", "-c", "conda-forge"]
        _install(name, [manager, "create", "-q", "-y", "-p", prefix, *channel, *conda])
    elif shutil.which("apt-get") and os.geteuid() == 0:
        _update_package_lists()
        install = ["apt-get", "install", "-qq", "-y", "--no-install-recommends"]
        _install(name, [*install, *debian], DEBIAN_FRONTEND="noninteractive")
    else:
        raise NoServer(f"{name} is missing: install it{', or micromamba' * bool(conda)}")
    return shutil.which(name, path=prefix / "bin") or shutil.which(name)


@functools.cache
def _update_package_lists():
    _install("package lists", ["apt-get", "update", "-qq"])


def _install(what, command, **environment):
    print(f"installing {what}", file=sys.stderr)
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        raise NoServer(f"could not install {what}:\n{(done.stdout + done.stderr)[-2000:]}")
