"""Makes its own SparkSession, and names the files to ship in code, as PySpark's manual does."""

from pathlib import Path

from pyspark.sql import SparkSession


def read_shipped(_: int) -> str:
    return " ".join(Path(name).read_text() for name in ("note", "unpacked/inside"))


spark = (
    SparkSession.builder.master("yarn")
    .config("spark.yarn.dist.files", "note")
    .config("spark.yarn.dist.archives", "bundle.tar#unpacked")
    .getOrCreate()
)
print("read:", spark.sparkContext.parallelize([1], 1).map(read_shipped).first())
spark.stop()
