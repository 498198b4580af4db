"""Spark itself, as a yardstick."""

import os
import subprocess
import sys
from pathlib import Path

from .bench import THREADS, timed


def word_count(path: Path) -> dict[str, float]:
    """The seconds of one warm word count through each of Spark's two interfaces."""
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    from pyspark.sql import SparkSession, functions

    builder = SparkSession.builder.master(f"local[{THREADS}]").config("spark.driver.memory", "6g")
    builder.config("spark.ui.enabled", "false").config("spark.sql.shuffle.partitions", THREADS)
    spark = builder.getOrCreate()
    word = functions.explode(functions.split("value", "[^a-zA-Z0-9]")).alias("word")
    words = spark.read.text(str(path)).select(word).where("word != ''")
    run = timed(lambda: words.groupBy("word").count().orderBy(functions.desc("count")).take(10))
    dataframe = min(run(), run())
    spark.stop()
    return {"Spark DataFrame": dataframe, "Spark RDD (Scala)": _scala_rdd(path)}


def _scala_rdd(path: Path) -> float:
    """PySpark's RDDs would time Python, so this goes through Spark's own shell."""
    import pyspark

    script = """
        for (_ <- 1 to 2) {
          val start = System.nanoTime
          val lines = sc.textFile(sys.env("TEXT"))
          val words = lines.flatMap(_.split("[^a-zA-Z0-9]")).filter(_.nonEmpty)
          words.map((_, 1L)).reduceByKey(_ + _).map(_.swap).top(10)
          println("\\nseconds " + (System.nanoTime - start) / 1e9)
        }
    """
    home = Path(pyspark.__file__).parent
    shell = [home / "bin" / "spark-shell", "--master", f"local[{THREADS}]", "--driver-memory", "6g"]
    printed = subprocess.run(
        [*map(str, shell), "--conf", "spark.ui.enabled=false"],
        input=script,
        env=os.environ | {"SPARK_HOME": str(home), "TEXT": str(path)},
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    return min(float(line.split()[1]) for line in printed.splitlines() if line[:8] == "seconds ")
