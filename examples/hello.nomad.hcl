# A web server on a port that drover picks. It is written in Go, so that it needs
# nothing that building drover did not.
#
#   drover agent -dev examples/hello.nomad.hcl

job "hello" {
  group "web" {
    network {
      port "http" {}
    }

    # How long a new allocation must stay up to be healthy. The default is 10 seconds.
    update {
      min_healthy_time = "1s"
    }

    task "server" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "printenv SOURCE > hello.go && go build hello.go && exec ./hello"]
      }

      env {
        SOURCE = <<-EOF
          package main

          import (
            "fmt"
            "log"
            "net/http"
            "os"
          )

          func main() {
            http.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
              fmt.Printf("%s %q\n", r.Method, r.URL.Path)
              fmt.Fprintln(w, "Hello from", os.Getenv("NOMAD_ALLOC_NAME"))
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
