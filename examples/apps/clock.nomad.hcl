# An app of one file, for the app driver: see docs/app-driver.md. It runs by itself too:
#
#   drover job run -detach examples/apps/clock.nomad.hcl
#   drover job wait clock
#   drover job describe clock

variable "settle" {
  description = "How long an allocation must run to count as healthy."
  default     = "1s"
}

job "clock" {
  group "ticker" {
    count = 2

    # One policy judges health in a deployment, and the other outside one.
    update {
      max_parallel     = 2
      min_healthy_time = var.settle
    }
    migrate {
      min_healthy_time = var.settle
    }

    restart {
      attempts = 5
      delay    = var.settle
    }

    service {
      name     = "clock"
      provider = "nomad"
    }

    task "tick" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "echo pid $$; while date; do sleep 1; done"]
      }

      resources {
        cpu    = 20
        memory = 16
      }
    }
  }
}
