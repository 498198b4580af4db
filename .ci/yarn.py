"""Runs programs from HDFS to HDFS on a Spark cluster on YARN, which .ci/hadoop starts."""

import argparse
import os
import random
import re
import subprocess
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

# The limit of an executor's container: its heap and its overhead.
CONTAINER_BYTES = 1 << 30


def run(*command: str | Path, **variables: str) -> str:
    environment = os.environ | variables
    done = subprocess.run(command, stdout=subprocess.PIPE, check=True, text=True, env=environment)
    return done.stdout


def dfs(*arguments: str | Path) -> str:
    """Hadoop's own `hdfs dfs`, so that its client judges what ours wrote."""
    classes = f"{os.environ['HADOOP_CONF_DIR']}:{os.environ['SPARK_HOME']}/jars/*"
    shell = "org.apache.hadoop.fs.FsShell"
    return run("java", "-XX:TieredStopAtLevel=1", "-cp", classes, shell, *arguments)


def check(what: str, found: str, expected: str) -> None:
    assert found == expected, (what, found[:500], expected[:500])
    print(f"ok: {what}", flush=True)


def ranked(counts: Counter[str]) -> str:
    pairs = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    return "".join(f"{key}\t{count}\n" for key, count in pairs)


@dataclass
class Build:
    folder: Path
    scratch: Path

    def sql(self, script: str, master: str | None = None) -> str:
        options = ["--format", "tsv", "--warehouse", str(self.scratch / "warehouse")]
        options += ["--master", master or os.environ["FIRESTEEL_MASTER"]]
        return run(self.folder / "firesteel", "sql", *options, script)


def examples(build: Build, lines: int) -> None:
    """The input spans many blocks, and each example is cut into several stages and tasks."""
    choose = random.Random(1).randrange
    text = "".join(
        f'10.{choose(4)}.{choose(256)}.{choose(256)} - - "GET /p{choose(lines)} HTTP/1.1" 200\n'
        for _ in range(lines)
    )
    (build.scratch / "access.log").write_text(text)
    dfs("-put", build.scratch / "access.log", "/test/access.log")
    words = Counter(re.findall("[a-zA-Z0-9]+", text))
    addresses = Counter(line.partition(" ")[0] for line in text.splitlines())
    for name, counts, source, output in [
        ("word_count", words, "/test/access.log", "words"),
        ("ip_count", addresses, "hdfs:///test/access.log", "/test/addresses"),
    ]:
        # The driver is not given Hadoop's files, so only Spark can say where these paths are.
        variables = {"HADOOP_CONF_DIR": str(build.scratch), "FIRESTEEL_TASK_BYTES": str(8 << 20)}
        run(build.folder / "examples" / name, source, "--output", output, **variables)
        check(name, dfs("-cat", f"{output}/_SUCCESS", f"{output}/part-*"), ranked(counts))


def default_file_system(build: Build) -> None:
    """One path names different rows on HDFS and on this machine's disk."""
    path = f"/test{build.scratch}"
    hdfs, local = f"{os.environ['TEST_HDFS']}{path}", build.scratch / "t"
    build.sql(
        f"""create table near using parquet location '{local}' as select 1L id;
        create view near_view as from parquet.`{local}`""",
        master="local",
    )
    script = f"""
        create table far using csv location '{path}/far' as select id from range(2, 3);
        insert overwrite directory '{path}/k=4' using parquet select id from range(3, 4);
        create temp view based using parquet options (path '{path}/k=4', basePath '{path}');
        create table delta.`{path}/lake` as select id from range(5, 6);
        create database d location '{path}/d';
        create table d.t as select id from range(6, 7);
        create view far_view as from parquet.`{path}/k=4`;
        from near union all from near_view union all from parquet.`file:{local}`"""
    check("stored and file: paths stay local", build.sql(script), "1\n1\n1\n")
    assert not Path(path).exists()
    script = f"""from far union all from far_view union all from delta.`{hdfs}/lake`
        union all from parquet.`{hdfs}/d/*`"""
    check("paths follow fs.defaultFS", build.sql(script, master="local"), "2\n3\n5\n6\n")


def memory_limit(build: Build, rows: int) -> None:
    """Groups that outgrow the containers must spill. YARN kills one that is over its limit."""
    groups = f"select repeat(md5(string(id)), 32) text from range({rows}) group by 1"
    script = f"select count(*), sum(length(text)) from ({groups})"
    check("large groups", build.sql(script), f"{rows}\t{rows * 1024}\n")
    assert not has_killed_container()


def limit_is_enforced(build: Build) -> None:
    """The check above proves nothing unless YARN does kill a worker whose budget is too large."""
    text = "concat_ws('', collect_list(repeat(string(id), 200000)))"
    query = f"select md5({text}) from range(1000, 2500)"
    with subprocess.Popen([build.folder / "firesteel", "sql", "--memory", "4g", query]) as command:
        while command.poll() is None and not has_killed_container():
            time.sleep(0.2)
        command.kill()
    assert has_killed_container()
    print("ok: YARN enforces the limit", flush=True)


def has_killed_container() -> bool:
    return "beyond the 'PHYSICAL' memory limit" in Path(os.environ["TEST_HADOOP_LOG"]).read_text()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder of the command and the examples")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        build = Build(options.build, Path(scratch))
        examples(build, lines=1_000_000)
        default_file_system(build)
        memory_limit(build, rows=3 * CONTAINER_BYTES // 1024)
        limit_is_enforced(build)


if __name__ == "__main__":
    main()
