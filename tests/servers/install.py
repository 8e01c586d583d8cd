"""Finds the servers' programs, and installs those that are missing."""

import fcntl
import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

CACHE = Path(__file__).parents[2] / ".cache"
KAFKA_VERSION = "4.1.1"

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
    return _program("java", conda=["openjdk=17"], debian=["default-jre-headless"])


@_one_at_a_time
def kafka_classpath():
    folder = CACHE / f"kafka-{KAFKA_VERSION}"
    if not (folder / "complete").exists():
        mvn = _program("mvn", conda=["maven", "openjdk=17"], debian=["maven"])
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "pom.xml").write_text(_POM)
        fetch = [mvn, "-q", "-B", "-f", folder / "pom.xml", "dependency:copy-dependencies"]
        _install(f"Kafka {KAFKA_VERSION}", fetch, PATH=f"{Path(mvn).parent}:{os.environ['PATH']}")
        (folder / "complete").touch()
    return str(folder / "target" / "dependency" / "*")


def _program(name, conda, debian):
    prefix = CACHE / name
    if found := shutil.which(name) or shutil.which(name, path=prefix / "bin"):
        return found
    if manager := shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda"):
        channel = ["--override-channels", "-c", "conda-forge"]
        _install(name, [manager, "create", "-q", "-y", "-p", prefix, *channel, *conda])
    elif shutil.which("apt-get") and os.geteuid() == 0:
        _install("package lists", ["apt-get", "update", "-qq"])
        _install(
            name, ["apt-get", "install", "-qq", "-y", *debian], DEBIAN_FRONTEND="noninteractive"
        )
    else:
        raise NoServer(f"{name} is missing: install it, micromamba or Docker")
    return shutil.which(name, path=prefix / "bin") or name


def _install(what, command, **environment):
    print(f"installing {what}", file=sys.stderr)
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        raise NoServer(f"could not install {what}:\n{(done.stdout + done.stderr)[-2000:]}")
