variable "replicas" {
  type    = number
  default = 2
}

locals {
  greeting = "hello from ${local.name}"
  name     = "shop"
}

job "shop" {
  group "web" {
    count = var.replicas

    network {
      port "http" {}
    }

    task "main" {
      driver = "raw_exec"
      config {
        command = "shop"
        args    = ["-listen", "${NOMAD_ADDR_http}"]
      }
      env {
        GREETING = local.greeting
      }
    }
  }
}
