# A job that no node suits, for `drover job explain`. See docs/explain.md.
job "picky" {
  group "app" {
    constraint {
      attribute = "${meta.rack}"
      value     = "r9"
    }

    task "main" {
      driver = "raw_exec"

      config {
        command = "sleep"
        args    = ["3600"]
      }
    }
  }
}
