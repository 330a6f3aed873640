"""In attempt N, ends in the way that its Nth argument names."""

import os
import sys
import time

from pyspark.sql import SparkSession

ending = sys.argv[int(os.environ["CONTAINER_ID"].split("_")[-2])]
spark = SparkSession.builder.getOrCreate()
print("ending by", ending)
if ending == "raise":
    raise ValueError("no such partition")
if ending == "exit":
    sys.exit(2)
if ending == "wait":
    time.sleep(86400)
print("result", spark.sparkContext.parallelize(range(1, 101), 2).sum())
