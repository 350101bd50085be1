# A web server in a container. It needs a Docker engine on the node.
#
#   drover agent -dev examples/docker.nomad.hcl

job "container" {
  group "web" {
    # The node picks a port, and maps it to the container's 8080.
    network {
      port "http" { to = 8080 }
    }

    task "httpd" {
      driver = "docker"

      config {
        image   = "busybox:1.36"
        command = "httpd"
        args    = ["-f", "-p", "8080", "-h", "/local"]
        ports   = ["http"]
      }

      # As a container's first process, httpd ignores the signal to stop.
      kill_timeout = "1s"

      template {
        destination = "local/index.html"
        data        = "Hello from {{ env \"NOMAD_ALLOC_NAME\" }}\n"
      }

      resources {
        cpu    = 100
        memory = 32
      }
    }
  }
}
