type      = "host"
name      = "pages"
plugin_id = "mkdir"

parameters {
  mode = "0750"
}
