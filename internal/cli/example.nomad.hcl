# A job to start from. Run it with `drover agent -dev example.nomad.hcl` or, if
# an agent is running, with `drover job run example.nomad.hcl`.

job "example" {
  # A service is kept running. A "batch" job runs to its end, and a "system"
  # job runs on every node.
  type = "service"

  # A group's tasks run together on one node. Each copy is an allocation.
  group "app" {
    count = 1

    # How long a new allocation must stay up to be healthy. The default is 10 seconds.
    update {
      min_healthy_time = "1s"
    }

    # To get a free port, which tasks find in NOMAD_PORT_http:
    # network {
    #   port "http" {}
    # }

    task "greet" {
      # raw_exec runs a program on the node, with no isolation.
      driver = "raw_exec"

      # Read its output with `drover alloc logs -job example`.
      config {
        command = "/bin/sh"
        args    = ["-c", "while true; do echo \"$GREETING from $NOMAD_ALLOC_NAME\"; sleep 5; done"]
      }

      env {
        GREETING = "Hello"
      }

      resources {
        cpu    = 100 # MHz
        memory = 32  # MB
      }
    }
  }
}
