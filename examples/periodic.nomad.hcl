# Batch work on a schedule. Each launch is a child job of its own.
#
#   drover job run examples/periodic.nomad.hcl
#   drover job periodic force disk-report
#   drover job status disk-report

job "disk-report" {
  type = "batch"

  periodic {
    crons            = ["*/5 * * * *"]
    time_zone        = "Europe/Paris"
    prohibit_overlap = true # no launch while the last still runs
  }

  group "report" {
    task "measure" {
      driver = "raw_exec"

      config {
        command = "df"
        args    = ["-k", "."]
      }

      resources {
        cpu    = 50
        memory = 16
      }
    }
  }
}
