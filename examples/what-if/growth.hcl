# With three more nodes in a fourth rack, does twice the shop outlive the loss of one?

add {
  count = 3
  like  = "web-1"
  meta  = { rack = "r4" }
}

scale "shop" {
  count = 18
}

lose "pool=default,meta.rack=r2" {}
