# Fails in its first attempt. In its second it sums the numbers up to its argument.
library(SparkR)
sparkR.session()
if (grepl("_01_[0-9]+$", Sys.getenv("CONTAINER_ID"))) stop("no such column")
numbers <- sql(paste0("select sum(id) as total from range(1, ", commandArgs(TRUE)[1], " + 1)"))
cat("result", collect(numbers)$total, "\n")
