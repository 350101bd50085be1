# A rollout that tries one canary first, and undoes a release that fails.
#
#   drover job run examples/canary.nomad.hcl
#   drover job run -var release=2 examples/canary.nomad.hcl
#   drover job promote shop
#   drover job run -var release=broken examples/canary.nomad.hcl
#   drover job history -p shop

variable "release" {
  type    = string
  default = "1"
}

job "shop" {
  group "app" {
    count = 3

    update {
      canary       = 1 # runs beside the old release until it is promoted
      max_parallel = 2 # then the rest are replaced, so many at a time
      auto_revert  = true

      # Short, for trying it out. The default is 10 seconds.
      min_healthy_time = "1s"
    }

    # With no retries, a bad release fails at once and not at its progress deadline.
    restart {
      attempts = 0
      mode     = "fail"
    }

    reschedule {
      attempts  = 0
      unlimited = false
    }

    task "serve" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args = ["-c", <<-EOF
          if [ "$RELEASE" = broken ]; then echo "this release is broken" >&2; exit 1; fi
          while true; do echo "serving release $RELEASE"; sleep 5; done
        EOF
        ]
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
