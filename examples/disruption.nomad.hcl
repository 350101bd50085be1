# A service that is never short of allocations, and moves for maintenance only when its owner agrees.
#
#   drover job run examples/disruption.nomad.hcl
#   drover job run -var release=2 examples/disruption.nomad.hcl
#
# With a second node for it to move to:
#
#   drover maintenance create -detach kernel NODE
#   drover maintenance accept kernel ledger
#   drover maintenance status -monitor kernel
#   drover maintenance end kernel

variable "release" {
  type    = string
  default = "1"
}

job "ledger" {
  group "app" {
    count = 3

    disruption {
      min_available = "100%"   # without surge, this could never allow a move
      surge         = true     # an old allocation stops only once its replacement is healthy
      consent       = "manual" # with "auto", drover accepts for the job whenever it can move
    }

    # Short, for trying it out. The defaults are 10 seconds.
    update {
      max_parallel     = 3
      min_healthy_time = "500ms"
    }

    migrate {
      min_healthy_time = "500ms"
    }

    task "serve" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "while true; do echo \"serving release $RELEASE\"; sleep 5; done"]
      }

      env {
        RELEASE = var.release
      }

      resources {
        cpu    = 50
        memory = 16
      }
    }
  }
}
