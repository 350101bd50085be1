# A small cluster to ask questions of. It needs no agent.
#
#   drover sim what-if -cluster examples/what-if/cluster.hcl -lose meta.rack=r1
#   drover sim what-if -cluster examples/what-if/cluster.hcl -changes examples/what-if/growth.hcl

nodes "web" {
  count  = 6
  cpu    = 4000
  memory = 8192
  meta   = { rack = ["r1", "r2", "r3"] } # taken in turn

  reserved {
    memory = 512
  }
}

nodes "gpu" {
  count  = 2
  cpu    = 16000
  memory = 65536
  pool   = "gpu"
  meta   = { rack = ["r1", "r2"] }

  device "nvidia/gpu/A100" {
    count      = 2
    attributes = { memory = "80 GiB" }
  }
}

namespace "research" {
  quota {
    devices = 4
  }
}

scheduler {
  preemption = ["system", "service"]
}

job "shop.nomad.hcl" {
  vars = { count = 9 }
}

job "train.nomad.hcl" {}
