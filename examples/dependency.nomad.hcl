# A service that starts only once the job in batch.nomad.hcl has succeeded.
#
#   drover job run -detach examples/dependency.nomad.hcl
#   drover queue
#   drover job run examples/batch.nomad.hcl
#   drover job wait report

job "report" {
  depends_on "squares" {
    until   = "complete" # or "healthy", the default, or "started"
    timeout = "1h"       # without one, it waits for ever
  }

  group "app" {
    # Short, for trying it out. The default is 10 seconds.
    update {
      min_healthy_time = "500ms"
    }

    task "serve" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "while true; do echo 'the squares are in'; sleep 5; done"]
      }

      resources {
        cpu    = 50
        memory = 16
      }
    }
  }
}
