# A web server whose node undoes a bad update by itself. With broken=true its
# check fails, and after 20 seconds the version before answers on the same port.
#
#   drover agent -dev examples/fallback.nomad.hcl
#   drover job run -var broken=true examples/fallback.nomad.hcl
#   drover job status shop

variable "broken" {
  type    = bool
  default = false
}

job "shop" {
  group "web" {
    network {
      port "http" {}
    }

    # It includes the time to start, which here is that of a build.
    fallback {
      ready_within = "20s"
    }

    update {
      min_healthy_time = "1s"
    }

    service {
      name     = "shop"
      provider = "nomad"
      port     = "http"

      check {
        name     = "page"
        type     = "http"
        path     = "/"
        interval = "2s"
        timeout  = "1s"
      }
    }

    task "server" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "go build local/shop.go && exec ./shop"]
      }

      env {
        BROKEN = var.broken
      }

      template {
        destination = "local/shop.go"
        data        = <<-EOF
          package main

          import (
            "fmt"
            "log"
            "net/http"
            "os"
          )

          func main() {
            http.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
              if os.Getenv("BROKEN") == "true" {
                http.Error(w, "Out of order", http.StatusInternalServerError)
                return
              }
              fmt.Fprintln(w, "Open for business")
            })
            log.Fatal(http.ListenAndServe(os.Getenv("NOMAD_ADDR_http"), nil))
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
