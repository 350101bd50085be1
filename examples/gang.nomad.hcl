# Workers that are of no use without each other: all are placed at once, or none is.
#
#   drover job run -var workers=20000 examples/gang.nomad.hcl    # too many, so none starts
#   drover queue
#   drover job run examples/gang.nomad.hcl

variable "workers" {
  type    = number
  default = 4
}

job "train" {
  type = "batch"
  gang = true

  group "worker" {
    count = var.workers

    task "rank" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "echo rank $NOMAD_ALLOC_INDEX of ${var.workers}"]
      }

      resources {
        cpu    = 50
        memory = 16
      }
    }
  }
}
