# A service with a health check, serving a page that follows a variable. The task
# waits until the variable exists, and a change shows without a restart.
#
#   drover var put nomad/jobs/motd text=Hello
#   drover job run examples/service.nomad.hcl
#   drover service info motd
#   drover var put -force nomad/jobs/motd text=Goodbye

job "motd" {
  group "web" {
    network {
      port "http" {}
    }

    service {
      name     = "motd"
      provider = "nomad"
      port     = "http"

      check {
        name     = "page"
        type     = "http"
        path     = "/"
        interval = "5s"
        timeout  = "2s"
      }
    }

    update {
      min_healthy_time = "1s"
    }

    task "server" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "go build local/serve.go && exec ./serve"]
      }

      template {
        destination = "local/www/index.html"
        change_mode = "noop"
        data        = <<-EOF
          <p>{{ with nomadVar "nomad/jobs/motd" }}{{ .text | html }}{{ end }}</p>
        EOF
      }

      template {
        destination = "local/serve.go"
        data        = <<-EOF
          package main

          import (
            "log"
            "net/http"
          )

          func main() {
            log.Fatal(http.ListenAndServe("{{ env "NOMAD_ADDR_http" }}", http.FileServer(http.Dir("local/www"))))
          }
        EOF
      }

      resources {
        cpu    = 100
        memory = 64
      }
    }
  }
}
