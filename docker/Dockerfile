# The tests' cluster in one container: HDFS, YARN, Spark, and yarnmaster installed on HDFS.
# The build context is the repository's root.

ARG RUST=docker.io/library/rust:1-bookworm
ARG BASE=docker.io/library/debian:bookworm-slim

FROM ${RUST} AS build
RUN apt-get update -q \
 && apt-get install -qy --no-install-recommends openjdk-17-jdk-headless
WORKDIR /src
COPY . .
ARG PROFILE=release
RUN cargo build --locked --profile "${PROFILE}" --workspace --bin yarnmaster --bin mini-cluster \
 && install -D -t /out target/*/yarnmaster target/*/mini-cluster

FROM ${BASE}
RUN apt-get update -q \
 && apt-get install -qy --no-install-recommends \
      ca-certificates maven openjdk-17-jdk-headless procps python3-pip \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --create-home --shell /bin/bash spark \
 && install -d -o spark /src/target \
 && install -o spark -m 644 /dev/null /etc/profile.d/cluster.sh
COPY --from=build /out /usr/local/bin
# The harness reads these from where it was built.
COPY itest/assets /src/itest/assets
COPY itest/java /src/itest/java

USER spark
WORKDIR /home/spark
ARG SPARK_VERSION=4.3.0
ARG HADOOP_VERSION=3.4.2
ENV ITEST_YARNMASTER=/usr/local/bin/yarnmaster \
    ITEST_SPARK4=${SPARK_VERSION} \
    ITEST_HADOOP=${HADOOP_VERSION}
RUN PIP_NO_CACHE_DIR=1 mini-cluster --fetch && rm -rf .m2

# The ResourceManager's web pages: Port::RmWeb in itest/src/cluster/ports.rs.
EXPOSE 20018
CMD ["mini-cluster", "--bind", "0.0.0.0", "/etc/profile.d/cluster.sh"]
