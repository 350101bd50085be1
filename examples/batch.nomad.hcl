# Three workers that each do their share and exit.
#
#   drover job run examples/batch.nomad.hcl
#   drover alloc logs -job squares

job "squares" {
  type = "batch"

  group "worker" {
    count = 3

    task "square" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "n=$((NOMAD_ALLOC_INDEX + 2)); echo \"$n squared is $((n * n))\""]
      }

      resources {
        cpu    = 50
        memory = 16
      }
    }
  }
}
