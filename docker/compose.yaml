name: yarnmaster

services:
  cluster:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    image: localhost/yarnmaster-cluster
    init: true
    ports:
      # YARN runs any command for anyone who reaches this port, so it stays on loopback.
      - 127.0.0.1:20018:20018
    healthcheck:
      test: [CMD, test, -s, /etc/profile.d/cluster.sh]
      interval: 2s
      retries: 150
