# A throwaway Slurm cluster with stepfence: see README.md.
name: stepfence

x-member: &member
  image: stepfence-cluster
  pull_policy: never
  init: true
  environment:
    NODES: node1,node2
  volumes:
    - home:/home

x-node: &node
  <<: *member
  command: node
  depends_on: [controller]
  # Privileged, so that /sys/fs/cgroup is writable; private, so that it is only the container's part.
  privileged: true
  cgroup: private

services:
  controller:
    <<: *member
    build:
      context: .
      args:
        BASE: ${BASE:-debian:trixie-slim}
    command: controller
    hostname: controller
  node1:
    <<: *node
    hostname: node1
  node2:
    <<: *node
    hostname: node2

volumes:
  home:
