"""A job whose tasks need a module, a file and an archive that were shipped with it."""

from operator import add
from pathlib import Path

from pyspark import SparkContext


def weigh(number: int) -> tuple[str, int]:
    # Imported in the task, so that it is the executor that must find it.
    import shipped_module

    label = Path("data/labels.txt").read_text().split()[number % 2]
    factor = int(Path("the factor.txt").read_text())
    return label, shipped_module.square(number) * factor


with SparkContext() as spark:
    sums = spark.parallelize(range(1, 101), 2).map(weigh).reduceByKey(add)
    print(sorted(sums.collect()))
