# An app with volumes, for the app driver: see docs/app-driver.md. Each allocation is
# kept with a volume of its own, which the driver makes from pages.volume.hcl.

variable "settle" {
  description = "How long an allocation must run to count as healthy."
  default     = "1s"
}

job "notes" {
  group "keeper" {
    volume "pages" {
      type      = "host"
      source    = "pages"
      per_alloc = true
    }

    update {
      max_parallel     = 2
      min_healthy_time = var.settle
    }
    migrate {
      min_healthy_time = var.settle
    }

    # raw_exec runs anywhere, but mounts nothing. With exec or docker, add a volume_mount.
    task "keep" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "echo pid $$; exec sleep 86400"]
      }

      resources {
        cpu    = 20
        memory = 16
      }
    }
  }
}
