# A job shaped by its variables: one group for each name.
#
#   drover job run -var greeting=Hi -var 'names=["ada", "grace"]' examples/variables.nomad.hcl
#   drover alloc logs -job greeter

variable "greeting" {
  type    = string
  default = "Hello"
}

variable "names" {
  type    = list(string)
  default = ["world"]

  validation {
    condition     = length(var.names) > 0
    error_message = "Give at least one name."
  }
}

job "greeter" {
  type = "batch"

  dynamic "group" {
    for_each = var.names
    labels   = [group.value]

    content {
      task "greet" {
        driver = "raw_exec"

        config {
          command = "echo"
          args    = ["${var.greeting}, ${title(group.value)}!"]
        }

        resources {
          cpu    = 50
          memory = 16
        }
      }
    }
  }
}
