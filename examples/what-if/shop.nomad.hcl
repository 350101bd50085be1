variable "count" {
  default = 3
}

job "shop" {
  group "web" {
    count = var.count

    spread {
      attribute = "${meta.rack}"
    }

    task "server" {
      driver = "docker"

      config {
        image = "nginx:1.27"
      }

      resources {
        cpu    = 1000
        memory = 2048
      }
    }
  }
}
