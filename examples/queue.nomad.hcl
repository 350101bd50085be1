# Batch work of which at most two children run at once. The rest wait in the queue.
#
#   drover job run examples/queue.nomad.hcl
#   for i in 1 2 3 4; do drover job dispatch -detach encode; done
#   drover queue

variable "seconds" {
  type    = number
  default = 20
}

job "encode" {
  type           = "batch"
  max_concurrent = 2

  parameterized {}

  group "work" {
    task "encode" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "exec sleep ${var.seconds}"]
      }

      resources {
        cpu    = 50
        memory = 16
      }
    }
  }
}
