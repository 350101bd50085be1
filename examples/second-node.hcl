# A second node for a dev agent on the same machine, to try drains, maintenance windows and rebalancing with.
#
#   drover agent -config examples/second-node.hcl -data-dir /tmp/drover-n2

name = "n2"

ports { http = 5646 }

client {
  enabled = true
  servers = ["127.0.0.1"]
}

plugin "raw_exec" {
  config { enabled = true }
}
