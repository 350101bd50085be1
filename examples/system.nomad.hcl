# One allocation on every node that is not Windows, including those that join later.
#
#   drover job run examples/system.nomad.hcl
#   drover alloc logs -f -job pulse

job "pulse" {
  type = "system"

  constraint {
    attribute = "${attr.kernel.name}"
    operator  = "!="
    value     = "windows"
  }

  group "monitor" {
    # How long a new allocation must stay up to be healthy. The default is 10 seconds.
    update {
      min_healthy_time = "1s"
    }

    task "report" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "while true; do echo \"$NODE is up at $(date)\"; sleep 10; done"]
      }

      env {
        NODE = "${node.unique.name}"
      }

      resources {
        cpu    = 50
        memory = 16
      }
    }
  }
}
