# A namespace with a quota, and twice the usual share of a full cluster.
#
#   drover namespace apply examples/team.namespace.hcl
#   drover job run -namespace team examples/gang.nomad.hcl
#   drover namespace status team

name        = "team"
description = "At most three allocations"
weight      = 2

quota {
  memory      = 4096
  allocations = 3
}
