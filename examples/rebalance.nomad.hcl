# A service that is spread over nodes. One that joins later gets its part only from a rebalance.
#
#   drover job run examples/rebalance.nomad.hcl
#
# Once a second node has joined:
#
#   drover rebalance -dry-run cache
#   drover rebalance cache

job "cache" {
  spread {
    attribute = "${node.unique.name}"
  }

  group "app" {
    count = 4

    # Short, for trying it out. The defaults are 10 seconds.
    update {
      max_parallel     = 4
      min_healthy_time = "200ms"
    }

    migrate {
      max_parallel     = 1
      min_healthy_time = "200ms"
    }

    task "serve" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "exec sleep 86400"]
      }

      resources {
        cpu    = 50
        memory = 16
      }
    }
  }
}
