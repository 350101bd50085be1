job "train" {
  type      = "batch"
  namespace = "research"
  node_pool = "gpu"

  group "worker" {
    count = 3

    task "fit" {
      driver = "docker"

      config {
        image = "pytorch/pytorch"
      }

      resources {
        cpu    = 4000
        memory = 16384

        device "nvidia/gpu" {}
      }
    }
  }
}
